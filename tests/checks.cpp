#include "tests/checks.hpp"

#include "bench/lapacke.hpp"

namespace tilery::test {

template <class T>
void check_gemm(const Arrangement& on, Op op_a, Op op_b, Index m, Index n, Index k, T alpha, T beta) {
  SCOPED_TRACE("gemm " + label(op_a, op_b, m, n, k));
  const auto a = Dense<T>::random(m, k);
  const auto b = Dense<T>::random(k, n);
  const auto c = Dense<T>::random(m, n);
  const Array<T> left(with_op(op_a, a), on);
  const Array<T> right(with_op(op_b, b), on);
  const Array<T> result(beta == T{0} ? Dense<T>(m, n, nan) : c, on);
  gemm(op_a, op_b, alpha, left.lend(), right.lend(), beta, result.lend()).wait();
  EXPECT_TRUE(close(result.get(), combine(alpha, a * b, beta, c), 1, a.norm() * b.norm() + c.norm()));
}

template <class T>
void check_syrk(const Arrangement& on, Uplo uplo, Op op, Index n, Index k, T alpha, T beta) {
  SCOPED_TRACE("syrk " + label(uplo, op, n, k));
  const auto a = Dense<T>::random(n, k);
  const auto c = Dense<T>::random(n, n);
  const T other = 7;
  const Array<T> factor(with_op(op, a), on);
  const Array<T> result((beta == T{0} ? Dense<T>(n, n, nan) : c).triangle(uplo, Diag::non_unit, other), on);
  syrk(uplo, op, alpha, factor.lend(), beta, result.lend()).wait();
  const auto transposed = with_op(Op::transpose, a);
  const auto wanted = combine(alpha, a * transposed, beta, c).triangle(uplo, Diag::non_unit, other);
  EXPECT_TRUE(close(result.get(), wanted, 1, a.norm() * transposed.norm() + c.norm()));
}

template <class T>
void check_trsm(const Arrangement& on, Side side, Uplo uplo, Op op, Diag diag, Index order, Index others) {
  SCOPED_TRACE("trsm " + label(side, uplo, op, diag, order, others));
  const bool left = side == Side::left;
  const T alpha = number<T>(-0.6, 0.3);
  const auto a = Dense<T>::triangular(order);
  const auto b = left ? Dense<T>::random(order, others) : Dense<T>::random(others, order);
  const Array<T> matrix(a.only(uplo, diag), on);
  const Array<T> result(b, on);
  trsm(side, uplo, op, diag, alpha, matrix.lend(), result.lend()).wait();
  const auto triangle = with_op(op, a.triangle(uplo, diag));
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
  const auto lower = with_op(uplo == Uplo::lower ? Op::none : Op::adjoint, stored.triangle(uplo));
  EXPECT_TRUE(close(lower * with_op(Op::adjoint, lower), a, a.rows, a.norm()));
}

template <class T>
void check_potrf(const Arrangement& on, Uplo uplo, Index n) {
  SCOPED_TRACE("potrf " + label(uplo, n));
  const auto a = Dense<T>::definite(n);
  const Array<T> result(a.only(uplo), on);
  potrf(uplo, result.lend()).wait();
  expect_cholesky_factor(uplo, result.get(), a);
}

template <class T>
Dense<Index> lapack_pivots(Dense<T> a) {
  std::vector<int> pivots(std::min(a.rows, a.cols));
  const int m = static_cast<int>(a.rows);
  const auto getrf = BENCH_PICK(LAPACKE_, getrf_work);
  if (!pivots.empty()) getrf(LAPACK_COL_MAJOR, m, static_cast<int>(a.cols), a.values.data(), m, pivots.data());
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
  const auto smaller = [](T x, T y) { return std::abs(x) < std::abs(y); };
  if (steps > 0) {
    EXPECT_LE(std::abs(*std::max_element(lower.values.begin(), lower.values.end(), smaller)),
              is_complex<T> ? 1.4143 : 1);
  }
  EXPECT_TRUE(close(lower * stored.block(0, 0, steps, a.cols).triangle(Uplo::upper), a, a.cols, a.norm()));
}

template <class T>
void check_getrf(const Arrangement& on, Index m, Index n, bool row_major) {
  SCOPED_TRACE("getrf " + label(m, n, row_major));
  const Op stored = row_major ? Op::transpose : Op::none;
  const auto a = Dense<T>::random(m, n);
  const Array<T> result(with_op(stored, a), on);
  const Array<Index> pivots(Dense<Index>(std::min(m, n), 1), on);
  getrf(row_major ? result.lend().transposed() : result.lend(), pivots.lend()).wait();
  if (std::is_same_v<Real<T>, double>) {  // in single precision, rounding decides too many near ties
    EXPECT_TRUE(same(pivots.get(), lapack_pivots(a)));
  }
  expect_lu_factors(with_op(stored, result.get()), pivots.get(), a);
}

template <class T>
Dense<T> lapack_q_times(const Dense<T>& stored, const Dense<T>& tau, Dense<T> c) {
  const int m = static_cast<int>(stored.rows);
  const auto unmqr = BENCH_PICK_EITHER(LAPACKE_, ormqr, unmqr);
  if (c.values.empty() || tau.rows == 0) return c;
  EXPECT_EQ(unmqr(LAPACK_COL_MAJOR, 'L', 'N', m, static_cast<int>(c.cols), static_cast<int>(tau.rows),
                  stored.values.data(), m, tau.values.data(), c.values.data(), m),
            0);
  return c;
}

template <class T>
void check_geqrf(const Arrangement& on, const Dense<T>& a, const std::function<int(Index)>& power, bool row_major) {
  SCOPED_TRACE("geqrf " + label(a.rows, a.cols, row_major));
  const Op layout = row_major ? Op::transpose : Op::none;
  const Index steps = std::min(a.rows, a.cols);
  const Array<T> result(with_op(layout, a.scaled([&](Index, Index j) { return power(j); })), on);
  const Array<T> tau(Dense<T>(steps, 1, nan), on);
  geqrf(row_major ? result.lend().transposed() : result.lend(), tau.lend()).wait();
  const auto stored = with_op(layout, result.get());
  const auto r = stored.triangle(Uplo::upper).scaled([&](Index, Index j) { return -power(j); });
  const auto size = static_cast<Index>(std::sqrt(a.rows));
  EXPECT_TRUE(close(lapack_q_times(stored, tau.get(), r), a, size, a.norm()));
  const auto x = Dense<T>::random(a.rows, 2);
  const auto y = lapack_q_times(stored, tau.get(), x);
  const auto gram = with_op(Op::adjoint, x) * x;
  EXPECT_TRUE(close(with_op(Op::adjoint, y) * y, gram, size, gram.norm())) << "Q is not unitary";
}

#define INSTANTIATE(T)                                                    \
  template decltype(check_gemm<T>) check_gemm<T>;                         \
  template decltype(check_syrk<T>) check_syrk<T>;                         \
  template decltype(check_trsm<T>) check_trsm<T>;                         \
  template decltype(check_trtri<T>) check_trtri<T>;                       \
  template decltype(expect_cholesky_factor<T>) expect_cholesky_factor<T>; \
  template decltype(check_potrf<T>) check_potrf<T>;                       \
  template decltype(lapack_pivots<T>) lapack_pivots<T>;                   \
  template decltype(expect_lu_factors<T>) expect_lu_factors<T>;           \
  template decltype(check_getrf<T>) check_getrf<T>;                       \
  template decltype(lapack_q_times<T>) lapack_q_times<T>;                 \
  template decltype(check_geqrf<T>) check_geqrf<T>;
INSTANTIATE(float)
INSTANTIATE(double)
INSTANTIATE(std::complex<float>)
INSTANTIATE(std::complex<double>)
#undef INSTANTIATE

}  // namespace tilery::test
