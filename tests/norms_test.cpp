// Norms, condition estimates and determinants.
#include "bench/lapacke.hpp"
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using Norms = Arranged<Parameter>;
TYPED_TEST_SUITE(Norms, Everywhere, Names);

constexpr std::array norms{Norm::one, Norm::infinity, Norm::max, Norm::frobenius};

template <class T>
double exact_norm(Norm which, const Dense<T>& a) {
  if (which == Norm::one || which == Norm::infinity)
    return with_op(which == Norm::one ? Op::none : Op::transpose, a).norm();
  double result = 0;
  for (const T value : a.values)
    result = which == Norm::max ? std::max<double>(result, std::abs(value)) : std::hypot(result, std::abs(value));
  return result;
}

template <class T>
void expect_norm(double got, Norm which, const Dense<T>& a) {
  const double wanted = exact_norm(which, a);
  EXPECT_NEAR(got, wanted, wanted * epsilon<T> * static_cast<double>(a.rows + a.cols)) << label(which, a.rows, a.cols);
}

TYPED_TEST(Norms, OfEveryStructure) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Norm which : norms) {
      for (const Index n : {Index{0}, Index{1}, on.sizes()[4], on.size() + 3}) {
        const auto a = Dense<T>::random(n, on.size());
        const Array<T> general(a, on);
        expect_norm(norm(which, general.lend()), which, a);
        expect_norm(norm(which, general.lend().transposed()), which, with_op(Op::transpose, a));
        for (const Uplo uplo : uplos) {
          for (const Diag diag : diags) {
            expect_norm(norm(which, uplo, diag, Array<T>(a.only(uplo, diag), on).lend()), which,
                        a.triangle(uplo, diag));
          }
          const auto square = Dense<T>::random(n, n);
          expect_norm(norm(which, uplo, Array<T>(square.only(uplo), on).lend()), which,
                      square.mirrored(uplo, Op::adjoint));
        }
      }
    }
  });
}
TYPED_TEST(Norms, SurviveTheEndsOfTheRangeAndShowNan) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    constexpr int far = std::numeric_limits<Real<T>>::max_exponent - 24;
    for (const int power : {far, -far}) {
      const auto a = Dense<T>::random(on.size(), 5).scaled([&](Index, Index) { return power; });
      expect_norm(norm(Norm::frobenius, Array<T>(a, on).lend()), Norm::frobenius, a);
    }
    auto a = Dense<T>::random(on.size(), on.size());
    a(1, 2) = nan;
    for (const Norm which : norms) EXPECT_TRUE(std::isnan(norm(which, Array<T>(a, on).lend())));
  });
}
TYPED_TEST(Norms, Dot) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const auto a = Dense<T>::random(on.size(), on.size() - 1);
    const auto b = Dense<T>::random(a.rows, a.cols);
    std::complex<double> wanted = 0;
    a.for_each([&](Index i, Index j) { wanted += conjugate(a(i, j)) * b(i, j); });
    const Array<T> left(a, on);
    const Array<T> right(with_op(Op::transpose, b), on);
    EXPECT_LT(std::abs(std::complex<double>(dot(left.lend(), right.lend().transposed())) - wanted),
              a.norm() * b.norm() * epsilon<T>);
  });
}
template <class T>
double exact_rcond(Norm which, const Dense<T>& a) {
  auto factors = a;
  auto inverse = Dense<T>::identity(a.rows);
  const int n = static_cast<int>(a.rows);
  std::vector<int> pivots(n);
  const auto gesv = BENCH_PICK(LAPACKE_, gesv_work);
  gesv(LAPACK_COL_MAJOR, n, n, factors.values.data(), n, pivots.data(), inverse.values.data(), n);
  return 1 / (exact_norm(which, a) * exact_norm(which, inverse));
}

// An estimate is a lower bound of the inverse's norm, and seldom far below it.
template <class T>
void expect_rcond(double got, Norm which, const Dense<T>& a) {
  EXPECT_THAT(got / exact_rcond(which, a), testing::AllOf(testing::Gt(0.9), testing::Lt(5))) << label(which, a.rows);
}

TYPED_TEST(Norms, ConditionEstimates) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    constexpr int far = std::numeric_limits<Real<T>>::max_exponent - std::numeric_limits<Real<T>>::digits;
    const double condition = 1 / std::sqrt(epsilon<T>);
    for (const auto& [n, power] : {std::pair<Index, int>{1, 0}, {on.size(), far}, {on.size(), -far}}) {
      const auto scaled = [power = power](const Dense<T>& a) { return a.scaled([&](Index, Index) { return power; }); };
      const auto general = conditioned<T>(n, n, condition);
      const auto definite = conditioned<T>(n, n, condition, true);
      const auto triangular = Dense<T>::triangular(n);
      const Array<T> a(scaled(general), on);
      getrf(a.lend(), Pivots(n, 1)).wait();
      for (const Norm which : {Norm::one, Norm::infinity}) {
        expect_rcond(gecon(which, a.lend(), exact_norm(which, scaled(general))), which, general);
        const Uplo uplo = which == Norm::one ? Uplo::upper : Uplo::lower;
        const Array<T> factor(scaled(definite).only(uplo), on);
        potrf(uplo, factor.lend()).wait();
        expect_rcond(pocon(uplo, factor.lend(), scaled(definite).norm()), Norm::one, definite);
        const Diag diag = power > 0 ? Diag::unit : Diag::non_unit;
        factor.set((power > 0 ? triangular : scaled(triangular)).only(uplo, diag));
        expect_rcond(trcon(which, uplo, diag, factor.lend()), which, triangular.triangle(uplo, diag));
      }
    }
    EXPECT_EQ(gecon(Norm::one, Matrix<T>(0, 0), 0), 1);
    EXPECT_EQ(gecon(Norm::one, Matrix<T>(on.size(), on.size()), 1), 0);
  });
}
// The rows of a triangle in reverse order: its determinant overflows, and is known.
TYPED_TEST(Norms, Determinants) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const auto upper = Dense<T>::triangular(n).triangle(Uplo::upper).scaled([](Index, Index) { return 40; });
    const auto a = Dense<T>::of(n, n, [&](Index i, Index j) { return upper(n - 1 - i, j); });
    LogDeterminant<T> wanted{n / 2 % 2 == 0 ? T{1} : T{-1}, 0};
    for (Index i = 0; i < n; ++i) {
      wanted.sign *= upper(i, i) / std::abs(upper(i, i));
      wanted.log_abs += std::log(std::abs(upper(i, i)));
    }
    const auto expect = [&](const LogDeterminant<T>& got, T sign, double log_abs) {
      EXPECT_LT(std::abs(got.sign - sign), 10 * n * epsilon<T>);
      EXPECT_NEAR(got.log_abs, log_abs, log_abs * n * epsilon<T>);
    };
    const Array<T> factors(a, on);
    const Array<Index> pivots(Dense<Index>(n, 1), on);
    expect(QR(factors.lend()).logdet(), wanted.sign, wanted.log_abs);
    expect(LU(factors.lend()).logdet(), wanted.sign, wanted.log_abs);
    getrf(factors.lend(), pivots.lend()).wait();
    expect(logdet(factors.lend(), pivots.lend()), wanted.sign, wanted.log_abs);
    factors.set(with_op(Op::adjoint, upper) * upper);
    expect(Cholesky(factors.lend(), Uplo::upper).logdet(), 1, 2 * wanted.log_abs);
  });
}

}  // namespace
}  // namespace tilery::test
