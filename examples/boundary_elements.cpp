// As a boundary-element code works: a complex row-major matrix is factored once, and solved with many times. Here it is
// the Fourier matrix F, whose inverse is conj(F) / n.
#include <tilery/tilery.hpp>

#include <cstdio>
#include <numbers>
#include <vector>

using tilery::Index, tilery::Op;
using Complex = std::complex<double>;
using Matrix = tilery::Matrix<Complex>;

int main() try {
  const Index n = 512;
  std::vector<Complex> rows(n * n);
  for (Index j = 0; j < n; ++j) {
    for (Index k = 0; k < n; ++k)
      rows[j * n + k] = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(j * k % n) / n);
  }
  const Matrix f = Matrix::borrow(rows.data(), n, n, n).transposed();

  const tilery::LU<Complex> lu(f);
  std::printf("1 / rcond %.3f\n", 1 / lu.rcond());

  const Matrix identity(n, n);
  shift_diagonal(1, identity);
  for (const auto& [name, op] : {std::pair{"N", Op::none}, {"T", Op::transpose}, {"C", Op::adjoint}}) {
    const Matrix x = lu.solve(identity, op);
    add(op == Op::adjoint ? Op::none : Op::adjoint, -1.0 / n, f, 1, x);  // F is symmetric
    std::printf("%s: error %.12f\n", name, norm(tilery::Norm::max, x));
  }
} catch (const tilery::Error& error) {
  std::puts(error.what());
  return 1;
}
