// One run of each routine on random data, judged by its residual.
#pragma once

#include <lapacke.h>

#include "tests/setups.hpp"

namespace tilery::test {

template <class T>
void check_gemm(const Arrangement& on, Op op_a, Op op_b, Index m, Index n, Index k, T alpha = 0.7, T beta = -1.3) {
  SCOPED_TRACE("gemm " + label(op_a, op_b, m, n, k));
  const auto a = Dense<T>::random(m, k);
  const auto b = Dense<T>::random(k, n);
  const auto c = Dense<T>::random(m, n);
  const Array<T> left(apply(op_a, a), on);
  const Array<T> right(apply(op_b, b), on);
  const Array<T> result(beta == T{0} ? Dense<T>(m, n, nan) : c, on);
  gemm(op_a, op_b, alpha, left.lend(), right.lend(), beta, result.lend()).wait();
  EXPECT_TRUE(close(result.get(), combine(alpha, a * b, beta, c), 1, a.norm() * b.norm() + c.norm()));
}

template <class T>
void check_syrk(const Arrangement& on, Uplo uplo, Op op, Index n, Index k, T alpha = 0.7, T beta = -1.3) {
  SCOPED_TRACE("syrk " + label(uplo, op, n, k));
  const auto a = Dense<T>::random(n, k);
  const auto c = Dense<T>::random(n, n);
  const T other = 7;
  const Array<T> factor(apply(op, a), on);
  const Array<T> result((beta == T{0} ? Dense<T>(n, n, nan) : c).triangle(uplo, Diag::non_unit, other), on);
  syrk(uplo, op, alpha, factor.lend(), beta, result.lend()).wait();
  const auto transposed = apply(Op::transpose, a);
  const auto wanted = combine(alpha, a * transposed, beta, c).triangle(uplo, Diag::non_unit, other);
  EXPECT_TRUE(close(result.get(), wanted, 1, a.norm() * transposed.norm() + c.norm()));
}

template <class T>
void check_trsm(const Arrangement& on, Side side, Uplo uplo, Op op, Diag diag, Index order, Index others) {
  SCOPED_TRACE("trsm " + label(side, uplo, op, diag, order, others));
  const bool left = side == Side::left;
  const T alpha = -0.6;
  const auto a = Dense<T>::triangular(order);
  const auto b = left ? Dense<T>::random(order, others) : Dense<T>::random(others, order);
  const Array<T> matrix(a.only(uplo, diag), on);
  const Array<T> result(b, on);
  trsm(side, uplo, op, diag, alpha, matrix.lend(), result.lend()).wait();
  const auto triangle = apply(op, a.triangle(uplo, diag));
  const auto x = result.get();
  EXPECT_TRUE(close(left ? triangle * x : x * triangle, combine(alpha, b, T{0}, b), 1, triangle.norm() * x.norm()));
}

template <class T>
void check_trtri(const Arrangement& on, Uplo uplo, Diag diag, Index n) {
  SCOPED_TRACE("trtri " + label(uplo, diag, n));
  const auto a = Dense<T>::triangular(n);
  const Array<T> result(a.only(uplo, diag), on);
  trtri(uplo, diag, result.lend()).wait();
  const auto inverse = result.get();
  EXPECT_TRUE(same(inverse, inverse.only(uplo, diag)));
  EXPECT_TRUE(solves(a.triangle(uplo, diag), inverse.triangle(uplo, diag), Dense<T>::identity(n)));
}

template <class T>
void expect_cholesky_factor(Uplo uplo, const Dense<T>& stored, const Dense<T>& a) {
  EXPECT_TRUE(same(stored, stored.only(uplo)));
  const auto lower = apply(uplo == Uplo::lower ? Op::none : Op::adjoint, stored.triangle(uplo));
  EXPECT_TRUE(close(lower * apply(Op::adjoint, lower), a, a.rows, a.norm()));
}

template <class T>
void check_potrf(const Arrangement& on, Uplo uplo, Index n) {
  SCOPED_TRACE("potrf " + label(uplo, n));
  const auto a = Dense<T>::definite(n);
  const Array<T> result(a.only(uplo), on);
  potrf(uplo, result.lend()).wait();
  expect_cholesky_factor(uplo, result.get(), a);
}

inline Dense<Index> lapack_pivots(Dense<double> a) {
  std::vector<int> pivots(std::min(a.rows, a.cols));
  const int m = static_cast<int>(a.rows);
  if (!pivots.empty()) {
    LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, m, static_cast<int>(a.cols), a.values.data(), m, pivots.data());
  }
  return Dense<Index>::of(std::ssize(pivots), 1, [&](Index i, Index) { return pivots[i]; });
}

template <class T>
void expect_lu_factors(const Dense<T>& stored, const Dense<Index>& pivots, Dense<T> a) {
  const Index steps = pivots.rows;
  for (Index i = 0; i < steps; ++i) {
    ASSERT_THAT(pivots(i, 0), testing::AllOf(testing::Gt(i), testing::Le(a.rows)));
    for (Index j = 0; j < a.cols; ++j) std::swap(a(i, j), a(pivots(i, 0) - 1, j));
  }
  const auto lower = stored.block(0, 0, a.rows, steps).triangle(Uplo::lower, Diag::unit);
  EXPECT_TRUE(close(lower * stored.block(0, 0, steps, a.cols).triangle(Uplo::upper), a, a.cols, a.norm()));
}

template <class T>
void check_getrf(const Arrangement& on, Index m, Index n, bool row_major = false) {
  SCOPED_TRACE("getrf " + label(m, n, row_major));
  const Op stored = row_major ? Op::transpose : Op::none;
  const auto a = Dense<T>::random(m, n);
  const Array<T> result(apply(stored, a), on);
  const Array<Index> pivots(Dense<Index>(std::min(m, n), 1), on);
  getrf(row_major ? result.lend().transposed() : result.lend(), pivots.lend()).wait();
  EXPECT_TRUE(same(pivots.get(), lapack_pivots(a)));
  expect_lu_factors(apply(stored, result.get()), pivots.get(), a);
}

}  // namespace tilery::test
