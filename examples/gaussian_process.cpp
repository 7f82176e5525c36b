// The likelihood of a Gaussian process, for many values of its parameter: K = rho^|i - j|, and y = ones.
#include <tilery/tilery.hpp>

#include <cmath>
#include <cstdio>

using tilery::Index;
using Matrix = tilery::Matrix<double>;

// Rounding can make K indefinite. Its diagonal is then raised until it can be factored.
tilery::Cholesky<double> factor_with_jitter(const Matrix& k) {
  for (double jitter = 1e-12;; jitter *= 10) {
    tilery::Cholesky<double> factor(k);
    if (factor.info() == 0 || jitter > 1) return factor;
    shift_diagonal(jitter, k);
  }
}

int main() try {
  const Index n = 1000;
  const Matrix k(n, n);
  const Matrix y(n, 1);
  fill(y, [](Index, Index) { return 1.0; });

  for (const double rho : {0.25, 0.5, 0.75, 1.0}) {  // at 1, K is singular
    fill(k, [rho](Index i, Index j) { return std::pow(rho, std::abs(i - j)); });
    const auto factor = factor_with_jitter(k);
    std::printf("rho %.2f: logdet %.9f, y'K^-1 y %.9f\n", rho, factor.logdet().log_abs, dot(y, factor.solve(y)));
  }
} catch (const tilery::Error& error) {
  std::puts(error.what());
  return 1;
}
