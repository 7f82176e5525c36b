#include "interfaces/cli/solve.hpp"

#include <cmath>
#include <limits>

#include "interfaces/cli/cluster.hpp"
#include "interfaces/cli/equilibration.hpp"

namespace tilery::cli {
namespace {

// Infinite if the column has a NaN.
template <class T>
double largest(const Dense<T>& a, Index col) {
  double result = 0;
  for (Index row = 0; row < a.rows(); ++row) {
    const double size = std::abs(a(row, col));
    result = std::isnan(size) ? std::numeric_limits<double>::infinity() : std::max(result, size);
  }
  return result;
}

template <class T>
double backward_error(const Dense<T>& a, const Dense<T>& x, const Dense<T>& b) {
  const Dense<T> difference(b.rows(), b.cols(), b);
  gemm(Op::none, Op::none, -1, a.matrix(), x.matrix(), 1, difference.matrix());
  difference.matrix().wait();
  const double norm_of_a = norm(Norm::infinity, a.matrix());
  double worst = 0;
  for (Index col = 0; col < b.cols(); ++col) {
    const double error = largest(difference, col);
    if (std::isinf(error)) return error;
    if (error > 0) worst = std::max(worst, error / (norm_of_a * largest(x, col) + largest(b, col)));
  }
  return worst;
}

// One method on the equilibrated system. It fills in the report, and X if it succeeds.
template <class T>
class Attempt {
 public:
  Attempt(Report& report, const Dense<T>& a, const Dense<T>& b, Equilibration scales)
      : report_(report),
        scales_(std::move(scales)),
        a_(a.rows(), a.cols(),
           [&](Index i, Index j) { return scales_.apply(scales_.rows[i] * scales_.cols[j], a(i, j)); }),
        b_(std::max(a.rows(), a.cols()), b.cols(),
           [&](Index i, Index j) { return i < b.rows() ? scales_.apply(scales_.rows[i], b(i, j)) : T{}; }) {}

  bool square(bool cholesky, const Dense<T>& x) {
    solve_on_all_ranks(report_, cholesky, a_.matrix(), b_.matrix());
    if (report_.determinant) report_.determinant->log_abs -= scales_.log_of_product();
    return unscale(x);
  }

  void qr(const Dense<T>& x) {
    report_.run("qr", [&] { return gels(Op::none, a_.matrix(), b_.matrix()); });
    if (!unscale(x)) return;
    const Index order = std::min(a_.rows(), a_.cols());
    report_.rcond = trcon(Norm::one, a_.rows() > a_.cols() ? Uplo::upper : Uplo::lower, Diag::non_unit,
                          a_.matrix().block(0, 0, order, order));
  }

 private:
  [[nodiscard]] bool unscale(const Dense<T>& x) const {
    b_.matrix().wait();
    x.for_each([&](Index i, Index j) { x(i, j) = scales_.apply(scales_.cols[i], b_(i, j)); });
    return report_.info == 0;
  }

  Report& report_;
  Equilibration scales_;
  Dense<T> a_, b_;
};

}  // namespace

Dense<double> random_matrix(Index n, bool positive_definite) {
  Dense<double> a(n, n);
  fill_random(a.matrix(), n);
  a.matrix().wait();
  for (Index col = 0; positive_definite && col < n; ++col) {
    for (Index row = 0; row < col; ++row) a(row, col) = a(col, row);
    a(col, col) += 2 + 2 * std::sqrt(n);
  }
  return a;
}

template <class T>
Report solve(const Dense<T>& a, const Dense<T>& b, const Dense<T>& x) {
  Report report{.rows = a.rows(), .cols = a.cols(), .complex = std::is_same_v<T, Complex>, .rcond = 0};
  if (a.rows() != a.cols()) {
    // Scaling the longer side would change which solution is the best.
    Attempt(report, a, b, Equilibration::general(a, a.rows() < a.cols(), a.rows() > a.cols())).qr(x);
  } else if (!may_be_positive_definite(a) || !Attempt(report, a, b, Equilibration::hermitian(a)).square(true, x)) {
    Attempt(report, a, b, Equilibration::general(a, true, true)).square(false, x);
  }
  if (report.info == 0) report.residual = backward_error(a, x, b);
  return report;
}

template decltype(solve<double>) solve<double>;
template decltype(solve<Complex>) solve<Complex>;

}  // namespace tilery::cli
