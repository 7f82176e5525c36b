// Scales rows and columns by powers of two, which is exact, so that a matrix's condition no longer depends on its
// units.
#pragma once

#include <cmath>
#include <vector>

#include "interfaces/cli/dense.hpp"

namespace tilery::cli {

struct Equilibration {
  /// Its range holds the product of any two scales and an element.
  using Scale = long double;

  std::vector<Scale> rows, cols;

  /// Brings the largest element of each row near 1, and then that of each column, if they may be scaled.
  template <class T>
  static Equilibration general(const Dense<T>& a, bool of_rows, bool of_cols) {
    const auto size = [&](Index row, Index col) -> Scale {
      return std::max(std::abs(std::real(a(row, col))), std::abs(std::imag(a(row, col))));
    };
    Equilibration scales{std::vector<Scale>(a.rows()), std::vector<Scale>(a.cols())};
    if (of_rows) a.for_each([&](Index i, Index j) { scales.rows[i] = std::max(scales.rows[i], size(i, j)); });
    for (Scale& scale : scales.rows) scale = reciprocal(scale);
    if (of_cols)
      a.for_each([&](Index i, Index j) { scales.cols[j] = std::max(scales.cols[j], scales.rows[i] * size(i, j)); });
    for (Scale& scale : scales.cols) scale = reciprocal(scale);
    return scales;
  }

  /// Brings a positive diagonal near 1, and keeps the matrix Hermitian.
  template <class T>
  static Equilibration hermitian(const Dense<T>& a) {
    std::vector<Scale> scales(a.rows());
    for (Index i = 0; i < a.rows(); ++i) scales[i] = reciprocal(std::sqrt(std::real(a(i, i))));
    return {scales, scales};
  }

  /// Of what the scales multiply the determinant by.
  [[nodiscard]] double log_of_product() const {
    Index exponent = 0;
    for (const auto* scales : {&rows, &cols}) {
      for (const Scale scale : *scales) exponent += std::ilogb(scale);
    }
    return static_cast<double>(exponent) * std::log(2.0);
  }

  static double apply(Scale scale, double x) { return static_cast<double>(scale * x); }
  static Complex apply(Scale scale, Complex x) { return {apply(scale, x.real()), apply(scale, x.imag())}; }

 private:
  static Scale reciprocal(Scale size) { return size == 0 ? 1 : std::ldexp(Scale{1}, -std::ilogb(size)); }
};

}  // namespace tilery::cli
