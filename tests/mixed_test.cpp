// The mixed-precision solvers.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using Mixed = Arranged<Parameter>;
using Doubles = OnBoth<double, std::complex<double>>;
TYPED_TEST_SUITE(Mixed, Doubles, Names);

// By LU, or with a triangle by Cholesky. Checks X, and that A is unchanged exactly if there was no fallback.
template <class T>
MixedResult solve(const Arrangement& on, const Dense<T>& a, const Dense<T>& b, std::optional<Uplo> uplo = {}) {
  const auto given = uplo ? a.only(*uplo) : a;
  const Array<T> matrix(given, on);
  const Array<T> rhs(b, on);
  const Array<T> x(Dense<T>(b.rows, b.cols, nan), on);
  MixedResult result = uplo ? posv_mixed(*uplo, matrix.lend(), rhs.lend(), x.lend())
                            : gesv_mixed(matrix.lend(), Pivots(a.rows, 1), rhs.lend(), x.lend());
  if (result.info() != 0) return result;
  const auto solution = x.get();
  EXPECT_TRUE(close(a * solution, b, static_cast<Index>(std::sqrt(a.rows) / 8), a.norm() * solution.norm()));
  EXPECT_EQ(static_cast<bool>(same(matrix.get(), given)), result.fallback == Fallback::none);
  EXPECT_EQ(rhs.get(), b);
  return result;
}

TYPED_TEST(Mixed, RefinesToDoublePrecision) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      if (n == 1 && is_complex<T>) continue;  // LAPACK's bound is then below the rounding of one complex product
      auto b = Dense<T>::random(n, 3);
      b.put(0, 1, Dense<T>(n, 1));
      for (const int power : {0, 100, -600}) {
        const auto scaled = [&](const Dense<T>& a) { return a.scaled([&](Index, Index) { return power; }); };
        const MixedResult result = solve(on, scaled(conditioned<T>(n, n, 1e3)), scaled(b));
        EXPECT_EQ(result.fallback, Fallback::none) << label(n, power);
        EXPECT_THAT(result.iterations, testing::AllOf(testing::Ge(n > 0 ? 1 : 0), testing::Le(6)));
      }
      for (const Uplo uplo : uplos)
        EXPECT_EQ(solve(on, conditioned<T>(n, n, 1e3, true), b, uplo).fallback, Fallback::none);
    }
  });
}
TYPED_TEST(Mixed, FallsBackAndSaysWhy) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const auto b = Dense<T>::random(n, 2);
    const auto huge = [](const Dense<T>& a) { return a.scaled([](Index, Index) { return 200; }); };
    auto nearly_singular = Dense<T>::identity(n);
    nearly_singular.put(n - 2, n - 2, {{1, 1}, {1, 1 + 1e-10}});
    for (const std::optional<Uplo> uplo : {std::optional<Uplo>(), {Uplo::lower}}) {
      EXPECT_EQ(solve(on, huge(Dense<T>::definite(n)), b, uplo).fallback, Fallback::out_of_range);
      EXPECT_EQ(solve(on, Dense<T>::definite(n), huge(b), uplo).fallback, Fallback::out_of_range);
      EXPECT_EQ(solve(on, nearly_singular, b, uplo).fallback, Fallback::factorization_failed);
      EXPECT_EQ(solve(on, Dense<T>(n, n), b, uplo).info(), 1);
    }
    EXPECT_EQ(solve(on, conditioned<T>(n, n, 1e13), b).fallback, Fallback::no_convergence);
  });
}
TYPED_TEST(Mixed, FailedRightHandSidesLeaveTheMatrixAlone) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const auto a = owned(Dense<T>::identity(n));
    const Matrix<T> b(n, 1);
    posv(Uplo::lower, Matrix<T>(n, n), b);
    EXPECT_THROW(posv_mixed(Uplo::lower, a, b, Matrix<T>(n, 1)), NumericalError);
    EXPECT_EQ(norm(Norm::one, a), 1);
  });
}

using MixedOnTheGpu = WithGpu;

template <class T>
void check_split_products(const Arrangement& on) {
  configure(on.settings);
  const Index n = 2101;
  const auto b = Dense<T>::random(n, on.memory == Memory::device ? 520 : 1);
  for (const std::optional<Uplo> uplo : {std::optional<Uplo>(), {Uplo::upper}}) {
    MixedResult result;
    const auto a = uplo ? Dense<T>::definite(n) : Dense<T>::random(n, n);
    EXPECT_GT(cost_of([&] { result = solve(on, a, b, uplo); }).vendor_calls, 0);
    EXPECT_EQ(result.fallback, Fallback::none);
    EXPECT_LE(result.iterations, 6);
  }
}

TEST_F(MixedOnTheGpu, WorkspaceLeavesRoomUnderACap) {
  const Index n = 512;
  configure({.tile = 64, .gpu_memory = n * n * 4});
  const auto a = Dense<double>::random(n, n);
  const auto b = Dense<double>::random(n, 1);
  const Matrix<double> x(n, 1);
  const Array<double> on_device(a, Memory::device);
  gesv_mixed(on_device.lend(), Pivots(n, 1), owned(b), x).wait();
  EXPECT_TRUE(solves(a, content(x), b));
}

TEST_F(MixedOnTheGpu, LargeProductsAreMadeFromSixteenBitParts) {
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    check_split_products<double>({"", {.devices = Devices::gpu, .tile = 515}, memory});
    check_split_products<std::complex<double>>({"", {.devices = Devices::gpu, .tile = 515}, memory});
  }
}

}  // namespace
}  // namespace tilery::test
