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

// Solves one row of the strip whose square starts at row `top`. Gives the row's pivot, if it lies in the square.
template <class T>
__device__ RealOf<T> solve_row(const Strip<T>& strip, int top, int row, T (&own)[8]) {
  T square[8][8];
  RealOf<T> pivot = 1;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    own[i] = -strip.given[row][i];
#pragma unroll
    for (int j = 0; j <= i; ++j) square[i][j] = -strip.given[top + i][j];
  }
#pragma unroll
  for (int j = 0; j < 8; ++j) {
    const RealOf<T> reciprocal = rsqrt(real(square[j][j]));
    pivot = row == top + j ? real(square[j][j]) : pivot;
    own[j] = own[j] * reciprocal;
#pragma unroll
    for (int i = j + 1; i < 8; ++i) {
      square[i][j] = square[i][j] * reciprocal;
      own[i] = multiply_add(-own[j], conjugate(square[i][j]), own[i]);
#pragma unroll
      for (int k = j + 1; k <= i; ++k)
        square[i][k] = multiply_add(-square[i][j], conjugate(square[k][j]), square[i][k]);
    }
  }
  return pivot;
}

// Gives the first pivot that failed, or the block's side. Rows past the end may come out as anything: they affect no
// others.
template <class Block, class T>
__device__ int factor_diagonal(Block& block, const Strided<T>& to, int size) {
  __shared__ int failed;
  Strip<T>& strip = *held_shared(&Block::strip());
  const int row = held<int>(threadIdx.x);
  const int g = held(lane_g()), col = held(2 * lane_t());
  RealOf<T> own_pivot = 1;
  if (row == 0) failed = sweep_block<T>;
  const auto solve = [&](int q) {
    __syncthreads();
    if (row < sweep_block<T>) {
      T own[8];
      const RealOf<T> pivot = solve_row(strip, 8 * q, row, own);
      if (row / 8 == q) own_pivot = pivot;
#pragma unroll
      for (int j = 0; j < 8; ++j) strip.solved[j][row] = own[j];
    }
    __syncthreads();
  };
  __syncthreads();
  block.sweep(to, size, size, 0, true, Block::warp_row() / 8 + 2, solve, [&](int q, int ahead) {
    const int at = (8 * (q + ahead) + g) & (sweep_block<T> - 1);
    return Pair<T>{conjugate(strip.solved[col][at]), conjugate(strip.solved[col + 1][at])};
  });
  if (row < size) {
    to(row, row) = T{own_pivot > 0 ? sqrt(own_pivot) : own_pivot};
    if (!(own_pivot > 0)) atomicMin(&failed, row);
  }
  __syncthreads();
  return failed;
}

template <class T, bool DEEP>
__global__ void __launch_bounds__(sweep_threads<T>, 2) potrf_sweep(const Factor<T> factor) {
  using Block = SweepBlock<T, DEEP, DEEP>;
  const Statuses& statuses = factor.statuses;
  if (!enter(statuses.guard, false)) {
    if (blockIdx.x == 0 && threadIdx.x == 0) carry_forward(statuses);
    return;
  }
  const Strided<T> a{factor.a.data, DEEP ? factor.a.down : 1, DEEP ? 1 : factor.a.across};
  const int steps = divide_up(factor.order, sweep_block<T>);
  const int tickets = steps * (steps + 1) / 2;

  for (int ticket; (ticket = factor.progress.draw_ticket(tickets)) < tickets;) {
    if (ticket == 0 && threadIdx.x == 0) carry_forward(statuses);
    if (ticket == tickets - 1) admit_next_kernel();
    int j = 0;
    while (ticket >= steps - j) ticket -= steps - j++;
    const int i = j + ticket;
    const int row = i * sweep_block<T>, rows = min(sweep_block<T>, factor.order - row);
    const int col = j * sweep_block<T>, cols = min(sweep_block<T>, factor.order - col);

    Block block;
    block.load(corner(a, row, col), rows, cols, i == j);
    block.scale(T{-1});
    for (int done = 0; done < j;) {
      const int ready = factor.progress.wait(i, j, done);
      const int k = done * sweep_block<T>;
      block.add_product(corner(a, row, k), corner(a, col, k), rows, cols, (ready - done) * sweep_block<T>, true,
                        factor.aligned, factor.aligned, true);
      done = ready;
    }
    if (i == j) {
      const int failed = factor_diagonal(block, corner(a, row, col), rows);
      if (threadIdx.x == 0 && failed < rows && statuses.after->info == 0) {
        *statuses.after = {factor.first + row + failed + 1, Cause::not_positive_definite};
      }
    } else {
      factor.progress.wait(j, j, j);
      block.diagonal().load(corner(a, col, col), cols, 0, Diag::non_unit, true);
      __syncthreads();
      block.substitute(corner(a, row, col), rows, cols, 0);
    }
    factor.progress.publish(i, j + 1);
  }
}

}  // namespace
}  // namespace cuda

template <class T>
void bodies::potrf(GpuWorker& on, Block<T> a, Index first) {
  using namespace cuda;
  const int order = static_cast<int>(a.rows);
  const int steps = divide_up(order, sweep_block<T>);
  // Just enough thread blocks to keep up with the diagonal: the others would hold SMs that updates could use.
  const int blocks = std::min({steps * (steps + 1) / 2, std::max(2 * steps, steps * steps / 12), 2 * on.card.sms});
  const Factor<T> factor{make_strided(a), order, aligned(&a(0, 0), a.ld), first, on.statuses, {on.signals()}};
  const Grid grid{dim3(blocks), sweep_threads<T>, SweepBlock<T, false, false>::shared_bytes(on)};
  launch(on, a.transposed ? potrf_sweep<T, true> : potrf_sweep<T, false>, grid, factor);
}

#define INSTANTIATE(T) template void bodies::potrf(GpuWorker&, Block<T>, Index);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets
