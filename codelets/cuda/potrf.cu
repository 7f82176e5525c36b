// The GPU body of the Cholesky tile: the sweep of sweep.cuh with X = L, column by column.
//
// A block on the diagonal is factored 8 columns at a time. The warps lay those columns out in shared memory. After a
// barrier, a thread for each row factors the 8 x 8 square, all of them alike, and solves its own row with it. After
// another, the warps take the result out of their later columns.
#include "codelets/cuda/sweep.cuh"

namespace tilery::codelets {
namespace cuda {
namespace {

template <class T>
struct Factor {
  Strided<T> a;
  int order;
  bool aligned;
  Index first;
  Statuses statuses;
  Progress progress;
};

template <class T>
struct Strip {
  static constexpr int pitch = 10;  // spreads the rows over the banks
  alignas(16) T given[sweep_block][pitch], solved[sweep_block][pitch];
  int failed;  // the first pivot that is not positive
};

// Solves one row of the strip whose square starts at row `top`. Gives the row's pivot, if it lies in the square.
template <class T>
__device__ T solve_row(const Strip<T>& strip, int top, int row, T (&own)[8]) {
  T square[8][8];
  T pivot{1};
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    own[i] = strip.given[row][i];
#pragma unroll
    for (int j = 0; j <= i; ++j) square[i][j] = strip.given[top + i][j];
  }
#pragma unroll
  for (int j = 0; j < 8; ++j) {
    const T reciprocal = rsqrt(square[j][j]);
    pivot = row == top + j ? square[j][j] : pivot;
    own[j] *= reciprocal;
#pragma unroll
    for (int i = j + 1; i < 8; ++i) {
      square[i][j] *= reciprocal;
      own[i] -= own[j] * square[i][j];
#pragma unroll
      for (int k = j + 1; k <= i; ++k) square[i][k] -= square[i][j] * square[k][j];
    }
  }
  return pivot;
}

// Gives the first pivot that failed, or 64. For thread 0.
template <class Block, class T>
__device__ int factor_diagonal(Block& block, const Strided<T>& to, int size) {
  auto& strip = *reinterpret_cast<Strip<T>*>(&Block::diagonal());
  const int row = threadIdx.x;
  T own_pivot{1};
  if (row == 0) strip.failed = sweep_block;
#pragma unroll 1
  for (int top = 0; top < size; top += 8) {
    for (int r = 0; r < 2; ++r) {
      const T(&values)[2] = block.c[0][0].at[r];
      *reinterpret_cast<Pair<T>*>(&strip.given[Block::row(0, r)][2 * lane_t()]) = {-values[0], -values[1]};
    }
    __syncthreads();
    STAMP(8);
    T own[8];
    if (row < sweep_block) {
      const T pivot = solve_row(strip, top, row, own);
      if (row / 8 == top / 8) own_pivot = pivot;
#pragma unroll
      for (int j = 0; j < 8; ++j) strip.solved[row][j] = own[j];
    }
    __syncthreads();
    STAMP(9);
    const auto pair = [&](int at) { return *reinterpret_cast<const Pair<T>*>(&strip.solved[at][2 * lane_t()]); };
    const Pair<T> upper = pair(Block::row(0, 0)), lower = pair(Block::row(0, 1));
    const Fragment<T> solved[1] = {{{{upper.x, upper.y}, {lower.x, lower.y}}}};
    block.eliminate(solved, (Block::warp_row() + 16 - top) / 8, [&](int ahead) { return pair(top + 8 * ahead + lane_g()); });
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      if (row < size && top + j < row) to(row, top + j) = own[j];
    }
  }
  if (row < size) {
    to(row, row) = own_pivot > T{0} ? sqrt(own_pivot) : own_pivot;
    if (!(own_pivot > T{0})) atomicMin(&strip.failed, row);
  }
  __syncthreads();
  return strip.failed;
}

template <class T, bool DEEP>
__global__ void __launch_bounds__(sweep_threads, 2) potrf_sweep(const Factor<T> factor) {
  using Block = SweepBlock<T, 1, DEEP, DEEP>;
  const Statuses& statuses = factor.statuses;
  if (skipped(statuses.guard)) {
    if (blockIdx.x == 0 && threadIdx.x == 0) carry_forward(statuses);
    return;
  }
  const Strided<T>& a = factor.a;
  const int steps = divide_up(factor.order, sweep_block);
  const int tickets = steps * (steps + 1) / 2;

  STAMP(-1);
  for (int ticket; (ticket = factor.progress.draw_ticket(tickets)) < tickets;) {
    STAMP(0);
    if (ticket == 0 && threadIdx.x == 0) carry_forward(statuses);
    int j = 0;
    while (ticket >= steps - j) ticket -= steps - j++;
    const int i = j + ticket;
    const int row = i * sweep_block, rows = min(sweep_block, factor.order - row);
    const int col = j * sweep_block, cols = min(sweep_block, factor.order - col);

    Block block;
    block.set([&](int r, int k) {
      if (r < rows && k < cols && row + r >= col + k) return -a(row + r, col + k);
      return i == j && r == k ? T{-1} : T{0};
    });
    STAMP(1);
    for (int done = 0; done < j;) {
      const int ready = factor.progress.wait(i, j, done);
      STAMP(3);
      const int k = done * sweep_block;
      block.add_product(corner(a, row, k), corner(a, col, k), rows, cols, (ready - done) * sweep_block, true, factor.aligned, factor.aligned);
      done = ready;
      STAMP(4);
    }
    if (i == j) {
      const int failed = factor_diagonal(block, corner(a, row, col), rows);
      if (threadIdx.x == 0 && failed < rows && statuses.after->info == 0) {
        *statuses.after = {factor.first + row + failed + 1, Cause::not_positive_definite};
      }
    } else {
      factor.progress.wait(j, j, j);
      STAMP(7);
      block.diagonal().load(corner(a, col, col), cols, 0, Diag::non_unit);
      __syncthreads();
      STAMP(2);
      block.substitute(corner(a, row, col), rows, cols, 0);
      STAMP(5);
    }
    factor.progress.publish(i, j + 1);
    STAMP(6);
  }
  STAMP(-2);
}

}  // namespace
}  // namespace cuda

template <class T>
void bodies::potrf(GpuWorker& on, Block<T> a, Index first) {
  using namespace cuda;
  const int order = static_cast<int>(a.rows);
  const int steps = divide_up(order, sweep_block);
  // Just enough thread blocks to keep up with the diagonal: the others would hold SMs that updates could use.
  const int blocks = std::min({steps * (steps + 1) / 2, std::max<int>(2 * steps, steps * steps / tune("T_POTRF", 12)), 2 * on.card.sms});
  const Factor<T> factor{make_strided(a), order, aligned(&a(0, 0), a.ld), first, on.statuses, {on.signals()}};
  const Grid grid{dim3(blocks), sweep_threads, SweepBlock<T, 1, false, false>::shared_bytes(on)};
  launch(on, a.transposed ? potrf_sweep<T, true> : potrf_sweep<T, false>, grid, factor);
  DUMP("potrf", order, blocks);
}

template void bodies::potrf(GpuWorker&, Block<double>, Index);

}  // namespace tilery::codelets
