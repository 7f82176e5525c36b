// The GPU body of gemm: chooses among its forms.
#include "codelets/cuda/gemm_cublas.cuh"
#include "codelets/cuda/product.cuh"
#include "codelets/pieces.hpp"

namespace tilery::codelets {
namespace {

// How many blocks of C to compute in the large form: none, all, or just the waves that fill the card.
template <class T>
int count_large_blocks(const runtime::GpuWorker& on, const cuda::Product<T>& product) {
  constexpr double small_block_time = 0.29;  // of a large block's: a quarter of the work, at a lower rate
  constexpr double launch_depth = 64;        // a second launch takes as long as a large block of this depth
  const int sms = on.card.sms;
  const int depth = product.depth.extent;
  const int large = cuda::BlockOrder<cuda::large_block<T>>(product).count();
  if (depth == 0 || !cuda::use_hopper(on)) return 0;
  if (on.settings->gemm_sms > 0) return large;

  // A skinny C would leave much of each large block empty.
  const double filled = static_cast<double>(product.rows.extent) * product.cols.extent / large /
                        (cuda::large_block<T> * cuda::large_block<T>);
  if (filled < 0.8) return 0;

  const auto small_time = [&](int blocks) { return cuda::divide_up(blocks, sms) * small_block_time; };
  const double all_large = cuda::divide_up(large, sms);
  const double all_small = small_time(cuda::BlockOrder<cuda::small_block<T>>(product).count());
  const double mixed = large / sms + small_time(large % sms * 4) + launch_depth / depth;
  if (depth < launch_depth || all_small < std::min(all_large, mixed)) return 0;
  return mixed < all_large ? large - large % sms : large;
}

}  // namespace

template <class T>
void bodies::gemm(GpuWorker& on, Part part, T alpha, Block<T> a, Block<T> b, T beta, Block<T> c) {
  using namespace cuda;
  if (c.conjugated) return gemm(on, part, conjugate(alpha), conj(a), conj(b), conjugate(beta), conj(c));
  const ScratchScope scope(on);
  const Kernels kernels = on.settings->kernels;
  const bool splits = worth_splitting(on, alpha, a, beta, c);
  if (splits || (a.cols > 0 && (kernels == Kernels::cublas || (kernels == Kernels::tuned && !use_hopper(on))))) {
    constexpr Index diagonal_square = 1024;
    if (part == Part::lower) return lower_by_halves(on, alpha, a, b, beta, c, diagonal_square);
    if (part == Part::whole) return call_cublas(on, splits, alpha, a, b, beta, c);
  }
  if (c.transposed) return gemm(on, transpose(part), alpha, transpose(b), transpose(a), beta, transpose(c));

  Cut rows = finer(row_cut(a), row_cut(c));
  Cut cols = finer(column_cut(b), column_cut(c));
  if (part != Part::whole) {  // blocks on the diagonal must be squares, even if only A or only B lies in pieces
    rows = cut_like(rows, cols);
    cols = cut_like(cols, rows);
  }
  const Cut depth = finer(column_cut(a), row_cut(b));
  const Product<T> product{rows,
                           cols,
                           depth,
                           part,
                           alpha,
                           beta,
                           on.statuses.guard,
                           make_operand(on, a, rows, depth),
                           make_operand(on, transpose(b), cols, depth),
                           make_operand(on, c, rows, cols)};
  const int large = count_large_blocks(on, product);
  if (large > 0) launch_large_blocks(on, product, large);
  if (large < BlockOrder<large_block<T>>(product).count()) launch_small_blocks(on, product, large);
}

#define INSTANTIATE(T) template void bodies::gemm(GpuWorker&, Part, T, Block<T>, Block<T>, T, Block<T>);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets
