// Solving A X = B by the method that suits A.
#pragma once

#include <string>

#include "interfaces/cli/dense.hpp"

namespace tilery::cli {

struct Solution {
  Dense x;
  std::string method;
  Index info = 0;
  double residual = 0;  // the largest |B - A X| / (|A| |X| + |B|) of a column, in the infinity norm
  double logabsdet = 0;
  int sign = 1;        // of the determinant
  double seconds = 0;  // of factoring and solving, with start-up, copies and a failed Cholesky
  Statistics tasks;
};

/// Uniform in (-0.5, 0.5), and always the same. If `positive_definite`, symmetric with a large diagonal.
Dense random_matrix(Index n, bool positive_definite);

/// A times a column of ones.
Dense row_sums(const Dense& a);

/// Cholesky for a symmetric matrix with a positive diagonal; LU if that fails, and for any other.
Solution solve(const Dense& a, const Dense& b);

}  // namespace tilery::cli
