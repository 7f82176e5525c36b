// LU with partial pivoting of up to 256 columns, in one launch of a team of thread blocks (see election.cuh).
//
// A thread owns its rows throughout, and no row moves: the thread tracks where LAPACK's swaps would have put it, and
// the swap kernel moves all rows afterwards. The columns are factored in strips that are held in registers, with one
// election a column. After a strip the team shares out the solve for its rows of U, between two team barriers; then
// each thread updates the rest of its own rows.
#include "codelets/cuda/divisor.cuh"
#include "codelets/cuda/election.cuh"
#include "codelets/cuda/operand.cuh"
#include "codelets/cuda/slab.cuh"

namespace tilery::codelets {
namespace cuda {
namespace {

constexpr int widest_leaf = 256;
constexpr int strip_registers = 64;  // elements a thread: ROWS x WIDTH
constexpr int most_rows_a_thread = 8;
constexpr int streamed_width = 8;

template <class T>
struct Leaf {
  Pieces<T> a;
  Strided<Index> pivots;
  Index first;
  Statuses statuses;
  int rows_a_block;
  void* board;     // of the election
  T* upper;        // a strip's rows of U, by columns
  int* positions;  // of all rows, if they are streamed
};

__device__ inline bool leader() {
  return blockIdx.x == 0 && threadIdx.x == 0;
}

// Says whether the leaf is to be factored.
template <class T>
__device__ bool begin(const Leaf<T>& leaf) {
  if (leader()) carry_forward(leaf.statuses);
  return !skipped(leaf.statuses.guard);
}

// For one thread, and for the columns in order.
template <class T>
__device__ void record_zero(const Leaf<T>& leaf, int column) {
  if (leaf.statuses.after->info == 0) *leaf.statuses.after = {leaf.first + column + 1, Cause::singular};
}

// LAPACK leaves the column below a zero pivot as it is.
template <class T>
__device__ Divisor<T> divisor_of(T pivot) {
  return Divisor<T>::of(pivot == T{0} ? T{1} : pivot);
}

__device__ inline int position_after(int position, int pivot_position, int column) {
  return position == pivot_position ? retired : position == column ? pivot_position : position;
}

template <class T, int WIDTH>
struct Shared {
  Election<T, WIDTH> election;
  Offer<T, WIDTH> pivots[WIDTH];  // of the strip
  T lower[WIDTH][WIDTH + 1];
};

template <class T, int ROWS, int WIDTH>
class Strips {
 public:
  __device__ Strips(const Leaf<T>& leaf, Shared<T, WIDTH>& shared)
      : leaf_(leaf), shared_(shared), board_(static_cast<Offer<T, WIDTH>*>(leaf.board)), across_(leaf.a.across()) {
    const int local = threadIdx.x / 32 * 32 * ROWS + lane_id();
    first_row_ = blockIdx.x * leaf.rows_a_block + local;
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      const bool exists = local + 32 * r < leaf.rows_a_block && row(r) < leaf.a.rows.extent;
      position_[r] = exists ? row(r) : retired;
      at_[r] = exists ? &leaf.a(row(r), 0) : nullptr;
    }
    warp_has_rows_ = __any_sync(all_lanes, position_[0] != retired);
  }

  __device__ void run() {
    const int cols = leaf_.a.cols.extent;
    shared_.election.open(board_);
    STAMP(-1);
    for (int first = 0; first < cols; first += WIDTH) {
      const int width = min(WIDTH, cols - first);
      load(first, width);
      STAMP(0);
#pragma unroll 1
      for (int column = first; column < first + width; ++column) eliminate(column, first);
      STAMP(1);
      __syncthreads();
      if (blockIdx.x == 0) store_pivots(first, width);
      shared_.election.sync(board_);
      STAMP(2);
      if (first + width == cols) { STAMP(-2); return; }
      solve_for_upper(first);
      STAMP(3);
      shared_.election.sync(board_);
      STAMP(4);
      update(first);
      STAMP(6);
    }
  }

 private:
  __device__ int row(int r) const { return first_row_ + 32 * r; }

  template <int COLUMNS>
  __device__ void load(T (&values)[ROWS][COLUMNS], int first, int width) const {
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      const Index across = opaque(across_);
      const T* from = at_[r] + first * across;
      const int valid = position_[r] != retired ? width : 0;
#pragma unroll
      for (int c = 0; c < COLUMNS; ++c, from += across) values[r][c] = c < valid ? *from : T{0};
    }
  }
  __device__ void load(int first, int width) { load(strip_, first, width); }

  __device__ void offer_best_row(int column) {
    Rank best;
    int which = 0;
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      if (best.improve(Rank::of(strip_[r][0], position_[r], column))) which = r;
    }
    if (lane_id() != best.best_lane()) return;
    Offer<T, WIDTH>& offer = shared_.election.warp_offer(column);
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      if (opaque(which) != r) continue;  // else the compiler would index the strip, and move it out of registers
#pragma unroll
      for (int c = 0; c < WIDTH; c += 2) *reinterpret_cast<Pair<T>*>(offer.values + c) = {strip_[r][c], strip_[r][c + 1]};
    }
    offer.position = best.position;
    offer.row = row(which);
  }

  // The update shifts the strip by a column, so the current one is always the first, and this needs no unrolling.
  __device__ void eliminate(int column, int first) {
    FINE(13);
    if (warp_has_rows_) offer_best_row(column);
    FINE(8);
    const Offer<T, WIDTH>& pivot = shared_.election.decide(column, board_);
    FINE(12);
    if (threadIdx.x / 32 == team_warps - 1 && lane_id() < pivot.words) {
      shared_.pivots[column - first].word(lane_id()) = const_cast<Offer<T, WIDTH>&>(pivot).word(lane_id());
    }
    if (!warp_has_rows_) return;
    const Divisor<T> divisor = divisor_of(pivot.values[0]);
    T multiplier[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      position_[r] = position_after(position_[r], pivot.position, column);
      multiplier[r] = divisor.divide(strip_[r][0]);
      if (position_[r] != retired) at_[r][column * across_] = multiplier[r];
    }
#pragma unroll
    for (int c = 1; c < WIDTH; ++c) {
      const T upper = pivot.values[c];
#pragma unroll
      for (int r = 0; r < ROWS; ++r) strip_[r][c - 1] = fma(-multiplier[r], upper, strip_[r][c]);
    }
  }

  __device__ void store_pivots(int first, int width) const {
    for (int j = threadIdx.x / 32; j < width; j += team_warps) {
      const Offer<T, WIDTH>& pivot = shared_.pivots[j];
      if (j + lane_id() < width) leaf_.a(pivot.row, first + j + lane_id()) = pivot.values[lane_id()];
    }
    if (threadIdx.x >= 32) return;
    if (lane_id() < width) leaf_.pivots(first + lane_id(), 0) = leaf_.first + shared_.pivots[lane_id()].position + 1;
    const unsigned zeros = __ballot_sync(all_lanes, lane_id() < width && shared_.pivots[lane_id()].values[0] == T{0});
    if (zeros != 0 && lane_id() == 0) record_zero(leaf_, first + __ffs(zeros) - 1);
  }

  // WIDTH lanes take a column of the pivot rows, and substitute by shuffles.
  __device__ void solve_for_upper(int first) const {
    constexpr int at_once = 4;
    const int j = threadIdx.x % WIDTH;
    const int groups = gridDim.x * (team_threads / WIDTH);
    const int group = threadIdx.x / WIDTH * gridDim.x + blockIdx.x;
    const int rest = leaf_.a.cols.extent - first - WIDTH;
    T* pivot_row = &leaf_.a(shared_.pivots[j].row, first);
    for (int base = 0; base < rest; base += at_once * groups) {
      T values[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        const int c = base + i * groups + group;
        values[i] = c < rest ? pivot_row[(WIDTH + c) * across_] : T{0};
      }
      if (base == 0) {
#pragma unroll
        for (int k = threadIdx.x / WIDTH; k < WIDTH; k += team_threads / WIDTH) shared_.lower[j][k] = k < j ? pivot_row[k * across_] : T{0};
        __syncthreads();
      }
#pragma unroll 4
      for (int k = 0; k < WIDTH - 1; ++k) {
        const T lower = shared_.lower[j][k];
#pragma unroll
        for (T& value : values) {
          const T solved = __shfl_sync(all_lanes, value, k, WIDTH);
          if (j > k) value = fma(-lower, solved, value);
        }
      }
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        const int c = base + i * groups + group;
        if (c < rest) pivot_row[(WIDTH + c) * across_] = leaf_.upper[c * WIDTH + j] = values[i];
      }
    }
  }

  __device__ void update(int first) {
    constexpr int batch = 16 / ROWS;  // columns, which are loaded while the batch before them is computed
    const int begin = first + WIDTH;
    const int rest = leaf_.a.cols.extent - begin;
    T* upper = dynamic_shared<T>();
    for (int i = 2 * threadIdx.x; i < rest * WIDTH; i += 2 * team_threads) copy_async<2>(upper + i, leaf_.upper + i);
    commit_copies();
    T next[ROWS][batch];
    load(first, WIDTH);
    load(next, begin, rest);
    wait_for_copies<0>();
    __syncthreads();
    STAMP(5);
#pragma unroll 1
    for (int done = 0; done < rest && warp_has_rows_; done += batch) {
      T values[ROWS][batch];
      memcpy(values, next, sizeof(values));
      load(next, begin + done + batch, rest - done - batch);
#pragma unroll
      for (int k = 0; k < WIDTH; k += 2) {
#pragma unroll
        for (int c = 0; c < batch; ++c) {
          const auto factors = *reinterpret_cast<const Pair<T>*>(upper + (done + c) * WIDTH + k);
#pragma unroll
          for (int r = 0; r < ROWS; ++r) values[r][c] = fma(-strip_[r][k + 1], factors.y, fma(-strip_[r][k], factors.x, values[r][c]));
        }
      }
#pragma unroll
      for (int r = 0; r < ROWS; ++r) {
        const Index across = opaque(across_);
        T* to = at_[r] + (begin + done) * across;
        const int valid = position_[r] != retired ? rest - done : 0;
#pragma unroll
        for (int c = 0; c < batch; ++c, to += across) {
          if (c < valid) *to = values[r][c];
        }
      }
    }
  }

  const Leaf<T>& leaf_;
  Shared<T, WIDTH>& shared_;
  Offer<T, WIDTH>* board_;
  Index across_;
  int first_row_;
  bool warp_has_rows_;
  T* at_[ROWS];
  int position_[ROWS];
  T strip_[ROWS][WIDTH];
};

template <class T, int ROWS>
__global__ void __launch_bounds__(team_threads, 1) factor_strips(const __grid_constant__ Leaf<T> leaf) {
  constexpr int width = strip_registers / ROWS;
  __shared__ Shared<T, width> shared;
  if (begin(leaf)) Strips<T, ROWS, width>(leaf, shared).run();
}

// For more rows than the card's registers hold: one pass over a narrow leaf in memory for each column.
template <class T>
__global__ void __launch_bounds__(team_threads) factor_streamed(const __grid_constant__ Leaf<T> leaf) {
  using Row = Offer<T, streamed_width>;
  __shared__ Election<T, streamed_width> election;
  if (!begin(leaf)) return;
  auto* board = static_cast<Row*>(leaf.board);
  const int cols = leaf.a.cols.extent;
  election.open(board);
  Row pivot{};
  for (int column = 0; column <= cols; ++column) {  // a pass eliminates the column before it
    const Divisor<T> divisor = divisor_of(pivot.values[0]);
    Row best{{}, retired};
    for (int row = blockIdx.x * team_threads + threadIdx.x; row < leaf.a.rows.extent; row += gridDim.x * team_threads) {
      Row mine{{}, column == 0 ? row : position_after(leaf.positions[row], pivot.position, column - 1), row};
      if (column > 0 && leaf.positions[row] == retired) continue;
      leaf.positions[row] = mine.position;
      if (mine.position == retired) continue;
      T* at = &leaf.a(row, 0) + column * leaf.a.across();
#pragma unroll
      for (int c = 0; c < streamed_width; ++c) mine.values[c] = column + c < cols ? at[c * leaf.a.across()] : T{0};
      if (column > 0) {
        const T multiplier = at[-leaf.a.across()] = divisor.divide(at[-leaf.a.across()]);
#pragma unroll
        for (int c = 0; c + 1 < streamed_width; ++c) {
          if (column + c < cols) at[c * leaf.a.across()] = mine.values[c] = fma(-multiplier, pivot.values[c + 1], mine.values[c]);
        }
      }
      if (best.rank(column).improve(mine.rank(column))) best = mine;
    }
    if (column == cols) return;
    if (lane_id() == best.rank(column).best_lane()) election.warp_offer(column) = best;
    pivot = election.decide(column, board);
    if (leader()) {
      leaf.pivots(column, 0) = leaf.first + pivot.position + 1;
      if (pivot.values[0] == T{0}) record_zero(leaf, column);
    }
  }
}

struct Team {
  int rows_a_thread;  // or 0, if they are streamed
  int blocks;
  bool cluster;
};

template <class T, int ROWS>
constexpr int upper_bytes = widest_leaf * strip_registers / ROWS * sizeof(T);

bool fits_large_cluster(const GpuWorker& on) {
  thread_local const bool fits = [&] {
    const auto* kernel = reinterpret_cast<const void*>(factor_strips<double, 2>);
    const LaunchConfig config(on, kernel, {largest_cluster, team_threads, upper_bytes<double, 2>, true});
    int clusters = 0;
    check(cudaOccupancyMaxActiveClusters(&clusters, kernel, &config), "sizing a cluster");
    return clusters > 0;
  }();
  return fits;
}

// The fewer rows a thread has, the wider are its strips, and the fewer passes the leaf takes.
Team choose_team(const GpuWorker& on, Index rows) {
  const bool clusters = use_hopper(on) && fits_large_cluster(on);
  const int fewest = use_hopper(on) ? 2 : 4;  // the widest strips need more shared memory than other cards have
  for (int each = fewest; clusters && each <= most_rows_a_thread && rows <= tune("T_CLUSTER", 32768); each *= 2) {
    if (rows <= largest_cluster * team_threads * each) return {each, rows <= tune("T_HALF", 1024) ? largest_cluster / 2 : largest_cluster, true};
  }
  for (int each = fewest; each <= most_rows_a_thread; each *= 2) {
    const Index blocks = divide_up<Index>(rows, team_threads * each);
    if (blocks <= on.card.sms) return {each, static_cast<int>(blocks), false};
  }
  return {0, 2 * on.card.sms, false};
}

template <int ROWS, class T>
void launch_strips(GpuWorker& on, const Team& team, Leaf<T>& leaf) {
  constexpr int width = strip_registers / ROWS;
  leaf.rows_a_block = divide_up(divide_up(leaf.a.rows.extent, team.blocks), 32 * ROWS) * 32 * ROWS;
  leaf.board = team.cluster ? nullptr : on.scratch<Offer<T, width>>(2 * team.blocks);
  leaf.upper = on.scratch<T>(widest_leaf * width);
  launch(on, factor_strips<T, ROWS>, {dim3(team.blocks), team_threads, upper_bytes<T, ROWS>, team.cluster, !team.cluster}, leaf);
}

}  // namespace
}  // namespace cuda

Index bodies::lu_leaf_width(GpuWorker& on, Index rows) {
  const int each = cuda::choose_team(on, rows).rows_a_thread;
  return each == 0 ? cuda::streamed_width : each == 2 ? tune("T_LEAF2", 256) : each == 4 ? tune("T_LEAF4", 128) : tune("T_LEAF8", 64);
}

template <class T>
void bodies::lu_leaf(GpuWorker& on, Block<T> a, Index col, Block<Index> pivots, Index first) {
  using namespace cuda;
  const ScratchScope scope(on);
  const Team team = choose_team(on, a.rows);
  Leaf<T> leaf{make_pieces(on, a.block(0, col, a.rows, pivots.rows)), make_strided(pivots), first, on.statuses};
  if (team.rows_a_thread == 2) {
    launch_strips<2>(on, team, leaf);
  } else if (team.rows_a_thread == 4) {
    launch_strips<4>(on, team, leaf);
  } else if (team.rows_a_thread == 8) {
    launch_strips<8>(on, team, leaf);
  } else {
    leaf.board = on.scratch<Offer<T, streamed_width>>(2 * team.blocks);
    leaf.positions = on.scratch<int>(a.rows);
    launch(on, factor_streamed<T>, {.blocks = dim3(team.blocks), .threads = team_threads, .cooperative = true}, leaf);
  }
  DUMP("leaf", a.rows, pivots.rows);
  on.statuses.before = on.statuses.after;  // for the panel's next leaf
  swap_rows(on, Direction::forward, pivots, a, first);
}

template void bodies::lu_leaf(GpuWorker&, Block<double>, Index, Block<Index>, Index);

}  // namespace tilery::codelets
