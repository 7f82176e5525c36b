// Householder QR of up to 32 columns, in one launch of a team of thread blocks.
//
// Each block keeps its rows of the strip in shared memory or, if the card's is too small, in scratch memory. A column
// takes one pass and one exchange. The pass applies the last reflector, and sums the products of the new column with
// all later ones. In a cluster each block stores its sums into the shared memory of all; in a grid they go through
// global memory and a barrier. Every warp then adds them up, in the same order, and works out the reflector for itself.
// The buffers alternate between columns.
#include <bit>

#include "codelets/cuda/mma.cuh"
#include "codelets/cuda/operand.cuh"
#include "codelets/cuda/team.cuh"
#include "codelets/reflector.hpp"
#include "runtime/region.hpp"

namespace tilery::codelets {
namespace cuda {
namespace {

constexpr int threads = 512, warps = threads / 32;
constexpr int most_groups = 4;
constexpr int static_shared_bytes = 20 << 10;

// The threads form groups. In a pass, each group takes every row of this many columns.
template <class T>
constexpr int chunk = 8 / parts<T>;

// A block has a slot for each later column, and the last one for the squares.
template <class T>
constexpr int slots = most_groups* chunk<T>;

// What a block puts in a slot.
template <class T>
struct alignas(16) Post {
  T sum;
  T head;  // the column's element in the row of the diagonal; only the first block has it
};

template <class T>
struct Strip {
  Pieces<T> a;
  Strided<T> r, tau;
  int top, rows_a_block;
  T* memory;        // null for shared memory
  Post<T>* boards;  // for a grid
  const Status* guard;
};

// Leaves in each lane the warp's sum of values[lane * COUNT / 32].
template <class T, int COUNT>
__device__ T sum_across_warp(T (&values)[COUNT]) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) {
    const int half = COUNT * distance / 32;
    const bool upper = (lane_id() & distance) != 0;
#pragma unroll
    for (int i = 0; i < COUNT / 2; ++i) {
      if (i >= half) break;
      const T low = values[i], high = values[i + half];
      values[i] = (upper ? high : low) + shuffle_xor(upper ? low : high, distance);
    }
    if (half == 0) values[0] = values[0] + shuffle_xor(values[0], distance);
  }
  return values[0];
}

template <class T, bool CLUSTER>
class Householder {
  using R = RealOf<T>;

 public:
  __device__ explicit Householder(const Strip<T>& strip)
      : strip_(strip),
        width_(strip.a.cols.extent),
        groups_(width_ <= chunk<T>       ? 1
                : width_ <= 2 * chunk<T> ? 2
                                         : most_groups),
        group_size_(threads / groups_),
        group_(threadIdx.x / group_size_),
        ld_(strip.rows_a_block),
        first_(blockIdx.x * ld_),
        rows_(max(0, min(ld_, strip.a.rows.extent - strip.top - first_))),
        own_(!CLUSTER && strip.memory != nullptr ? strip.memory + Index{first_} * width_ : dynamic_shared<T>()) {}

  __device__ void run() {
    if (CLUSTER && threadIdx.x < 2) shared().arrived[threadIdx.x].init(1);
    load();
    if (CLUSTER) sync_cluster();
    const int last_slot = groups_ * chunk<T> - 1;
    R scale = Reflector<T>::first_scale;
    T weight{};  // lane k has that of the k-th column after the last reflector
    bool pending = false;
    for (int j = 0, round = 0; j < width_; ++round) {
      __syncthreads();
      T sums[chunk<T>];
      pass(j, scale, std::exchange(pending, false), weight, sums);
      const auto [sum, head] = exchange(j, round, sums);
      const T alpha = shuffle(head, last_slot);
      const R squares = shuffle(real(sum), last_slot);
      const R tried = std::exchange(scale, Reflector<T>::next_scale(scale, alpha, squares));
      if (tried != scale) continue;
      const auto reflector = Reflector<T>::of(alpha, squares, scale);
      weight = reflector.weight(head, sum);
      finish_column(j++, scale, reflector, weight);
      pending = true;
    }
    admit_next_kernel();
    __syncthreads();
    store();
  }

 private:
  struct Shared {
    Post<T> posts[CLUSTER ? 2 : 1][largest_cluster][slots<T>];
    T of_warps[warps][chunk<T>];
    Barrier arrived[2];
  };
  static_assert(sizeof(Shared) <= static_shared_bytes && warps == largest_cluster);

  __device__ static Shared& shared() {
    __shared__ Shared memory;
    return memory;
  }

  __device__ T& at(int row, int col) const { return own_[row + col * ld_]; }
  // This block's first row that is not above row `row` of the strip.
  __device__ int local(int row) const { return max(0, row - first_); }
  __device__ int slot(int i) const { return group_ + groups_ * i; }

  __device__ void load() const {
    for (int row = threadIdx.x % group_size_; row < rows_; row += group_size_) {
      const T* from = &strip_.a(strip_.top + first_ + row, 0);
      T values[chunk<T>];
#pragma unroll
      for (int i = 0; i < chunk<T>; ++i) values[i] = load_if(slot(i) < width_, from + slot(i) * strip_.a.across());
#pragma unroll
      for (int i = 0; i < chunk<T>; ++i) {
        if (slot(i) < width_) at(row, slot(i)) = values[i];
      }
    }
  }

  // Updates the columns after j with reflector j - 1 if that is `pending`, and sums their products with column j.
  __device__ void pass(int j, R scale, bool pending, T weight, T (&sums)[chunk<T>]) const {
    const int later = width_ - j - 1;
    T weights[chunk<T>];
#pragma unroll
    for (int i = 0; i < chunk<T>; ++i) {
      weights[i] = -shuffle(weight, (slot(i) + 1) % 32);
      sums[i] = T{0};
    }
    R squares = 0;
    for (int row = threadIdx.x % group_size_; row < rows_; row += group_size_) {
      if (row < local(j)) continue;
      const bool below = first_ + row > j;
      T* const mine = &at(row, j);
      const T x = *mine, v = pending ? mine[-ld_] : T{0};
      T values[chunk<T>];
#pragma unroll
      for (int i = 0; i < chunk<T>; ++i) values[i] = slot(i) < later ? mine[(slot(i) + 1) * ld_] : T{0};
      const T factor = conjugate(x * scale);
      if (below) squares += Reflector<T>::square(x, scale);
#pragma unroll
      for (int i = 0; i < chunk<T>; ++i) {
        if (slot(i) >= later) break;
        if (pending) mine[(slot(i) + 1) * ld_] = values[i] = multiply_add(v, weights[i], values[i]);
        if (below) sums[i] = multiply_add(factor, values[i], sums[i]);
      }
    }
    if (group_ == groups_ - 1) sums[chunk<T> - 1] = T{squares};
  }

  // Gives lane k this block's post for slot k.
  __device__ Post<T> own_post(int j) const {
    const int count = warps / groups_, k = lane_id() % (groups_ * chunk<T>);
    const int col = k == groups_ * chunk<T> - 1 ? j : j + 1 + k;
    Post<T> post{T{0}, blockIdx.x == 0 && col < width_ ? at(j, col) : T{0}};
#pragma unroll 4
    for (int i = 0; i < count; ++i)
      post.sum = post.sum + shared().of_warps[(k & (groups_ - 1)) * count + i][k / groups_];
    return post;
  }

  // Gives lane k the team's.
  __device__ Post<T> exchange(int j, int round, T (&sums)[chunk<T>]) const {
    const int lane = lane_id(), warp = threadIdx.x / 32, blocks = gridDim.x;
    const int k = lane % slots<T>;
    const T of_warp = sum_across_warp(sums);
    if (lane % (32 / chunk<T>) == 0) shared().of_warps[warp][lane * chunk<T> / 32] = of_warp;
    __syncthreads();
    auto& posts = shared().posts[CLUSTER ? round % 2 : 0];
    if constexpr (CLUSTER) {
      Barrier& arrived = shared().arrived[round % 2];
      uint4 words[sizeof(Post<T>) / 16] = {};
      const Post<T> post = own_post(j);
      memcpy(words, &post, 2 * sizeof(T));
#pragma unroll
      for (int i = 0; i < std::ssize(words); ++i) {
        send_if((lane == k) & (warp < blocks), warp, reinterpret_cast<uint4*>(&posts[blockIdx.x][k]) + i, words[i],
                arrived);
      }
      if (threadIdx.x == 0) arrived.arrive_expecting(blocks * sizeof(posts[0]));
      __syncthreads();  // all have read row j, which is about to change
      arrived.wait(round / 2 % 2);
    } else {
      Post<T>* const board = strip_.boards + round % 2 * blocks * slots<T> + k;
      if (threadIdx.x == k) board[blockIdx.x * slots<T>] = own_post(j);
      sync_team<false>();
      Post<T> some{T{0}, load_if(warp == 0, &board->head)};
#pragma unroll 4
      for (int block = warp; block < blocks; block += warps)
        some.sum = some.sum + load_if(true, &board[block * slots<T>].sum);
      if (lane == k) posts[warp][k] = some;
      __syncthreads();
    }
    T quarters[4] = {};
#pragma unroll
    for (int i = 0; i < warps; ++i) {
      if (i < blocks) quarters[i % 4] = quarters[i % 4] + posts[i][k].sum;
    }
    return {(quarters[0] + quarters[1]) + (quarters[2] + quarters[3]), posts[0][k].head};
  }

  // Turns column j into v, and updates the next column and row j.
  __device__ void finish_column(int j, R scale, const Reflector<T>& reflector, T weight) const {
    const T next_weight = -shuffle(weight, 0);
    const bool has_next = j + 1 < width_;
    for (int row = local(j + 1) + threadIdx.x; row < rows_; row += threads) {
      const T next = has_next ? at(row, j + 1) : T{0};
      const T v = at(row, j) = at(row, j) * scale * reflector.factor;
      if (has_next) at(row, j + 1) = multiply_add(v, next_weight, next);
    }
    if (blockIdx.x != 0 || threadIdx.x < threads - 32) return;
    if (const int col = j + 1 + lane_id(); col < width_) at(j, col) = at(j, col) - weight;
    if (lane_id() != 0) return;
    at(j, j) = T{reflector.beta};
    strip_.tau(j, 0) = reflector.tau;
  }

  __device__ void store() const {
    const int top = strip_.top;
    for (int row = threadIdx.x % group_size_; row < rows_; row += group_size_) {
      T* const to = &strip_.a(top + first_ + row, 0);
#pragma unroll
      for (int i = 0; i < chunk<T>; ++i) {
        const int col = slot(i), gap = first_ + row - col;
        if (col >= width_) break;
        if (gap <= 0) strip_.r(top + first_ + row, col) = at(row, col);
        to[col * strip_.a.across()] = gap > 0 ? at(row, col) : gap == 0 ? T{1} : T{0};
      }
    }
    for (int index = blockIdx.x * threads + threadIdx.x; index < top * width_; index += gridDim.x * threads) {
      strip_.r(index % top, index / top) = std::exchange(strip_.a(index % top, index / top), T{0});
    }
  }

  const Strip<T>& strip_;
  int width_, groups_, group_size_, group_;
  int ld_, first_, rows_;  // of this block's part
  T* own_;
};

template <class T, bool CLUSTER>
__global__ void __launch_bounds__(threads, 1) factor_strip(const __grid_constant__ Strip<T> strip) {
  if constexpr (CLUSTER && !compiling_for_hopper) {
    __trap();
  } else if (enter(strip.guard, false)) {
    Householder<T, CLUSTER>(strip).run();
  }
}

struct Team {
  int width, blocks;
  bool cluster, in_shared_memory;
};

Grid team_grid(const GpuWorker& on, int blocks, bool cluster) {
  return {dim3(blocks), threads, on.card.shared_bytes - static_shared_bytes, cluster, !cluster};
}

// A cluster's barrier is the faster, and wide strips need the fewest launches between them.
template <class T>
Team choose_team(GpuWorker& on, Index rows) {
  constexpr Index rows_wanted = 256;  // of a block
  constexpr int widest = slots<T>;
  const auto fewest_blocks = [&](int width) {
    return divide_up<Index>(rows, team_grid(on, 1, false).shared_bytes / (width * sizeof(T)) / 32 * 32);
  };
  if (use_hopper(on)) {
    static const bool fits =
        fits_cluster(on, reinterpret_cast<const void*>(factor_strip<T, true>), team_grid(on, largest_cluster, true));
    const auto blocks =
        std::clamp<Index>(std::bit_ceil<std::uint64_t>(divide_up(rows, rows_wanted)), 2, largest_cluster);
    for (int width = widest; fits && width >= widest / 2; width /= 2) {
      if (fewest_blocks(width) <= blocks) return {width, static_cast<int>(blocks), true, true};
    }
  }
  const Index blocks = std::min<Index>(on.card.sms, divide_up(rows, 2 * rows_wanted));
  for (int width = widest; width >= chunk<T>; width /= 2) {
    if (fewest_blocks(width) <= on.card.sms)
      return {width, static_cast<int>(std::max(blocks, fewest_blocks(width))), false, true};
  }
  return {8, on.card.sms, false, false};
}

}  // namespace
}  // namespace cuda

template <class T>
Index bodies::qr_leaf_width(GpuWorker& on, Block<T> a) {
  return cuda::choose_team<T>(on, a.rows).width;
}

template <class T>
void bodies::qr_leaf(GpuWorker& on, Block<T> a, Index top, Block<T> r, Block<T> tau) {
  using namespace cuda;
  const ScratchScope scope(on);
  const Team team = choose_team<T>(on, a.rows - top);
  const Index rows_a_block = runtime::round_up(divide_up<Index>(a.rows - top, team.blocks), 32);
  const Strip<T> strip{make_pieces(on, a),
                       make_strided(r),
                       make_strided(tau),
                       static_cast<int>(top),
                       static_cast<int>(rows_a_block),
                       team.in_shared_memory ? nullptr : on.scratch<T>(rows_a_block * team.blocks * a.cols),
                       on.scratch<Post<T>>(2 * team.blocks * slots<T>),
                       on.statuses.guard};
  launch(on, team.cluster ? factor_strip<T, true> : factor_strip<T, false>, team_grid(on, team.blocks, team.cluster),
         strip);
}

#define INSTANTIATE(T)                                        \
  template Index bodies::qr_leaf_width(GpuWorker&, Block<T>); \
  template void bodies::qr_leaf(GpuWorker&, Block<T>, Index, Block<T>, Block<T>);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets
