// Least squares: a fit to a million points, a problem with more unknowns than equations, and one that has no answer.
#include <tilery/tilery.hpp>

#include <cmath>
#include <cstdio>
#include <functional>

using tilery::Index;
using Matrix = tilery::Matrix<double>;
using Element = std::function<double(Index, Index)>;

void solve(const char* name, Index rows, Index cols, const Element& a_element, const Element& b_element) {
  const Matrix a(rows, cols);
  const Matrix b(rows, 1);
  fill(a, a_element);
  fill(b, b_element);
  const tilery::QR<double> qr(a);
  std::printf("%s:", name);
  if (qr.rcond() < static_cast<double>(std::max(rows, cols)) * 0x1p-52) {
    std::puts(" the matrix is rank-deficient");
    return;
  }
  const Matrix x = qr.solve(b);
  for (Index i = 0; i < cols; ++i) std::printf(" %.6f", x(i, 0));
  std::puts("");
}

int main() try {
  const auto t = [](Index i) { return static_cast<double>(i) / 1e6; };
  const auto power = [=](Index i, Index j) { return std::pow(t(i), j); };
  const auto parabola = [=](Index i, Index) { return 1 + 2 * t(i) + 3 * t(i) * t(i); };
  solve("parabola", 1'000'000, 3, power, parabola);
  solve(
      "x + 2y + 2z = 9", 1, 3, [](Index, Index j) { return j == 0 ? 1 : 2; }, [](Index, Index) { return 9; });
  solve(
      "repeated column", 1'000'000, 3, [=](Index i, Index j) { return power(i, j % 2); }, parabola);
} catch (const tilery::Error& error) {
  std::puts(error.what());
  return 1;
}
