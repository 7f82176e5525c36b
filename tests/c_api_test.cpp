// Each function of the C API gives what its C++ routine gives, so its arguments are in LAPACK's order.
#include <tilery/tilery.h>

#include "tests/checks.hpp"

namespace tilery::test {
namespace {

constexpr Index m = 5, n = 4, k = 3, lda = 7, ldb = 8, ldc = 9;

template <class T>
class CFunctions : public WithSettings {
 protected:
  using M = const Matrix<T>&;

  /// call(a, b, c) and routine(A, B, C) each get their own copy of the same operands.
  void compare(const std::function<Index(T*, T*, T*)>& call, const std::function<void(M, M, M)>& routine) {
    auto a = Dense<T>::definite(lda), b = Dense<T>::random(ldb, 6), c = Dense<T>::random(ldc, 6);
    const std::array copies{owned(a), owned(b), owned(c)};
    EXPECT_EQ(call(a.values.data(), b.values.data(), c.values.data()), 0) << tilery_last_error();
    routine(copies[0], copies[1], copies[2]);
    EXPECT_TRUE(a == content(copies[0]) && b == content(copies[1]) && c == content(copies[2]));
  }

  static Matrix<T> part(M a, Index rows, Index cols) { return a.block(0, 0, rows, cols); }
};

#define COMPARE(function, arguments, routine)                                                                    \
  {                                                                                                              \
    SCOPED_TRACE(#routine);                                                                                      \
    this->compare(                                                                                               \
        [&]([[maybe_unused]] T* a, [[maybe_unused]] T* b, [[maybe_unused]] T* c) { return function arguments; }, \
        [&]([[maybe_unused]] auto& a, [[maybe_unused]] auto& b, [[maybe_unused]] auto& c) { routine; });         \
  }
#define C_NAME(name) BENCH_PICK(tilery_, name)
#define C_NAMES(real, complex) BENCH_PICK_EITHER(tilery_, real, complex)

using Precisions = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(CFunctions, Precisions);

TYPED_TEST(CFunctions, MatchTheirRoutines) {
  using T = TypeParam;
  const auto p = this->part;
  const T x = number<T>(0.5, 2), y = number<T>(-3, 1);
  const char h = is_complex<T> ? 'C' : 'T';
  const auto upper = Uplo::upper;
  const auto right = Side::right;
  const auto adjoint = Op::adjoint;
  std::array<Index, n> rows{3, 2, 4, 4};
  const auto pivots = Pivots::borrow(rows.data(), n, 1, n);
  Real<T> value = 0;
  T sign = 0;

  COMPARE(C_NAME(gemm), ('C', 'N', m, n, k, x, a, lda, b, ldb, y, c, ldc),
          gemm(adjoint, Op::none, x, p(a, k, m), p(b, k, n), y, p(c, m, n)))
  COMPARE(C_NAME(symm), ('R', 'U', m, n, x, a, lda, b, ldb, y, c, ldc),
          symm(right, upper, x, p(a, n, n), p(b, m, n), y, p(c, m, n)))
  COMPARE(C_NAMES(symm, hemm), ('R', 'U', m, n, x, a, lda, b, ldb, y, c, ldc),
          hemm(right, upper, x, p(a, n, n), p(b, m, n), y, p(c, m, n)))
  COMPARE(C_NAME(syrk), ('U', 'T', n, k, x, a, lda, y, c, ldc),
          syrk(upper, Op::transpose, x, p(a, k, n), y, p(c, n, n)))
  COMPARE(C_NAMES(syrk, herk), ('U', h, n, k, 2, a, lda, 3, c, ldc), herk(upper, adjoint, 2, p(a, k, n), 3, p(c, n, n)))
  COMPARE(C_NAME(syr2k), ('U', 'N', n, k, x, a, lda, b, ldb, y, c, ldc),
          syr2k(upper, Op::none, x, p(a, n, k), p(b, n, k), y, p(c, n, n)))
  COMPARE(C_NAMES(syr2k, her2k), ('U', h, n, k, x, a, lda, b, ldb, 3, c, ldc),
          her2k(upper, adjoint, x, p(a, k, n), p(b, k, n), 3, p(c, n, n)))
  COMPARE(C_NAME(trmm), ('R', 'U', 'C', 'U', m, n, x, a, lda, b, ldb),
          trmm(right, upper, adjoint, Diag::unit, x, p(a, n, n), p(b, m, n)))
  COMPARE(C_NAME(trsm), ('R', 'U', 'C', 'U', m, n, x, a, lda, b, ldb),
          trsm(right, upper, adjoint, Diag::unit, x, p(a, n, n), p(b, m, n)))
  COMPARE(C_NAME(trtrs), ('U', 'C', 'U', n, k, a, lda, b, ldb),
          trtrs(upper, adjoint, Diag::unit, p(a, n, n), p(b, n, k)))
  COMPARE(C_NAME(trtri), ('U', 'U', n, a, lda), trtri(upper, Diag::unit, p(a, n, n)))
  COMPARE(C_NAME(lauum), ('U', n, a, lda), lauum(upper, p(a, n, n)))
  COMPARE(C_NAME(potrf), ('U', n, a, lda), potrf(upper, p(a, n, n)))
  COMPARE(C_NAME(potrs), ('U', n, k, a, lda, b, ldb), potrs(upper, p(a, n, n), p(b, n, k)))
  COMPARE(C_NAME(posv), ('U', n, k, a, lda, b, ldb), posv(upper, p(a, n, n), p(b, n, k)))
  COMPARE(C_NAME(potri), ('U', n, a, lda), potri(upper, p(a, n, n)))
  COMPARE(C_NAME(getrs), ('C', n, k, a, lda, rows.data(), b, ldb), getrs(adjoint, p(a, n, n), pivots, p(b, n, k)))
  COMPARE(C_NAME(getri), (n, a, lda, rows.data()), getri(p(a, n, n), pivots))
  COMPARE(C_NAME(getrf_logdet), (n, a, lda, rows.data(), &sign, &value),
          EXPECT_EQ(value * sign, logdet(p(a, n, n), pivots).log_abs * T{1}))
  COMPARE(C_NAME(potrf_logdet), (n, a, lda, &value), EXPECT_EQ(value, logdet(p(a, n, n)).log_abs))
  COMPARE(C_NAME(getrf), (m, n, b, ldb, rows.data()), getrf(p(b, m, n), pivots))
  COMPARE(C_NAME(gesv), (n, k, b, ldb, rows.data(), c, ldc), gesv(p(b, n, n), pivots, p(c, n, k)))
  COMPARE(C_NAME(geqrf), (m, n, a, lda, b), geqrf(p(a, m, n), p(b, n, 1)))
  COMPARE(C_NAMES(ormqr, unmqr), ('R', h, m, n, k, a, lda, b, c, ldc),
          unmqr(right, adjoint, p(a, n, k), p(b, k, 1), p(c, m, n)))
  COMPARE(C_NAMES(orgqr, ungqr), (m, n, k, a, lda, b), ungqr(p(a, m, n), p(b, k, 1)))
  COMPARE(C_NAME(gels), (h, n, m, k, a, lda, b, ldb), gels(adjoint, p(a, n, m), p(b, m, k)))
  COMPARE(C_NAME(lange), ('I', m, n, b, ldb, &value), EXPECT_EQ(value, norm(Norm::infinity, p(b, m, n))))
  COMPARE(C_NAMES(lansy, lanhe), ('F', 'U', n, b, ldb, &value),
          EXPECT_EQ(value, norm(Norm::frobenius, upper, p(b, n, n))))
  COMPARE(C_NAME(lantr), ('1', 'U', 'U', m, n, b, ldb, &value),
          EXPECT_EQ(value, norm(Norm::one, upper, Diag::unit, p(b, m, n))))
  COMPARE(C_NAME(gecon), ('I', n, b, ldb, 2, &value), EXPECT_EQ(value, gecon(Norm::infinity, p(b, n, n), 2)))
  COMPARE(C_NAME(pocon), ('U', n, b, ldb, 2, &value), EXPECT_EQ(value, pocon(upper, p(b, n, n), 2)))
  COMPARE(C_NAME(trcon), ('O', 'U', 'U', n, b, ldb, &value),
          EXPECT_EQ(value, trcon(Norm::one, upper, Diag::unit, p(b, n, n))))
  if constexpr (DoubleScalar<T>) {
    Index iter = -1;
    COMPARE(pick<T>(0, tilery_dgesv_mixed, 0, tilery_zgesv_mixed), (n, k, a, lda, rows.data(), b, ldb, c, ldc, &iter),
            EXPECT_EQ(iter, gesv_mixed(p(a, n, n), pivots, p(b, n, k), p(c, n, k)).iterations))
    COMPARE(pick<T>(0, tilery_dposv_mixed, 0, tilery_zposv_mixed), ('U', n, k, a, lda, b, ldb, c, ldc, &iter),
            EXPECT_EQ(iter, posv_mixed(upper, p(a, n, n), p(b, n, k), p(c, n, k)).iterations))
  }
}

}  // namespace
}  // namespace tilery::test
