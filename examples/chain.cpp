// Three asynchronous calls that run as one graph: y' K^-1 y, for K = 0.5^|i - j| and y = ones.
#include <tilery/tilery.hpp>

#include <cmath>
#include <cstdio>
#include <vector>

int main() try {
  using tilery::Diag, tilery::Index, tilery::Matrix, tilery::Op, tilery::Side, tilery::Uplo;
  const Index n = 1000;

  const Matrix<double> k(n, n);  // owned: it stays on the GPU between calls
  std::vector<double> ones(n, 1.0);
  const auto y = Matrix<double>::borrow(ones.data(), n, 1, n);
  const Matrix<double> result(1, 1);
  fill(k, [](Index i, Index j) { return std::pow(0.5, std::abs(i - j)); });  // waits for your function

  potrf(Uplo::lower, k);
  trsm(Side::left, Uplo::lower, Op::none, Diag::non_unit, 1, k, y);
  gemm(Op::transpose, Op::none, 1, y, y, 0, result).wait();  // throws if any of these three failed

  std::printf("y'K^-1 y = %f\n", result(0, 0));
} catch (const tilery::Error& error) {
  std::puts(error.what());
  return 1;
}
