// LU with partial pivoting of up to 128 columns, in one launch of a team of thread blocks (see leaf.cuh).
//
// The columns are factored in strips that are held in registers, with one election a column. After a strip and a team
// barrier, every block solves for the strip's rows of U by itself, and each warp updates the rest of its own rows on
// the tensor cores. Those rows of U replace their input a strip later, when all blocks have read it.
#include <bit>

#include "codelets/cuda/leaf.cuh"

namespace tilery::codelets {
namespace cuda {
namespace {

constexpr int widest_leaf = 128;         // a thread solves for a column of U
constexpr int unhindered_threads = 128;  // four warps have a scheduler each
template <class T>
constexpr int most_rows_a_thread = 8 / parts<T>;

// A thread has registers for 64 real numbers, and a lane copies one element of a pivot row.
template <class T>
constexpr int strip_width(int rows_a_thread) {
  return std::min(32, 64 / rows_a_thread) / parts<T>;
}

template <class T, int ROWS, bool CLUSTER>
class Strips {
  static constexpr int width = strip_width<T>(ROWS);
  using Vote = Election<T, width, CLUSTER>;

 public:
  struct Shared {
    typename Vote::Side sides[2];
    T pivot_rows[width][width];                   // of the strip, each from its diagonal on
    int2 origins[width];                          // their positions and rows
    T* addresses[2][width];                       // of their first elements; for this strip and the one before, in turn
    alignas(16) T lower[width][width];            // by columns
    alignas(16) T upper[widest_leaf][width + 2];  // right of the strip, by columns
  };

  __device__ Strips(const Leaf<T>& leaf, int rows_a_block)
      : leaf_(leaf),
        shared_(*held_shared(dynamic_shared<Shared>())),
        election_(dynamic_shared<Shared>()->sides, leaf.board),
        across_(held(leaf.a.across())),
        cols_(leaf.a.cols.extent) {
    const int local = threadIdx.x / 32 * 32 * ROWS + lane_id();
    first_row_ = held<int>(blockIdx.x * rows_a_block + local);
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      const bool exists = local + 32 * r < rows_a_block && row(r) < leaf.a.rows.extent;
      position_[r] = exists ? row(r) : retired;
      at_[r] = exists ? &leaf.a(row(r), 0) : nullptr;
    }
    warp_has_rows_ = __any_sync(all_lanes, position_[0] != retired);
  }

  __device__ void run() {
    for (int first = 0;; first += width) {
      const int count = min(width, cols_ - first);
      const bool last = first + count == cols_;
      if (last) admit_next_kernel();
      factor_strip(first, count);
      __syncthreads();
      if (first > 0) store_upper(first - width);
      if (threadIdx.x < count) addresses(first)[threadIdx.x] = &leaf_.a(shared_.origins[threadIdx.x].y, 0);
      election_.sync();
      store_pivots(first, count);
      if (last) break;
      solve_for_upper(first);
      if (warp_has_rows_) update(cols_ - first - width);
    }
  }

 private:
  using Strip = T[ROWS][width];

  __device__ int row(int r) const { return first_row_ + 32 * r; }
  __device__ T** addresses(int first) const { return shared_.addresses[first / width % 2]; }

  __device__ void load(Strip& strip, int count) const {
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      const T* from = at_[r];
      const int valid = position_[r] != retired ? count : 0;
#pragma unroll
      for (int c = 0; c < width; ++c, from += across_) strip[r][c] = load_if(c < valid, from);
    }
  }

  __device__ void offer_best_row(const Strip& strip, int column) const {
    unsigned keys[ROWS], mine = 0;
#pragma unroll
    for (int r = 0; r < ROWS; ++r) mine = max(mine, keys[r] = key_of(strip[r][0], position_[r]));
    const unsigned largest = warp_max(mine);
    unsigned chosen = 0;  // a bit for each row
#pragma unroll
    for (int r = 0; r < ROWS; ++r) chosen |= keys[r] == largest ? 1U << r : 0;
    const bool tie_within_lane = ROWS > 1 && __any_sync(all_lanes, (chosen & (chosen - 1)) != 0);
    if (tie_within_lane | !decisive(largest, __ballot_sync(all_lanes, chosen != 0))) [[unlikely]] {
      Rank best;
      chosen = 1;
#pragma unroll
      for (int r = 0; r < ROWS; ++r) {
        if (best.improve(Rank::of(strip[r][0], position_[r], column))) chosen = 1U << r;
      }
      if (lane_id() != best.best_lane()) chosen = 0;
    }
    typename Vote::Row& offer = election_.warp_offer(column);
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      if ((opaque(chosen) & 1U << r) == 0) {
        continue;  // else the compiler would index the strip, and move it out of registers
      }
#pragma unroll
      for (int c = 0; c < width; c += 2) *reinterpret_cast<Pair<T>*>(offer.values + c) = {strip[r][c], strip[r][c + 1]};
      offer.word(offer.words - 1) = make_uint4(position_[r], row(r), keys[r], 0);
    }
  }

  // The update shifts the strip by a column, so the current one is always the first, and the loop needs no unrolling.
  __device__ void factor_strip(int first, int count) {
    const int lane = held(lane_id() % width);
    const bool records = held(int{threadIdx.x / width == team_threads / width - 1}) != 0;
    Strip strip;
    load(strip, count);
    if (warp_has_rows_) offer_best_row(strip, first);
    election_.send(first);
#pragma unroll 1
    for (int j = 0; j < count; ++j) {
      const int column = first + j;
      const auto [pivot, divisor] = election_.receive(column);
      const int2 origin = *reinterpret_cast<const int2*>(&pivot.position);
      const T element = pivot.values[lane];
      T multipliers[ROWS] = {};
      if (warp_has_rows_) {
#pragma unroll
        for (int r = 0; r < ROWS; ++r) {
          position_[r] = position_after(position_[r], origin.x, column);
          multipliers[r] = divisor.divide(strip[r][0]);
        }
#pragma unroll
        for (int c = 1; c < width; ++c) {
#pragma unroll
          for (int r = 0; r < ROWS; ++r) strip[r][c - 1] = multiply_add(-multipliers[r], pivot.values[c], strip[r][c]);
        }
        offer_best_row(strip, column + 1);
      }
      if (j + 1 < count) election_.send(column + 1);

        // The rest is done while the offers travel.
#pragma unroll
      for (int r = 0; r < ROWS; ++r) {
        store_if(position_[r] != retired, at_[r], multipliers[r]);
        at_[r] += across_;
      }
      if (records) shared_.pivot_rows[j][lane] = element;
      if (records && lane == 0) shared_.origins[j] = origin;
    }
  }

  __device__ void store_pivots(int first, int count) const {
    const int lane = lane_id();
    for (int j = (team_warps - 1 - threadIdx.x / 32) * gridDim.x + blockIdx.x; j < count; j += team_warps * gridDim.x) {
      if (j + lane < count) addresses(first)[j][(first + j + lane) * across_] = shared_.pivot_rows[j][lane];
    }
    if (blockIdx.x != 0 || threadIdx.x >= 32) return;
    if (lane < count) leaf_.record_pivot(first + lane, shared_.origins[lane].x);
    const unsigned zeros = __ballot_sync(all_lanes, lane < count && shared_.pivot_rows[lane][0] == T{0});
    if (zeros != 0 && lane == 0) leaf_.record_zero(first + __ffs(static_cast<int>(zeros)) - 1);
  }

  __device__ void store_upper(int first) const {
    const int column = first + width + threadIdx.x;
    if (column >= cols_) return;
#pragma unroll 1
    for (int j = blockIdx.x; j < width; j += gridDim.x) {
      addresses(first)[j][column * across_] = shared_.upper[threadIdx.x][j];
    }
  }

  __device__ void solve_for_upper(int first) const {
    constexpr int share = divide_up(width * width, team_threads);
    const int column = first + width + threadIdx.x;
    T* const* rows = addresses(first);
    const int j = threadIdx.x % width;
    const auto k = [&](int i) { return static_cast<int>(threadIdx.x + i * team_threads) / width; };
    T lower[share], values[width];
#pragma unroll
    for (int i = 0; i < share; ++i) lower[i] = load_if(k(i) < j, rows[j] + (first + k(i)) * across_);
#pragma unroll
    for (int i = 0; i < width; ++i) values[i] = load_if(column < cols_, rows[i] + column * across_);
#pragma unroll
    for (int i = 0; i < share; ++i) {
      if (k(i) < width) shared_.lower[k(i)][j] = lower[i];
    }
    __syncthreads();
    if (column - lane_id() < cols_) {
#pragma unroll
      for (int solved = 0; solved < width; ++solved) {
#pragma unroll
        for (int i = solved + 1; i < width; ++i)
          values[i] = multiply_add(-shared_.lower[solved][i], values[solved], values[i]);
      }
#pragma unroll
      for (int i = 0; i < width; i += 2) {
        *reinterpret_cast<Pair<T>*>(&shared_.upper[threadIdx.x][i]) = {values[i], values[i + 1]};
      }
    }
    __syncthreads();
  }

  // 32 rows, one from each lane, by COLUMNS. Lane (g, t) has the rows of lanes g, g + 8, g + 16 and g + 24.
  template <int COLUMNS>
  struct Patch {
    Fragment<T> parts[2][COLUMNS / 8];

    // Calls visit(element, address, valid), where `rows` point to the lane's column 0 and are null for retired rows.
    template <class Visit>
    __device__ void for_each(T* const (&rows)[4], Index across, int first, int end, Visit visit) {
      const Index to_next_part = 7 * across;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        T* at = rows[i] + first * across;
        const int valid = rows[i] != nullptr ? end - first - 2 * lane_t() : 0;
#pragma unroll
        for (int j = 0; j < COLUMNS / 8; ++j) {
          visit(parts[i / 2][j].at[i % 2][0], at, 8 * j < valid);
          visit(parts[i / 2][j].at[i % 2][1], at += across, 8 * j + 1 < valid);
          at += to_next_part;
        }
      }
    }
  };

  // With the columns of U from `first` on.
  template <int COLUMNS>
  __device__ void subtract_product(Patch<COLUMNS>& values, const Patch<width>& lower, int first) const {
    Fragment<Sum<T>> sums[COLUMNS / 4];
#pragma unroll
    for (int e = 0; e < COLUMNS / 4; ++e) sums[e] = convert_all<Sum<T>>(values.parts[e % 2][e / 2]);
#pragma unroll
    for (int k = 0; k < width / 8; ++k) {
#pragma unroll
      for (int e = 0; e < COLUMNS / 4; ++e) {
        const auto upper =
            *reinterpret_cast<const Pair<T>*>(&shared_.upper[first + e / 2 * 8 + lane_g()][8 * k + 2 * lane_t()]);
        sums[e] =
            mma(convert_all<Sum<T>>(lower.parts[e % 2][k]), convert_all<Sum<T>>(Pair<T>{-upper.x, -upper.y}), sums[e]);
      }
    }
#pragma unroll
    for (int e = 0; e < COLUMNS / 4; ++e) values.parts[e % 2][e / 2] = convert_all<T>(sums[e]);
  }

  __device__ void update(int rest) const {
    constexpr int batch =
        (ROWS <= 2 ? 16 : 32) / parts<T>;  // columns, which are loaded while the batch before them is computed
    const auto fetch = [](T& value, T* at, bool valid) { value = load_if(valid, at); };
#pragma unroll 1
    for (int turn = 0; turn < ROWS; ++turn) {
      T* mine = nullptr;
#pragma unroll
      for (int r = 0; r < ROWS; ++r) mine = opaque(turn) == r && position_[r] != retired ? at_[r] : mine;
      T* rows[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        rows[i] =
            reinterpret_cast<T*>(__shfl_sync(all_lanes, reinterpret_cast<std::uintptr_t>(mine), 8 * i + lane_g()));
        if (rows[i] != nullptr) rows[i] += 2 * lane_t() * across_;
      }
      Patch<width> lower;
      Patch<batch> next;
      lower.for_each(rows, across_, -width, 0, fetch);
      next.for_each(rows, across_, 0, rest, fetch);
#pragma unroll 1
      for (int done = 0; done < rest; done += batch) {
        Patch<batch> values = next;
        if (done + batch < rest) next.for_each(rows, across_, done + batch, rest, fetch);
        subtract_product(values, lower, done);
        values.for_each(rows, across_, done, rest, [](T& value, T* at, bool valid) { store_if(valid, at, value); });
      }
    }
    __syncwarp();
  }

  const Leaf<T>& leaf_;
  Shared& shared_;
  Vote election_;
  Index across_;
  int cols_, first_row_;
  bool warp_has_rows_;
  T* at_[ROWS];  // the current column
  int position_[ROWS];
};

template <class T, int ROWS, bool CLUSTER>
__global__ void __launch_bounds__(team_threads, 1)
    factor_strips(const __grid_constant__ Leaf<T> leaf, int rows_a_block) {
  if constexpr (CLUSTER && !compiling_for_hopper) {
    __trap();
  } else if (leaf.begin()) {
    Strips<T, ROWS, CLUSTER>(leaf, rows_a_block).run();
  }
}

template <class T, int ROWS, bool CLUSTER>
Grid team_grid(int blocks) {
  return {dim3(blocks), team_threads, sizeof(typename Strips<T, ROWS, CLUSTER>::Shared), CLUSTER, !CLUSTER};
}

bool fits_large_cluster(GpuWorker& on) {
  static const bool fits = fits_cluster(on, reinterpret_cast<const void*>(factor_strips<double, 2, true>),
                                        team_grid<double, 2, true>(largest_cluster));
  return fits;
}

struct Team {
  int rows_a_thread;  // or 0, if they are streamed
  int blocks;
  bool cluster;
};

// The fewer rows a thread has, the wider are its strips, and the fewer passes the leaf takes.
template <class T>
Team choose_team(GpuWorker& on, Index rows) {
  const bool clusters = use_hopper(on) && fits_large_cluster(on);
  for (int each = 1; clusters && each <= most_rows_a_thread<T>; each *= 2) {
    const auto wanted = static_cast<Index>(std::bit_ceil<std::uint64_t>(divide_up<Index>(rows, unhindered_threads)));
    const Index blocks = std::clamp<Index>(wanted, 2, largest_cluster);  // a block alone may not send to itself
    const Index threads = each == 1 ? unhindered_threads : team_threads;
    if (rows <= largest_cluster * threads * each) return {each, static_cast<int>(blocks), true};
  }
  for (int each = 4; each <= most_rows_a_thread<T>;
       each *= 2) {  // wider strips need more shared memory than some cards have
    const Index blocks = divide_up<Index>(rows, team_threads * each);
    if (blocks <= on.card.sms) return {each, static_cast<int>(blocks), false};
  }
  return {};
}

template <int ROWS, class T>
void launch_strips(GpuWorker& on, const Team& team, Leaf<T>& leaf) {
  const int rows_a_block = divide_up(divide_up(leaf.a.rows.extent, team.blocks), 32 * ROWS) * 32 * ROWS;
  if (team.cluster) {
    launch(on, factor_strips<T, ROWS, true>, team_grid<T, ROWS, true>(team.blocks), leaf, rows_a_block);
  } else if constexpr (ROWS >= 4) {
    leaf.board = on.scratch<Offer<T, strip_width<T>(ROWS)>>(2 * team.blocks);
    launch(on, factor_strips<T, ROWS, false>, team_grid<T, ROWS, false>(team.blocks), leaf, rows_a_block);
  }
}

}  // namespace
}  // namespace cuda

// The more rows a block has, the sooner its updates take longer than launches of gemm would.
template <class T>
Index bodies::lu_leaf_width(GpuWorker& on, Block<T> a) {
  const int each = cuda::choose_team<T>(on, a.rows).rows_a_thread;
  return each == 0 ? cuda::streamed_width : each <= 2 ? cuda::widest_leaf : cuda::widest_leaf / 2;
}

template <class T>
void bodies::lu_leaf(GpuWorker& on, Block<T> a, Index col, Block<Index> pivots, Index first) {
  using namespace cuda;
  const ScratchScope scope(on);
  const Team team = choose_team<T>(on, a.rows);
  Leaf<T> leaf{make_pieces(on, a.block(0, col, a.rows, pivots.rows)), make_strided(pivots), first, on.statuses};
  switch (team.rows_a_thread) {
    case 1:
      launch_strips<1>(on, team, leaf);
      break;
    case 2:
      launch_strips<2>(on, team, leaf);
      break;
    case 4:
      launch_strips<4>(on, team, leaf);
      break;
    case 8:
      launch_strips<most_rows_a_thread<T>>(on, team, leaf);
      break;
    default:
      launch_streamed(on, leaf);
  }
  on.statuses.before = on.statuses.after;  // for the panel's next leaf
  swap_rows(on, Direction::forward, pivots, a, first);
}

#define INSTANTIATE(T)                                        \
  template Index bodies::lu_leaf_width(GpuWorker&, Block<T>); \
  template void bodies::lu_leaf(GpuWorker&, Block<T>, Index, Block<Index>, Index);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets
