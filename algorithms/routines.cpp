// The C++ API. Each routine checks its arguments, names its operands, and runs an algorithm on the right views.
#include "tilery/routines.hpp"

#include <cmath>

#include "algorithms/arguments.hpp"
#include "algorithms/cholesky.hpp"
#include "algorithms/lu.hpp"
#include "algorithms/triangular_inverse.hpp"

namespace tilery {
namespace {

using namespace algorithms;  // NOLINT(google-build-using-namespace)
using runtime::Access;
using runtime::Kind;

template <class T>
runtime::Operand in(const Matrix<T>& matrix) {
  return {&matrix.view(), Access::read};
}
template <class T>
runtime::Operand in_out(const Matrix<T>& matrix) {
  return {&matrix.view(), Access::update};
}
template <class T>
runtime::Operand out(const Matrix<T>& matrix) {
  return {&matrix.view(), Access::overwrite};
}

// The input itself or, if the output overlaps it, a snapshot.
template <Scalar T>
Matrix<T> apart(const Matrix<T>& input, const Matrix<T>& output) {
  if (!runtime::overlap(input.view().region, output.view().region)) return input;
  Matrix<T> snapshot(input.rows(), input.cols());
  copy(input, snapshot);
  return snapshot;
}

template <Scalar T>
Tiles<T> as_lower(Uplo uplo, Tiles<T> a) {
  return uplo == Uplo::lower ? a : transpose(a);
}

template <class T>
Index rows_of(Op op, const Matrix<T>& a) {
  return op == Op::none ? a.rows() : a.cols();
}
template <class T>
Index cols_of(Op op, const Matrix<T>& a) {
  return op == Op::none ? a.cols() : a.rows();
}

double volume(Index m, Index n, Index k) {
  return static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
}

constexpr const char* square = "square";
constexpr const char* as_tall_as_a = "as many rows as a";
constexpr const char* one_pivot_a_step = "one column of min(rows, columns) of a";

}  // namespace

template <Scalar T>
Result copy(const Matrix<T>& a, const Matrix<T>& b) {
  Arguments("copy").output("b", b.view(), a.rows(), a.cols(), "the size of a");
  const auto source = apart(a, b);
  Graph graph("copy", {Kind::copy, std::max(a.rows(), a.cols()), 0}, {in(source), out(b)});
  codelets::copy(graph, graph.tiles(source), graph.tiles(b));
  return graph.finish();
}

template <Scalar T>
Result gemm(Op op_a, Op op_b, std::type_identity_t<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
            std::type_identity_t<T> beta, const Matrix<T>& c) {
  const Index m = rows_of(op_a, a);
  const Index n = cols_of(op_b, b);
  const Index k = cols_of(op_a, a);
  const Arguments arguments("gemm");
  arguments.input("op(b)", (op_b == Op::none ? b : b.transposed()).view(), k, n, "as many rows as op(a) has columns");
  arguments.output("c", c.view(), m, n, "the size of op(a) op(b)");
  const auto left = apart(a, c);
  const auto right = apart(b, c);
  Graph graph("gemm", {Kind::product, std::max({m, n, k}), 2 * volume(m, n, k)},
              {in(left), in(right), beta == T{0} ? out(c) : in_out(c)});
  codelets::gemm(graph, alpha, apply(op_a, graph.tiles(left)), apply(op_b, graph.tiles(right)), beta, graph.tiles(c));
  return graph.finish();
}

template <Scalar T>
Result syrk(Uplo uplo, Op op, std::type_identity_t<T> alpha, const Matrix<T>& a, std::type_identity_t<T> beta,
            const Matrix<T>& c) {
  const Index n = rows_of(op, a);
  const Index k = cols_of(op, a);
  Arguments("syrk").output("c", c.view(), n, n, "square, with as many rows as op(a)");
  const auto factor = apart(a, c);
  Graph graph("syrk", {Kind::product, std::max(n, k), volume(n, n, k)},
              {in(factor), beta == T{0} ? out(c) : in_out(c)});
  codelets::syrk(graph, alpha, apply(op, graph.tiles(factor)), beta, as_lower(uplo, graph.tiles(c)));
  return graph.finish();
}

template <Scalar T>
Result trsm(Side side, Uplo uplo, Op op, Diag diag, std::type_identity_t<T> alpha, const Matrix<T>& a,
            const Matrix<T>& b) {
  const bool left = side == Side::left;
  const Index n = left ? b.rows() : b.cols();
  const Arguments arguments("trsm");
  arguments.input("a", a.view(), n, n, left ? "square, with as many rows as b" : "square, with as many columns as b");
  arguments.output("b", b.view(), b.rows(), b.cols(), "");
  const auto triangular = apart(a, b);
  Graph graph("trsm", {Kind::solve, n, volume(n, b.rows(), b.cols())}, {in(triangular), in_out(b)});
  const Triangle triangle{op == Op::none ? uplo : codelets::opposite(uplo), diag};
  const auto matrix = apply(op, graph.tiles(triangular));
  if (left) {
    triangular_solve(graph, triangle, alpha, matrix, graph.tiles(b));
  } else {
    triangular_solve(graph, transpose(triangle), alpha, transpose(matrix), transpose(graph.tiles(b)));
  }
  return graph.finish();
}

template <Scalar T>
Result trtri(Uplo uplo, Diag diag, const Matrix<T>& a) {
  const Index n = a.rows();
  Arguments("trtri").output("a", a.view(), n, n, square);
  Graph graph("trtri", {Kind::inverse, n, volume(n, n, n) / 3}, {in_out(a)});
  triangular_inverse(graph, diag, as_lower(uplo, graph.tiles(a)));
  return graph.finish();
}

template <Scalar T>
Result potrf(Uplo uplo, const Matrix<T>& a) {
  const Index n = a.rows();
  Arguments("potrf").output("a", a.view(), n, n, square);
  Graph graph("potrf", {Kind::cholesky, n, volume(n, n, n) / 3}, {in_out(a)});
  cholesky(graph, as_lower(uplo, graph.tiles(a)));
  return graph.finish();
}

template <Scalar T>
Result potrs(Uplo uplo, const Matrix<T>& a, const Matrix<T>& b) {
  const Index n = a.rows();
  const Arguments arguments("potrs");
  arguments.input("a", a.view(), n, n, square);
  arguments.output("b", b.view(), n, b.cols(), as_tall_as_a);
  const auto factor = apart(a, b);
  Graph graph("potrs", {Kind::solve, n, 2 * volume(n, n, b.cols())}, {in(factor), in_out(b)});
  cholesky_solve(graph, as_lower(uplo, graph.tiles(factor)), graph.tiles(b));
  return graph.finish();
}

template <Scalar T>
Result posv(Uplo uplo, const Matrix<T>& a, const Matrix<T>& b) {
  const Index n = a.rows();
  const Arguments arguments("posv");
  arguments.output("a", a.view(), n, n, square);
  arguments.output("b", b.view(), n, b.cols(), as_tall_as_a);
  arguments.disjoint("b", b.view(), "a", a.view());
  Graph graph("posv", {Kind::cholesky, n, volume(n, n, n + 6 * b.cols()) / 3}, {in_out(a), in_out(b)});
  const auto lower = as_lower(uplo, graph.tiles(a));
  cholesky(graph, lower);
  cholesky_solve(graph, lower, graph.tiles(b));
  return graph.finish();
}

template <Scalar T>
Result getrf(const Matrix<T>& a, const Pivots& pivots) {
  const Index steps = std::min(a.rows(), a.cols());
  const Arguments arguments("getrf");
  arguments.output("a", a.view(), a.rows(), a.cols(), "");
  arguments.output("pivots", pivots.view(), steps, 1, one_pivot_a_step);
  arguments.disjoint("pivots", pivots.view(), "a", a.view());
  const double flops = volume(a.rows(), a.cols(), steps) - volume(steps, steps, steps) / 3;
  Graph graph("getrf", {Kind::lu, steps, flops}, {in_out(a), out(pivots)});
  lu(graph, graph.tiles(a), graph.tiles(pivots));
  return graph.finish();
}

template <Scalar T>
Result getrs(Op op, const Matrix<T>& a, const Pivots& pivots, const Matrix<T>& b) {
  const Index n = a.rows();
  const Arguments arguments("getrs");
  arguments.input("a", a.view(), n, n, square);
  arguments.input("pivots", pivots.view(), n, 1, one_pivot_a_step);
  arguments.output("b", b.view(), n, b.cols(), as_tall_as_a);
  arguments.disjoint("b", b.view(), "pivots", pivots.view());
  const auto factors = apart(a, b);
  Graph graph("getrs", {Kind::solve, n, 2 * volume(n, n, b.cols())}, {in(factors), in(pivots), in_out(b)});
  codelets::check_pivots(graph, graph.tiles(pivots), n);
  graph.stop_on_failure();
  lu_solve(graph, op, graph.tiles(factors), graph.tiles(pivots), graph.tiles(b));
  return graph.finish();
}

template <Scalar T>
Result gesv(const Matrix<T>& a, const Pivots& pivots, const Matrix<T>& b) {
  const Index n = a.rows();
  const Arguments arguments("gesv");
  arguments.output("a", a.view(), n, n, square);
  arguments.output("pivots", pivots.view(), n, 1, one_pivot_a_step);
  arguments.output("b", b.view(), n, b.cols(), as_tall_as_a);
  arguments.disjoint("pivots", pivots.view(), "a", a.view());
  arguments.disjoint("b", b.view(), "a", a.view());
  arguments.disjoint("b", b.view(), "pivots", pivots.view());
  Graph graph("gesv", {Kind::lu, n, 2 * volume(n, n, n + 3 * b.cols()) / 3}, {in_out(a), out(pivots), in_out(b)});
  lu(graph, graph.tiles(a), graph.tiles(pivots));
  graph.stop_on_failure();
  lu_solve(graph, Op::none, graph.tiles(a), graph.tiles(pivots), graph.tiles(b));
  return graph.finish();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TILERY_INSTANTIATE(T)                                                                  \
  template Result copy(const Matrix<T>&, const Matrix<T>&);                                    \
  template Result gemm<T>(Op, Op, T, const Matrix<T>&, const Matrix<T>&, T, const Matrix<T>&); \
  template Result syrk<T>(Uplo, Op, T, const Matrix<T>&, T, const Matrix<T>&);                 \
  template Result trsm<T>(Side, Uplo, Op, Diag, T, const Matrix<T>&, const Matrix<T>&);        \
  template Result trtri(Uplo, Diag, const Matrix<T>&);                                         \
  template Result potrf(Uplo, const Matrix<T>&);                                               \
  template Result potrs(Uplo, const Matrix<T>&, const Matrix<T>&);                             \
  template Result posv(Uplo, const Matrix<T>&, const Matrix<T>&);                              \
  template Result getrf(const Matrix<T>&, const Pivots&);                                      \
  template Result getrs(Op, const Matrix<T>&, const Pivots&, const Matrix<T>&);                \
  template Result gesv(const Matrix<T>&, const Pivots&, const Matrix<T>&);
// NOLINTEND(bugprone-macro-parentheses)

TILERY_INSTANTIATE(double)

}  // namespace tilery
