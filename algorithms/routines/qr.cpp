// QR and least squares.
#include "algorithms/qr.hpp"

#include "algorithms/routines/routine.hpp"

namespace tilery {

using namespace algorithms;  // NOLINT(google-build-using-namespace)

namespace {

template <Scalar T>
void check_reflectors(const Arguments& arguments, const Matrix<T>& a, const Matrix<T>& tau) {
  if (tau.cols() != 1 || tau.rows() > std::min(a.rows(), a.cols())) {
    arguments.refuse({"tau", tau}, "one column of at most min(rows, columns) of a");
  }
}

}  // namespace

template <Scalar T>
Result geqrf(const Matrix<T>& a, const Matrix<T>& tau) {
  const Index steps = std::min(a.rows(), a.cols());
  const Arguments arguments("geqrf");
  arguments.output({"a", a});
  arguments.output({"tau", tau}, steps, 1, one_a_step);
  arguments.disjoint({{"a", a}, {"tau", tau}});
  Graph graph("geqrf", {Kind::qr, steps, 2 * elimination_flops<T>(a.rows(), a.cols()), a.cols()},
              {in_out(a), out(tau)});
  qr(graph, graph.tiles(a), Reflectors(graph, graph.tiles(a), graph.tiles(tau)), false);
  return graph.finish();
}

template <Scalar T>
Result unmqr(Side side, Op op, const Matrix<T>& a, const Matrix<T>& tau, const Matrix<T>& c) {
  const bool left = side == Side::left;
  const Arguments arguments("unmqr");
  arguments.input({"a", a}, left ? c.rows() : c.cols(), a.cols(),
                  left ? "as many rows as c" : "as many rows as c has columns");
  check_reflectors(arguments, a, tau);
  arguments.output({"c", c});
  const Apart vectors(a, c), factors(tau, c);
  Graph graph("unmqr", {Kind::qr, tau.rows(), 4 * flops<T>(c.rows(), c.cols(), tau.rows())},
              {in(*vectors), in(*factors), in_out(c)});
  const Reflectors q(graph, graph.tiles(*vectors), graph.tiles(*factors));
  q.prepare(graph);
  // C Q is the adjoint of Q^H C^H, and Q^T C the conjugate of Q^H conj(C).
  const auto operand = left ? graph.tiles(c) : adjoint(graph.tiles(c));
  apply_q(graph, left == (op == Op::none) ? Op::none : Op::adjoint, q, op == Op::transpose ? conj(operand) : operand);
  return graph.finish();
}

template <Scalar T>
Result ungqr(const Matrix<T>& a, const Matrix<T>& tau) {
  const Arguments arguments("ungqr");
  arguments.output({"a", a});
  if (a.cols() > a.rows()) arguments.refuse({"a", a}, "at least as tall as it is wide");
  check_reflectors(arguments, a, tau);
  const Apart factors(tau, a);
  Graph graph("ungqr", {Kind::qr, a.cols(), 2 * elimination_flops<T>(a.rows(), a.cols())}, {in_out(a), in(*factors)});
  form_q(graph, graph.tiles(a), Reflectors(graph, graph.tiles(a), graph.tiles(*factors)));
  return graph.finish();
}

template <Scalar T>
Result gels(Op op, const Matrix<T>& a, const Matrix<T>& b) {
  const auto [n, m] = std::minmax({a.rows(), a.cols()});
  const Arguments arguments("gels");
  arguments.output({"a", a});
  arguments.output({"b", b}, m, b.cols(), "max(rows, columns) of a tall");
  arguments.disjoint({{"a", a}, {"b", b}});
  if (b.cols() == 0) return {};
  Graph graph("gels",
              {Kind::qr, n, 2 * elimination_flops<T>(m, n) + 4 * flops<T>(m, n, b.cols()), std::max(n, b.cols())},
              {in_out(a), in_out(b)});
  // LAPACK stores the LQ of A as the QR of its transpose. op(A) is then that matrix or its adjoint, perhaps conjugated.
  const bool tall = a.rows() >= a.cols();
  const auto matrix = tall ? graph.tiles(a) : transpose(graph.tiles(a));
  const auto sides = tall == (op == Op::transpose) ? conj(graph.tiles(b)) : graph.tiles(b);
  const bool overdetermined = tall == (op == Op::none);
  const double scale_of_b = scale_into_range(graph, sides.leading(overdetermined ? m : n, b.cols()));
  const Reflectors q(graph, matrix, graph.workspace<Number<T>>(n, 1));
  ScalingByBands scaling(graph, matrix);
  qr(graph, matrix, q, true, [&](Range band) { scaling.admit(graph, band); });
  least_squares(graph, overdetermined ? Op::none : Op::adjoint, matrix, q, sides, {scaling.factor(), scale_of_b});
  return graph.finish();
}

#define INSTANTIATE(T)      \
  TILERY_ROUTINE(geqrf, T); \
  TILERY_ROUTINE(unmqr, T); \
  TILERY_ROUTINE(ungqr, T); \
  TILERY_ROUTINE(gels, T);
TILERY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery
