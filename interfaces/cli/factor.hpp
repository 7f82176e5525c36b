// Factoring a matrix for `tilery factor`.
#pragma once

#include <optional>

#include "interfaces/cli/report.hpp"

namespace tilery::cli {

/// As LAPACK stores them, except that a Cholesky factor has zeros above its diagonal.
template <class T>
struct Factors {
  Dense<T> matrix;
  std::optional<Dense<Index>> pivots;
  std::optional<Dense<T>> tau;
};

/// The method is cholesky, lu or qr, or empty for the one that `solve` would take.
template <class T>
Factors<T> factor(const Dense<T>& a, const std::string& method, Report& report);

}  // namespace tilery::cli
