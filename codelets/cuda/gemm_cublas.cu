// gemm by cuBLAS, for cards that our kernel is not tuned for: one call for each piece.
#include "codelets/cuda/product.cuh"
#include "codelets/pieces.hpp"

namespace tilery::codelets::cuda {
namespace {

template <class T>
struct Factors {
  T alpha, beta, one;
};

// cuBLAS cannot test a status, so after a failure it is given factors that leave C as it is.
template <class T>
__global__ void choose_factors(const Status* guard, T alpha, T beta, Factors<T>* factors) {
  *factors = !enter(guard) ? Factors<T>{0, 1, 1} : Factors<T>{alpha, beta, 1};
}

template <class T>
cublasOperation_t operation(const Block<T>& input, const Block<T>& output) {
  return input.transposed == output.transposed ? CUBLAS_OP_N : CUBLAS_OP_T;
}

void gemm_piece(cublasHandle_t handle, bool triangle, const double* alpha, Block<double> a, Block<double> b,
                const double* beta, Block<double> c) {
  if (triangle) {
    const auto uplo = c.transposed ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    check(cublasDsyrk_64(handle, uplo, a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, c.rows, a.cols, alpha, &a(0, 0), a.ld,
                         beta, &c(0, 0), c.ld),
          "cublasDsyrk");
  } else if (c.transposed) {
    gemm_piece(handle, false, alpha, transpose(b), transpose(a), beta, transpose(c));
  } else {
    check(cublasDgemm_64(handle, operation(a, c), operation(b, c), c.rows, c.cols, a.cols, alpha, &a(0, 0), a.ld,
                         &b(0, 0), b.ld, beta, &c(0, 0), c.ld),
          "cublasDgemm");
  }
}

}  // namespace

template <class T>
void call_cublas(GpuWorker& on, Part part, T alpha, Block<T> a, Block<T> b, T beta, Block<T> c) {
  auto* factors = on.scratch<Factors<T>>(1);
  launch(on, choose_factors<T>, {1, 1}, on.statuses.guard, alpha, beta, factors);
  for_each_product(
      part, a, b, c, [&](bool triangle, bool first, const Block<T>& x, const Block<T>& y, const Block<T>& z) {
        gemm_piece(on.cublas(), triangle, &factors->alpha, x, y, first ? &factors->beta : &factors->one, z);
      });
}

template void call_cublas(GpuWorker&, Part, double, Block<double>, Block<double>, double, Block<double>);

}  // namespace tilery::codelets::cuda
