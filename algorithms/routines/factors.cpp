// The factor objects.
#include "algorithms/condition.hpp"
#include "algorithms/qr.hpp"
#include "algorithms/routines/routine.hpp"

namespace tilery {

using namespace algorithms;  // NOLINT(google-build-using-namespace)

namespace {

// A copy of op(A), made where it is going to be factored.
template <Scalar T>
Matrix<T> staged(const char* routine, Kind kind, Op op, const Matrix<T>& a) {
  if (kind != Kind::qr) Arguments(routine).square_input({"a", a});
  Matrix<T> result(rows_of(op, a), cols_of(op, a));
  const double weight = kind == Kind::cholesky ? 0.5 : kind == Kind::qr ? 2 : 1;
  Graph graph(routine, {kind, result.cols(), weight * elimination_flops<T>(a.rows(), a.cols())}, {in(a), out(result)});
  codelets::blend(graph, copying<Number<T>>(), apply(op, graph.tiles(a)), graph.tiles(result));
  graph.finish();
  return result;
}

// Gives the factor by which it has multiplied A.
template <Scalar T>
double bring_into_range(const Matrix<T>& a) {
  Graph graph("QR", elementwise(a), {in_out(a)});
  const double factor = scale_into_range(graph, graph.tiles(a));
  rescale(graph, factor, graph.tiles(a));
  graph.finish();
  return factor;
}

}  // namespace

template <Scalar T>
Cholesky<T>::Cholesky(const Matrix<T>& a, Uplo uplo)
    : uplo_(uplo),
      factor_(staged("Cholesky", Kind::cholesky, Op::none, a)),
      norm_(norm(Norm::one, uplo, factor_)),
      factored_(potrf(uplo, factor_)) {}

template <Scalar T>
Matrix<T> Cholesky<T>::solve(const Matrix<T>& b) const {
  Matrix<T> x = clone(b);
  potrs(uplo_, factor_, x);
  return x;
}

template <Scalar T>
Matrix<T> Cholesky<T>::inverse() const {
  const Matrix<T> triangle = clone(factor_);
  Matrix<T> whole(triangle.rows(), triangle.cols());
  potri(uplo_, triangle);
  Graph graph("inverse", elementwise(whole), {in(triangle), out(whole)});
  const auto lower = as_lower(uplo_, graph.tiles(triangle));
  codelets::blend(graph, copying<Number<T>>(), lower, graph.tiles(whole));
  codelets::blend(graph, copying<Number<T>>(above_diagonal), adjoint(lower), graph.tiles(whole));
  graph.finish();
  return whole;
}

template <Scalar T>
LogDeterminant<T> Cholesky<T>::logdet() const {
  return tilery::logdet(factor_);
}

template <Scalar T>
Real<T> Cholesky<T>::rcond() const {
  return pocon(uplo_, factor_, norm_);
}

template <Scalar T>
LU<T>::LU(const Matrix<T>& a)
    : factors_(staged("LU", Kind::lu, Op::none, a)),
      pivots_(a.rows(), 1),
      norm_(norm(Norm::one, factors_)),
      factored_(getrf(factors_, pivots_)) {}

template <Scalar T>
Matrix<T> LU<T>::solve(const Matrix<T>& b, Op op) const {
  Matrix<T> x = clone(b);
  getrs(op, factors_, pivots_, x);
  return x;
}

template <Scalar T>
Matrix<T> LU<T>::inverse() const {
  Matrix<T> result = clone(factors_);
  getri(result, pivots_);
  return result;
}

template <Scalar T>
LogDeterminant<T> LU<T>::logdet() const {
  if (info() != 0) return {0, -std::numeric_limits<Real<T>>::infinity()};
  return tilery::logdet(factors_, pivots_);
}

template <Scalar T>
Real<T> LU<T>::rcond() const {
  return info() != 0 ? 0 : gecon(Norm::one, factors_, norm_);
}

template <Scalar T>
QR<T>::QR(const Matrix<T>& a)
    : wide_(a.rows() < a.cols()),
      factors_(staged("QR", Kind::qr, wide_ ? Op::adjoint : Op::none, a)),
      tau_(factors_.cols(), 1),
      scale_(bring_into_range(factors_)) {
  geqrf(factors_, tau_);
}

template <Scalar T>
Matrix<T> QR<T>::solve(const Matrix<T>& b) const {
  const Index m = factors_.rows();
  const Index n = factors_.cols();
  Arguments("QR::solve").input({"b", b}, wide_ ? n : m, b.cols(), as_tall_as_a);
  Matrix<T> x(wide_ ? m : n, b.cols());
  Graph graph("QR::solve", {Kind::qr, n, 4 * flops<T>(m, n, b.cols())}, {in(factors_), in(tau_), in(b), out(x)});
  const Reflectors q(graph, graph.tiles(factors_), graph.tiles(tau_));
  const auto both = graph.workspace<Number<T>>(m, b.cols());
  const Scales scales{scale_, scale_into_range(graph, graph.tiles(b))};
  q.prepare(graph);
  codelets::blend(graph, copying<Number<T>>(), graph.tiles(b), both.leading(b.rows(), b.cols()));
  least_squares(graph, wide_ ? Op::adjoint : Op::none, graph.tiles(factors_), q, both, scales);
  codelets::blend(graph, copying<Number<T>>(), both.leading(x.rows(), x.cols()), graph.tiles(x));
  graph.finish();
  return x;
}

// R^-1 Q^H, or its adjoint.
template <Scalar T>
Matrix<T> QR<T>::inverse() const {
  const Index m = factors_.rows();
  const Index n = factors_.cols();
  const Matrix<T> q = clone(factors_);
  Matrix<T> result(wide_ ? m : n, wide_ ? n : m);
  ungqr(q, tau_);
  Graph graph("QR::inverse", {Kind::solve, n, flops<T>(m, n, n)}, {in(factors_), in(q), out(result)});
  const auto r = graph.tiles(factors_).leading(n, n);
  const auto x = apply(wide_ ? Op::adjoint : Op::none, graph.tiles(result));
  codelets::blend(graph, copying<Number<T>>(), adjoint(graph.tiles(q)), x);
  stop_if_singular(graph, Diag::non_unit, r);
  triangular_solve(graph, {Uplo::upper, Diag::non_unit}, {1}, r, x);
  rescale(graph, scale_, x);
  graph.finish();
  return result;
}

template <Scalar T>
LogDeterminant<T> QR<T>::logdet() const {
  Arguments("QR::logdet").square_input({"a", wide_ ? factors_.transposed() : factors_});
  Graph graph("QR::logdet", elementwise(factors_), {in(factors_), in(tau_)});
  auto product = diagonal_product(graph, graph.tiles(factors_));
  product.log_abs -= static_cast<double>(factors_.cols()) * std::log(scale_);
  graph.visit_on_host(reads(graph.tiles(tau_)), [&](const auto& column) {
    for (Index i = 0; i < column.rows; ++i) {
      const auto tau = convert<Wide<T>>(column(i, 0));
      if (tau != Wide<T>{0}) product.sign = -product.sign * (tau / conjugate(tau));  // its reflector's determinant
    }
  });
  return to_determinant<T>(graph.finish(product));
}

template <Scalar T>
Real<T> QR<T>::rcond() const {
  const Index n = factors_.cols();
  Graph graph("QR::rcond", estimating<T>(n), {in(factors_)});
  const auto r = graph.tiles(factors_).leading(n, n);
  return static_cast<Real<T>>(graph.finish(reciprocal_condition(graph, Norm::one, {Uplo::upper, Diag::non_unit}, r)));
}

#define INSTANTIATE(T)        \
  template class Cholesky<T>; \
  template class LU<T>;       \
  template class QR<T>;
TILERY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery
