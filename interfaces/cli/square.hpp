// The library's part in solving a square system, on ordinary and distributed matrices alike.
#pragma once

#include "interfaces/cli/report.hpp"

namespace tilery::cli {

/// By Cholesky or by LU. Fills in the report; its determinant is that of this A.
template <class T>
void solve_square(Report& report, bool cholesky, const Matrix<T>& a, const Matrix<T>& b) {
  const double size = norm(Norm::one, a);
  const Pivots pivots(a.rows(), 1);
  report.run(cholesky ? "cholesky" : "lu", [&] {
    Result result = cholesky ? posv(Uplo::lower, a, b) : gesv(a, pivots, b);
    static_cast<void>(result.info());
    b.wait();
    return result;
  });
  if (report.info == 0) {
    report.rcond = cholesky ? pocon(Uplo::lower, a, size) : gecon(Norm::one, a, size);
    report.set_determinant(cholesky ? logdet(a) : logdet(a, pivots));
  } else if (!cholesky) {
    report.set_determinant<T>({0, -std::numeric_limits<double>::infinity()});
  }
}

}  // namespace tilery::cli
