// Householder QR of up to 32 columns, in one launch of a team of thread blocks.
//
// Each block keeps its rows of the strip in shared memory or, if the card's is too small, in scratch memory. A column
// takes one pass and one team barrier. The pass applies the last reflector, and sums the products of the new column
// with all later ones. The blocks post their sums on a board; after the barrier every warp adds them up, in the same
// order, and works out the reflector for itself. Boards alternate, so that no second barrier is needed.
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
constexpr int slots = 32;  // sums on the board for each block: one for each later column, and then the squares
constexpr int most_groups = 4;
constexpr int static_shared_bytes = 12 << 10;

// The threads form groups. In a pass, each group takes every row of this many columns.
template <class T>
constexpr int chunk = 8 / parts<T>;

template <class T>
struct Strip {
  Pieces<T> a;
  Strided<T> r, tau;
  int top, rows_a_block;
  T* memory;  // null for shared memory
  T* boards;  // the sums of each block, then the row of the diagonal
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
        own_(strip.memory != nullptr ? strip.memory + Index{first_} * width_ : dynamic_shared<T>()) {}

  __device__ void run() {
    load();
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

  // Gives lane k the team's sum in slot k, and the element of row j that goes with it.
  __device__ Pair<T> exchange(int j, int round, T (&sums)[chunk<T>]) const {
    __shared__ T of_warps[warps][chunk<T>], of_blocks[warps][slots];
    const int lane = lane_id(), warp = threadIdx.x / 32;
    const int blocks = gridDim.x, used = groups_ * chunk<T>;
    T* const board = strip_.boards + round % 2 * (blocks + 1) * slots;
    const T of_warp = sum_across_warp(sums);
    if (lane % (32 / chunk<T>) == 0) of_warps[warp][lane * chunk<T> / 32] = of_warp;
    __syncthreads();
    if (warp == 0 && lane < used) {
      const int count = warps / groups_;
      T sum{};
#pragma unroll 4
      for (int i = 0; i < count; ++i) sum = sum + of_warps[lane % groups_ * count + i][lane / groups_];
      board[blockIdx.x * slots + lane] = sum;
    } else if (warp == 1 && blockIdx.x == 0 && lane < used) {
      board[blocks * slots + lane] = lane == used - 1 ? at(j, j) : j + 1 + lane < width_ ? at(j, j + 1 + lane) : T{0};
    }
    sync_team<CLUSTER>();

    const T head = load_if(lane < used, board + blocks * slots + lane);
    T sum{};
#pragma unroll 4
    for (int block = warp; block < blocks; block += warps)
      sum = sum + load_if(lane < used, board + block * slots + lane);
    of_blocks[warp][lane] = sum;
    __syncthreads();
    T quarters[4] = {};
#pragma unroll
    for (int i = 0; i < warps; ++i) quarters[i % 4] = quarters[i % 4] + of_blocks[i][lane];
    return {(quarters[0] + quarters[1]) + (quarters[2] + quarters[3]), head};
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
  const Index rows_wanted = 256;  // of a block
  constexpr int widest = most_groups * chunk<T>;
  const auto fewest_blocks = [&](int width) {
    return divide_up<Index>(rows, team_grid(on, 1, false).shared_bytes / (width * sizeof(T)) / 32 * 32);
  };
  if (use_hopper(on)) {
    static const bool fits =
        fits_cluster(on, reinterpret_cast<const void*>(factor_strip<T, true>), team_grid(on, largest_cluster, true));
    const auto blocks = std::min<Index>(largest_cluster, std::bit_ceil<std::uint64_t>(divide_up(rows, rows_wanted)));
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
                       on.scratch<T>(2 * (team.blocks + 1) * slots),
                       on.statuses.guard};
  launch(on, team.cluster ? factor_strip<T, true> : factor_strip<T, false>, team_grid(on, team.blocks, team.cluster),
         strip);
}

#define INSTANTIATE(T)                                        \
  template Index bodies::qr_leaf_width(GpuWorker&, Block<T>); \
  template void bodies::qr_leaf(GpuWorker&, Block<T>, Index, Block<T>, Block<T>);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets
