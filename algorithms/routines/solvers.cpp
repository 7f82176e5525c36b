// Cholesky and LU, and their solves.
#include "algorithms/cholesky.hpp"
#include "algorithms/lu.hpp"
#include "algorithms/routines/routine.hpp"

namespace tilery {

using namespace algorithms;  // NOLINT(google-build-using-namespace)

template <Scalar T>
Result trtrs(Uplo uplo, Op op, Diag diag, const Matrix<T>& a, const Matrix<T>& b) {
  const Arguments arguments("trtrs", uplo, op, diag, a, b);
  const Index n = arguments.square_input({"a", a});
  arguments.output({"b", b}, n, b.cols(), as_tall_as_a);
  const Apart matrix(a, b);
  const runtime::Problem problem{Kind::solve, n, flops<T>(n, n, b.cols())};
  // A call whose outputs are all empty does nothing, but LAPACK checks the diagonal even then.
  Graph graph =
      b.cols() == 0 ? Graph("trtrs", problem, {in(*matrix)}) : Graph("trtrs", problem, {in(*matrix), in_out(b)});
  stop_if_singular(graph, diag, graph.tiles(*matrix));
  if (b.cols() == 0) return graph.finish();
  triangular_solve(graph, apply(op, Triangle{uplo, diag}), {1}, apply(op, graph.tiles(*matrix)), graph.tiles(b));
  return graph.finish();
}

template <Scalar T>
Result potrf(Uplo uplo, const Matrix<T>& a) {
  const Index n = Arguments("potrf", uplo, a).square_output({"a", a});
  Graph graph("potrf", {Kind::cholesky, n, flops<T>(n, n, n) / 3}, {in_out(a)});
  cholesky(graph, as_lower(uplo, graph.tiles(a)));
  return graph.finish();
}

template <Scalar T>
Result potrs(Uplo uplo, const Matrix<T>& a, const Matrix<T>& b) {
  const Arguments arguments("potrs", uplo, a, b);
  const Index n = arguments.square_input({"a", a});
  arguments.output({"b", b}, n, b.cols(), as_tall_as_a);
  const Apart factor(a, b);
  Graph graph("potrs", {Kind::solve, n, 2 * flops<T>(n, n, b.cols())}, {in(*factor), in_out(b)});
  cholesky_solve(graph, as_lower(uplo, graph.tiles(*factor)), graph.tiles(b));
  return graph.finish();
}

template <Scalar T>
Result posv(Uplo uplo, const Matrix<T>& a, const Matrix<T>& b) {
  const Arguments arguments("posv", uplo, a, b);
  const Index n = arguments.square_output({"a", a});
  arguments.output({"b", b}, n, b.cols(), as_tall_as_a);
  arguments.disjoint({{"a", a}, {"b", b}});
  Graph graph("posv", {Kind::cholesky, n, flops<T>(n, n, n + 6 * b.cols()) / 3}, {in_out(a), in_out(b)});
  const auto lower = as_lower(uplo, graph.tiles(a));
  cholesky(graph, lower);
  cholesky_solve(graph, lower, graph.tiles(b));
  return graph.finish();
}

template <Scalar T>
Result getrf(const Matrix<T>& a, const Pivots& pivots) {
  const Index steps = std::min(a.rows(), a.cols());
  const Arguments arguments("getrf", a, pivots);
  arguments.output({"a", a});
  arguments.output({"pivots", pivots}, steps, 1, one_a_step);
  arguments.disjoint({{"a", a}, {"pivots", pivots}});
  Graph graph("getrf", {Kind::lu, steps, elimination_flops<T>(a.rows(), a.cols()), a.cols()}, {in_out(a), out(pivots)});
  lu(graph, graph.tiles(a), graph.tiles(pivots));
  return graph.finish();
}

template <Scalar T>
Result getrs(Op op, const Matrix<T>& a, const Pivots& pivots, const Matrix<T>& b) {
  const Arguments arguments("getrs", op, a, pivots, b);
  const Index n = arguments.square_input({"a", a});
  arguments.input({"pivots", pivots}, n, 1, one_a_step);
  arguments.output({"b", b}, n, b.cols(), as_tall_as_a);
  const Apart factors(a, b);
  const Apart rows(pivots, b);
  Graph graph("getrs", {Kind::solve, n, 2 * flops<T>(n, n, b.cols())}, {in(*factors), in(*rows), in_out(b)});
  stop_if_out_of_range(graph, graph.tiles(*rows));
  lu_solve(graph, op, graph.tiles(*factors), graph.tiles(*rows), graph.tiles(b));
  return graph.finish();
}

template <Scalar T>
Result gesv(const Matrix<T>& a, const Pivots& pivots, const Matrix<T>& b) {
  const Arguments arguments("gesv", a, pivots, b);
  const Index n = arguments.square_output({"a", a});
  arguments.output({"pivots", pivots}, n, 1, one_a_step);
  arguments.output({"b", b}, n, b.cols(), as_tall_as_a);
  arguments.disjoint({{"a", a}, {"pivots", pivots}, {"b", b}});
  Graph graph("gesv", {Kind::lu, n, 2 * flops<T>(n, n, n + 3 * b.cols()) / 3}, {in_out(a), out(pivots), in_out(b)});
  lu(graph, graph.tiles(a), graph.tiles(pivots));
  graph.stop_on_failure();
  lu_solve(graph, Op::none, graph.tiles(a), graph.tiles(pivots), graph.tiles(b));
  return graph.finish();
}

#define INSTANTIATE(T)      \
  TILERY_ROUTINE(trtrs, T); \
  TILERY_ROUTINE(potrf, T); \
  TILERY_ROUTINE(potrs, T); \
  TILERY_ROUTINE(posv, T);  \
  TILERY_ROUTINE(getrf, T); \
  TILERY_ROUTINE(getrs, T); \
  TILERY_ROUTINE(gesv, T);
TILERY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery
