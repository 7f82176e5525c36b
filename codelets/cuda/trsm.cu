// The GPU body of trsm: the sweep of sweep.cuh, on the transposed system. An upper triangle is swept backwards.
#include "codelets/cuda/sweep.cuh"

namespace tilery::codelets {
namespace cuda {
namespace {

/// X L^T = alpha X, with a row of X for each right-hand side.
template <class T>
struct Solve {
  Cut rows;
  int order;
  Triangle triangle;
  T alpha;
  Strided<T> l;
  bool l_aligned;
  const Status* guard;
  Progress progress;
  Operand<T> x;
};

template <class T, int M, bool X_DEEP, bool L_DEEP>
__global__ void __launch_bounds__(sweep_threads, M == 1 ? 3 : 2) trsm_sweep(const __grid_constant__ Solve<T> solve) {
  using Block = SweepBlock<T, M, X_DEEP, L_DEEP>;
  if (skipped(solve.guard)) return;
  const bool forward = solve.triangle.uplo == Uplo::lower;
  const int flip = forward ? 0 : sweep_block - 1;
  const int steps = divide_up(solve.order, sweep_block);
  const int row_blocks = solve.rows.template spans<Block::height>();
  const int tickets = steps * row_blocks;

  STAMP(-1);
  for (int ticket; (ticket = solve.progress.draw_ticket(tickets)) < tickets;) {
    STAMP(0);
    const int step = ticket / row_blocks, row_block = ticket % row_blocks;
    const int col = (forward ? step : steps - 1 - step) * sweep_block;
    const int cols = min(sweep_block, solve.order - col);
    const Span rows = solve.rows.template span<Block::height>(row_block);
    const Strided<T> x{solve.x.address(rows, {}), solve.x.down(), solve.x.across()};

    Block block;
    block.set([&](int r, int k) { return r < rows.size && k < cols ? -solve.alpha * x(r, col + k) : T{0}; });
    STAMP(1);
    block.diagonal().load(corner(solve.l, col, col), cols, flip, solve.triangle.diag);
    STAMP(2);
    for (int done = 0; done < step;) {
      const int ready = solve.progress.wait(row_block, row_block, done);
      STAMP(3);
      const int k = (forward ? done : steps - ready) * sweep_block;
      const int depth = min((ready - done) * sweep_block, solve.order - k);
      block.add_product(corner(x, 0, k), corner(solve.l, col, k), rows.size, cols, depth, forward, solve.x.aligned, solve.l_aligned);
      done = ready;
      STAMP(4);
    }
    __syncthreads();
    if (!forward) block.reverse();
    block.substitute(corner(x, 0, col), rows.size, cols, flip);
    STAMP(5);
    solve.progress.publish(row_block, step + 1);
    STAMP(6);
  }
  STAMP(-2);
}

template <int M, class T>
void launch_sweep(GpuWorker& on, const Solve<T>& solve, bool l_transposed) {
  with_flags(solve.x.transposed, l_transposed, [&](auto x_deep, auto l_deep) {
    using Block = SweepBlock<T, M, x_deep, l_deep>;
    const int row_blocks = solve.rows.template spans<Block::height>();
    const int steps = divide_up(solve.order, sweep_block);
    // More thread blocks than can make progress would only hold SMs that other streams could use.
    const int useful = row_blocks * std::min(steps, 1 + divide_up(steps, 2));
    const int blocks = std::min(useful, (M == 1 ? 3 : 2) * on.card.sms);
    launch(on, trsm_sweep<T, M, x_deep, l_deep>, {dim3(blocks), sweep_threads, Block::shared_bytes(on)}, solve);
  });
}

}  // namespace
}  // namespace cuda

template <class T>
void bodies::trsm(GpuWorker& on, Triangle triangle, T alpha, Block<T> a, Block<T> b) {
  using namespace cuda;
  const ScratchScope scope(on);
  const Cut rows = column_cut(b);
  if (rows.spans<sweep_block>() > runtime::Signals::count) {
    const Index half = b.cols / 2;
    trsm(on, triangle, alpha, a, b.block(0, 0, b.rows, half));
    return trsm(on, triangle, alpha, a, b.block(0, half, b.rows, b.cols - half));
  }

  // With many right-hand sides, gemm is the faster way to apply the blocks far from the diagonal.
  const Index largest_sweep = tune("T_SWEEP", 512);
  if (a.rows > largest_sweep && a.rows * b.cols >= tune("T_SWEEPAREA", 4 << 20)) {
    const Index top = divide_up(a.rows / 2, largest_sweep) * largest_sweep;
    const bool forward = triangle.uplo == Uplo::lower;
    const Index first = forward ? 0 : top, second = forward ? top : 0;
    const Index first_size = forward ? top : a.rows - top, second_size = a.rows - first_size;
    const auto solved = b.block(first, 0, first_size, b.cols), rest = b.block(second, 0, second_size, b.cols);
    trsm(on, triangle, alpha, a.block(first, first, first_size, first_size), solved);
    gemm(on, Part::whole, T{-1}, a.block(second, first, second_size, first_size), solved, alpha, rest);
    return trsm(on, triangle, T{1}, a.block(second, second, second_size, second_size), rest);
  }

  const Solve<T> solve{rows, static_cast<int>(a.rows), triangle, alpha, make_strided(a), aligned(&a(0, 0), a.ld), on.statuses.guard,
                       {on.signals()}, make_operand(on, transpose(b), rows, row_cut(b))};
  if (use_hopper(on) && b.cols >= tune("T_TALL", 96) * on.card.sms) {
    launch_sweep<2>(on, solve, a.transposed);
  } else {
    launch_sweep<1>(on, solve, a.transposed);
  }
  DUMP("trsm", a.rows, b.cols);
}

template void bodies::trsm(GpuWorker&, Triangle, double, Block<double>, Block<double>);

}  // namespace tilery::codelets
