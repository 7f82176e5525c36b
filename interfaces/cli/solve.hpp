// Solving A X = B by the method that suits A.
#pragma once

#include "interfaces/cli/report.hpp"

namespace tilery::cli {

/// Uniform in (-1, 1), and always the same. If `positive_definite`, symmetric with a large diagonal.
Dense<double> random_matrix(Index n, bool positive_definite);

/// A times a column of ones.
template <class T>
Dense<T> row_sums(const Dense<T>& a) {
  Dense<T> sums(a.rows(), 1);
  sums.is_vector = true;
  a.for_each([&](Index row, Index col) { sums(row, 0) += a(row, col); });
  return sums;
}

/// QR for a rectangle. Cholesky for a Hermitian matrix with a positive diagonal; LU if that fails, and for any other.
template <class T>
Report solve(const Dense<T>& a, const Dense<T>& b, const Dense<T>& x);

}  // namespace tilery::cli
