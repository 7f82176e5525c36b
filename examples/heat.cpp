// The heat equation on a square, by alternating directions. One LU serves all steps, and nothing moves between them.
#include <tilery/tilery.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>

using tilery::Index, tilery::Op;
using Matrix = tilery::Matrix<double>;

constexpr Index n = 256;

// The rows of the boundary have `edge` on the diagonal, and nothing else.
Matrix tridiagonal(double beside, double edge) {
  Matrix a(n, n);
  fill(a, [=](Index i, Index j) {
    if (i == 0 || i == n - 1) return i == j ? edge : 0;
    return i == j ? 1 - 2 * beside : std::abs(i - j) == 1 ? beside : 0;
  });
  return a;
}

int main() try {
  const double dx = 2.0 / (n - 1);
  const double a = dx / 4 / (2 * dx * dx);
  const Matrix left = tridiagonal(-a, 1);
  const Matrix right = tridiagonal(a, 0);
  const tilery::Pivots pivots(n, 1);
  getrf(left, pivots);

  Matrix u(n, n);
  Matrix next(n, n);
  const auto wave = [](Index i) { return std::sin(std::numbers::pi * static_cast<double>(i) / (n - 1)); };
  fill(u, [wave](Index i, Index j) { return wave(i) * wave(j); });
  const double first_norm = norm(tilery::Norm::frobenius, u);

  const auto half_step = [&] {
    gemm(Op::none, Op::transpose, 1, right, u, 0, next);
    std::swap(u, next);
    return getrs(Op::none, left, pivots, u);
  };
  half_step().wait();
  const Index moved = tilery::statistics().bytes_moved;
  for (int step = 1; step < 200; ++step) half_step();

  std::printf("scaled by %.12f\n", norm(tilery::Norm::frobenius, u) / first_norm);
  std::printf("%.1f MB moved after the first step\n",
              static_cast<double>(tilery::statistics().bytes_moved - moved) / 1e6);
} catch (const tilery::Error& error) {
  std::puts(error.what());
  return 1;
}
