#include "interfaces/cli/factor.hpp"

namespace tilery::cli {

template <class T>
Factors<T> factor(const Dense<T>& a, const std::string& method, Report& report) {
  const bool square = a.rows() == a.cols();
  const Index steps = std::min(a.rows(), a.cols());
  report = {.rows = a.rows(), .cols = a.cols(), .complex = std::is_same_v<T, Complex>};
  if (method == "cholesky" && !(square && is_hermitian(a)))
    throw BadInput("for Cholesky the matrix must be symmetric or Hermitian");
  Factors<T> factors{{a.rows(), a.cols(), a}};
  const Matrix<T>& matrix = factors.matrix.matrix();
  const auto run = [&](const char* name, auto call) {
    report.run(name, call);
    matrix.wait();
    return report.info == 0;
  };

  if (method == "cholesky" || (method.empty() && square && may_be_positive_definite(a))) {
    if (run("cholesky", [&] { return potrf(Uplo::lower, matrix); })) report.set_determinant(logdet(matrix));
    const bool final = report.info == 0 || !method.empty();
    a.for_each([&](Index i, Index j) { factors.matrix(i, j) = !final ? a(i, j) : i >= j ? factors.matrix(i, j) : 0; });
    if (final) return factors;
  }
  if (method == "qr" || (method.empty() && !square)) {
    const Matrix<T>& tau = factors.tau.emplace(steps, 1).matrix();
    factors.tau->is_vector = true;
    run("qr", [&] { return geqrf(matrix, tau); });
    tau.wait();
  } else {
    const Pivots& pivots = factors.pivots.emplace(steps, 1).matrix();
    factors.pivots->is_vector = true;
    if (run("lu", [&] { return getrf(matrix, pivots); }) && square) report.set_determinant(logdet(matrix, pivots));
    pivots.wait();
  }
  return factors;
}

template decltype(factor<double>) factor<double>;
template decltype(factor<Complex>) factor<Complex>;

}  // namespace tilery::cli
