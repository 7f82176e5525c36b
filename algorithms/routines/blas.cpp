// Level 3 BLAS.
#include "algorithms/products.hpp"
#include "algorithms/routines/routine.hpp"
#include "algorithms/triangular_solve.hpp"

namespace tilery {

using namespace algorithms;  // NOLINT(google-build-using-namespace)

namespace {

template <Scalar T>
Result symmetric(const char* routine, bool hermitian, Side side, Uplo uplo, T alpha, const Matrix<T>& a,
                 const Matrix<T>& b, T beta, const Matrix<T>& c) {
  const Arguments arguments(routine);
  const Index n = arguments.beside(side, {"a", a}, {"b", b});
  arguments.output({"c", c}, b.rows(), b.cols(), "the size of b");
  const Apart left(a, c), right(b, c);
  Graph graph(routine, {Kind::structured, n, 2 * flops<T>(n, b.rows(), b.cols())},
              {in(*left), in(*right), scaled_by(beta, c)});
  const Op flip = side == Side::left ? Op::none : Op::transpose;
  const auto lower = as_lower(uplo, graph.tiles(*left), hermitian);
  symmetric_product(graph, hermitian, to_number(alpha), hermitian && side == Side::right ? conj(lower) : lower,
                    apply(flip, graph.tiles(*right)), to_number(beta), apply(flip, graph.tiles(c)));
  return graph.finish();
}

// Without B, the update of rank k; else that of rank 2k.
template <Scalar T>
Result rank_update(const char* routine, bool hermitian, Uplo uplo, Op op, T alpha, const Matrix<T>& a,
                   const Matrix<T>* b, T beta, const Matrix<T>& c) {
  const Index n = rows_of(op, a);
  const Index k = cols_of(op, a);
  const Arguments arguments(routine);
  if (b != nullptr) arguments.input({"b", *b}, a.rows(), a.cols(), "the size of a");
  arguments.output({"c", c}, n, n, "square, with as many rows as op(a)");
  const Apart first(a, c);
  const Apart second(b != nullptr ? *b : *first, c);
  const runtime::Problem problem{Kind::product, std::max(n, k), flops<T>(n, n, b != nullptr ? 2 * k : k)};
  // C is an update whatever beta is: its other triangle stays, and so must a failure of the call that wrote it.
  Graph graph = b != nullptr ? Graph(routine, problem, {in(*first), in(*second), in_out(c)})
                             : Graph(routine, problem, {in(*first), in_out(c)});
  const Op mirror = hermitian ? Op::adjoint : Op::transpose;
  const auto x = apply(op, graph.tiles(*first)), y = apply(op, graph.tiles(*second));
  const auto lower = lower_part(as_lower(uplo, graph.tiles(c), hermitian));
  codelets::gemm(graph, to_number(alpha), x, apply(mirror, y), to_number(beta), lower);
  if (b != nullptr) codelets::gemm(graph, conj_if(hermitian, to_number(alpha)), y, apply(mirror, x), {1}, lower);
  if (hermitian && (beta != T{1} || (alpha != T{0} && k > 0))) make_diagonal_real(graph, lower);
  return graph.finish();
}

// Runs algorithm(graph, triangle, alpha, a, b) from the left.
template <Scalar T, class Algorithm>
Result triangular(const char* routine, Kind kind, Algorithm algorithm, Side side, Triangle triangle, Op op, T alpha,
                  const Matrix<T>& a, const Matrix<T>& b) {
  const Arguments arguments(routine, side, triangle.uplo, op, triangle.diag, alpha, a, b);
  const Index n = arguments.beside(side, {"a", a}, {"b", b});
  arguments.output({"b", b});
  const Apart matrix(a, b);
  Graph graph(routine, {kind, n, flops<T>(n, b.rows(), b.cols())}, {in(*matrix), scaled_by(alpha, b)});
  const Op flip = side == Side::left ? Op::none : Op::transpose;
  algorithm(graph, apply(flip, apply(op, triangle)), to_number(alpha), apply(flip, apply(op, graph.tiles(*matrix))),
            apply(flip, graph.tiles(b)));
  return graph.finish();
}

}  // namespace

template <Scalar T>
Result gemm(Op op_a, Op op_b, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b, Value<T> beta,
            const Matrix<T>& c) {
  const Index m = rows_of(op_a, a);
  const Index n = cols_of(op_b, b);
  const Index k = cols_of(op_a, a);
  const Arguments arguments("gemm", op_a, op_b, alpha, a, b, beta, c);
  if (rows_of(op_b, b) != k) {
    arguments.input({"op(b)", op_b == Op::none ? b : b.transposed()}, k, n, "as many rows as op(a) has columns");
  }
  arguments.output({"c", c}, m, n, "the size of op(a) op(b)");
  const Apart left(a, c), right(b, c);
  Graph graph("gemm", {Kind::product, std::max({m, n, k}), 2 * flops<T>(m, n, k)},
              {in(*left), in(*right), scaled_by(beta, c)});
  codelets::gemm(graph, to_number(alpha), apply(op_a, graph.tiles(*left)), apply(op_b, graph.tiles(*right)),
                 to_number(beta), graph.tiles(c));
  return graph.finish();
}

template <Scalar T>
Result symm(Side side, Uplo uplo, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b, Value<T> beta,
            const Matrix<T>& c) {
  return symmetric("symm", false, side, uplo, alpha, a, b, beta, c);
}

template <Scalar T>
Result hemm(Side side, Uplo uplo, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b, Value<T> beta,
            const Matrix<T>& c) {
  return symmetric("hemm", true, side, uplo, alpha, a, b, beta, c);
}

template <Scalar T>
Result syrk(Uplo uplo, Op op, Value<T> alpha, const Matrix<T>& a, Value<T> beta, const Matrix<T>& c) {
  return rank_update<T>("syrk", false, uplo, op, alpha, a, nullptr, beta, c);
}

template <Scalar T>
Result herk(Uplo uplo, Op op, Real<T> alpha, const Matrix<T>& a, Real<T> beta, const Matrix<T>& c) {
  return rank_update<T>("herk", true, uplo, op, alpha, a, nullptr, beta, c);
}

template <Scalar T>
Result syr2k(Uplo uplo, Op op, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b, Value<T> beta,
             const Matrix<T>& c) {
  return rank_update<T>("syr2k", false, uplo, op, alpha, a, &b, beta, c);
}

template <Scalar T>
Result her2k(Uplo uplo, Op op, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b, Real<T> beta,
             const Matrix<T>& c) {
  return rank_update<T>("her2k", true, uplo, op, alpha, a, &b, beta, c);
}

template <Scalar T>
Result trmm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b) {
  return triangular("trmm", Kind::structured, triangular_product<Number<T>>, side, {uplo, diag}, op, alpha, a, b);
}

template <Scalar T>
Result trsm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b) {
  return triangular("trsm", Kind::solve, triangular_solve<Number<T>>, side, {uplo, diag}, op, alpha, a, b);
}

#define INSTANTIATE(T)      \
  TILERY_ROUTINE(gemm, T);  \
  TILERY_ROUTINE(symm, T);  \
  TILERY_ROUTINE(hemm, T);  \
  TILERY_ROUTINE(syrk, T);  \
  TILERY_ROUTINE(herk, T);  \
  TILERY_ROUTINE(syr2k, T); \
  TILERY_ROUTINE(her2k, T); \
  TILERY_ROUTINE(trmm, T);  \
  TILERY_ROUTINE(trsm, T);
TILERY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery
