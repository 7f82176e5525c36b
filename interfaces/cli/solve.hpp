// Solving A X = B by the method that suits A.
#pragma once

#include <optional>
#include <string>

#include "interfaces/cli/dense.hpp"

namespace tilery::cli {

struct Report {
  std::string method;
  Index rows = 0, cols = 0;
  Index info = 0;
  double rcond = 0;                // of the equilibrated matrix; for QR, of its triangle
  std::optional<double> residual;  // the largest |B - A X| / (|A| |X| + |B|) of a column, in the infinity norm
  std::optional<LogDeterminant<Complex>> determinant;
  double seconds = 0;  // of factoring and solving, with start-up, copies and a failed Cholesky
  Statistics tasks;

  /// To working precision. Rounding leaves a rectangle's dependent columns further from dependent, the longer they are.
  [[nodiscard]] bool singular() const {
    const auto slack = static_cast<double>(rows == cols ? 1 : std::max(rows, cols));
    return info != 0 || !(rcond >= slack * std::numeric_limits<double>::epsilon());
  }
};

/// Uniform in (-1, 1), and always the same. If `positive_definite`, symmetric with a large diagonal.
Dense<double> random_matrix(Index n, bool positive_definite);

/// A times a column of ones.
template <class T>
Dense<T> row_sums(const Dense<T>& a) {
  Dense<T> sums(a.rows(), 1);
  a.for_each([&](Index row, Index col) { sums(row, 0) += a(row, col); });
  return sums;
}

/// QR for a rectangle. Cholesky for a Hermitian matrix with a positive diagonal; LU if that fails, and for any other.
template <class T>
Report solve(const Dense<T>& a, const Dense<T>& b, const Dense<T>& x);

}  // namespace tilery::cli
