// The GPU body of gemm: chooses among its forms.
#include "codelets/cuda/product.cuh"

namespace tilery::codelets {
namespace {

// Compares the waves of blocks that each form needs.
template <class T>
bool large_blocks_win(const runtime::GpuWorker& on, const cuda::Product<T>& product) {
  constexpr double small_block_time = 0.33;  // of a large block's: a quarter of the work, at a lower rate
  const int large_waves = cuda::divide_up(cuda::BlockOrder<cuda::large_block>(product).count(), on.card.sms);
  const int small_waves = cuda::divide_up(cuda::BlockOrder<cuda::small_block>(product).count(), on.card.sms);
  if (tune("T_GEMM", 0)) return tune("T_GEMM", 0) == 2;
  return on.settings->gemm_sms > 0 || (product.depth.extent >= 64 && large_waves <= small_waves * small_block_time);
}

}  // namespace

template <class T>
void bodies::gemm(GpuWorker& on, Part part, T alpha, Block<T> a, Block<T> b, T beta, Block<T> c) {
  using namespace cuda;
  const ScratchScope scope(on);
  const Kernels kernels = on.settings->kernels;
  if (a.cols > 0 && (kernels == Kernels::cublas || (kernels == Kernels::tuned && !use_hopper(on)))) {
    return call_cublas(on, part, alpha, a, b, beta, c);
  }
  if (c.transposed) return gemm(on, transpose(part), alpha, transpose(b), transpose(a), beta, transpose(c));

  const Cut rows = finer(row_cut(a), row_cut(c));
  const Cut cols = finer(column_cut(b), column_cut(c));
  const Cut depth = finer(column_cut(a), row_cut(b));
  const Product<T> product{rows, cols, depth, part, alpha, beta, on.statuses.guard, make_operand(on, a, rows, depth),
                           make_operand(on, transpose(b), cols, depth), make_operand(on, c, rows, cols)};
  if (a.cols > 0 && use_hopper(on) && large_blocks_win(on, product)) {
    tune("T_MEDIUM", 0) && on.settings->gemm_sms == 0 ? launch_medium_blocks(on, product) : launch_large_blocks(on, product);
  } else {
    launch_small_blocks(on, product);
  }
}

template void bodies::gemm(GpuWorker&, Part, double, Block<double>, Block<double>, double, Block<double>);

}  // namespace tilery::codelets
