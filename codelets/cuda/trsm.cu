// The GPU body of trsm: the sweep of sweep.cuh, on the transposed system. An upper triangle is swept backwards.
#include "codelets/cuda/sweep.cuh"
#include "codelets/halves.hpp"

namespace tilery::codelets {
namespace cuda {
namespace {

constexpr int blocks_an_sm = 3;

template <class T, bool X_DEEP, bool L_DEEP>
__global__ void __launch_bounds__(sweep_threads<T>, blocks_an_sm)
    trsm_sweep(const __grid_constant__ System<T> system, const Progress progress) {
  if (!enter(system.guard)) return;
  const bool forward = system.forward();
  const int flip = flip_of<T>(system.triangle.uplo);
  const int row_blocks = system.rows.template spans<sweep_block<T>>();
  const int tickets = system.steps() * row_blocks;

  for (int ticket; (ticket = progress.draw_ticket(tickets)) < tickets;) {
    const int step = ticket / row_blocks, row_block = ticket % row_blocks;
    const int col = system.start(step);
    const int cols = min(sweep_block<T>, system.order - col);
    const Span rows = system.rows.template span<sweep_block<T>>(row_block);
    const Strided<T> x{system.x.address(rows, {}), X_DEEP ? system.x.ld : 1, X_DEEP ? 1 : system.x.ld};

    SweepBlock<T, X_DEEP, L_DEEP> block;
    block.load(corner(x, 0, col), rows.size, cols, false);
    block.diagonal().load(corner(system.l, col, col), cols, flip, system.triangle.diag, system.l_conjugated);
    block.scale(-system.alpha);
    for (int done = 0; done < step;) {
      const int ready = progress.wait(row_block, row_block, done);
      const int k = system.start(forward ? done : ready - 1);
      const int depth = min((ready - done) * sweep_block<T>, system.order - k);
      block.add_product(corner(x, 0, k), corner(system.l, col, k), rows.size, cols, depth, forward, system.x.aligned,
                        system.l_aligned, system.l_conjugated);
      done = ready;
    }
    __syncthreads();
    if (!forward) block.reverse();
    block.substitute(corner(x, 0, col), rows.size, cols, flip);
    progress.publish(row_block, step + 1);
  }
}

template <class T>
void launch_sweep(GpuWorker& on, const System<T>& system, bool l_transposed) {
  const int steps = system.steps();
  // More thread blocks than can make progress would only hold SMs that other streams could use.
  const int useful = system.rows.template spans<sweep_block<T>>() * (on.gives_way ? 1 + steps / 4 : steps);
  const dim3 blocks(std::min(useful, blocks_an_sm * on.card.sms));
  with_flags(system.x.transposed, l_transposed, [&](auto x_deep, auto l_deep) {
    launch(on, trsm_sweep<T, x_deep, l_deep>,
           {blocks, sweep_threads<T>, SweepBlock<T, x_deep, l_deep>::shared_bytes(on)}, system, Progress{on.signals()});
  });
}

}  // namespace
}  // namespace cuda

template <class T>
void bodies::trsm(GpuWorker& on, Triangle triangle, T alpha, Block<T> a, Block<T> b) {
  using namespace cuda;
  if (b.conjugated) return trsm(on, triangle, conjugate(alpha), conj(a), conj(b));
  const ScratchScope scope(on);
  const Cut rows = column_cut(b);
  if (rows.spans<sweep_block<T>>() > runtime::Signals::count) {
    const Index half = b.cols / 2;
    trsm(on, triangle, alpha, a, b.block(0, 0, b.rows, half));
    return trsm(on, triangle, alpha, a, b.block(0, half, b.rows, b.cols - half));
  }

  constexpr Index largest_sweep = 1024;
  constexpr Index smallest_split = 4 << 20;  // elements of B; with fewer, one launch is worth more than gemm's rate
  if (a.rows > largest_sweep && a.rows * b.cols >= smallest_split) {
    return trsm_by_halves(on, triangle, alpha, a, b, largest_sweep);
  }

  const System<T> system{rows,         static_cast<int>(a.rows), triangle,
                         alpha,        make_strided(a),          aligned(&a(0, 0), a.ld),
                         a.conjugated, on.statuses.guard,        make_operand(on, transpose(b), rows, row_cut(b))};
  b.cols <= most_thin_sides<T> ? launch_thin_solve(on, system) : launch_sweep(on, system, a.transposed);
}

#define INSTANTIATE(T) template void bodies::trsm(GpuWorker&, Triangle, T, Block<T>, Block<T>);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets
