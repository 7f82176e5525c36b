// Inputs with known answers on which libraries have failed. Reference LAPACK defines what is right.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
class Edges : public Arranged<Parameter> {
 protected:
  using T = typename Parameter::T;

  /// Calls test(arrangement, embed, offset) on the input alone, and again within an identity, across a tile's edge.
  using Embed = std::function<Dense<T>(const Dense<T>&)>;
  static void alone_and_embedded(const std::function<void(const Arrangement&, const Embed&, Index)>& test) {
    Arranged<Parameter>::for_each_arrangement([&](const Arrangement& on) {
      for (const Index offset : {Index{0}, on.sizes()[2]}) {
        SCOPED_TRACE(label(offset));
        const auto embed = [&](const Dense<T>& a) {
          auto result = Dense<T>::identity(a.rows + 2 * offset);
          result.put(offset, offset, a);
          return result;
        };
        test(on, embed, offset);
      }
    });
  }
};
TYPED_TEST_SUITE(Edges, Everywhere, Names);

TYPED_TEST(Edges, PotrfRefusesNan) {
  using T = typename TypeParam::T;
  this->alone_and_embedded([](const Arrangement& on, const auto& embed, Index offset) {
    for (const Uplo uplo : uplos) {
      const Array<T> a(embed({{1, 0, 0}, {0, 1, 0}, {0, 0, nan}}), on);
      EXPECT_EQ(potrf(uplo, a.lend()).info(), offset + 3);
    }
  });
}

TYPED_TEST(Edges, PotrfLeavesTheOtherTriangle) {
  using T = typename TypeParam::T;
  this->alone_and_embedded([](const Arrangement& on, const auto& embed, Index) {
    const Array<T> a(embed({{4, 2}, {nan, 5}}), on);
    potrf(Uplo::upper, a.lend()).wait();
    EXPECT_TRUE(same(a.get(), embed({{2, 1}, {nan, 2}})));
  });
}

TYPED_TEST(Edges, ZeroPivotMakesNoNan) {
  using T = typename TypeParam::T;
  this->alone_and_embedded([](const Arrangement& on, const auto& embed, Index offset) {
    const auto input = embed({{0, 1}, {0, 0}});
    const Array<T> a(input, on);
    const Array<Index> pivots(Dense<Index>(input.rows, 1), on);
    EXPECT_EQ(getrf(a.lend(), pivots.lend()).info(), offset + 1);
    EXPECT_EQ(a.get(), input);
    EXPECT_EQ(pivots.get(), Dense<Index>::of(input.rows, 1, [](Index i, Index) { return i + 1; }));
  });
}

TYPED_TEST(Edges, SubnormalPivot) {
  using T = typename TypeParam::T;
  this->alone_and_embedded([](const Arrangement& on, const auto& embed, Index) {
    const Real<T> t = std::numeric_limits<Real<T>>::min() / 256;
    const auto input = embed({{t, 0}, {t / 2, 1}});
    const Array<T> a(input, on);
    getrf(a.lend(), Pivots(input.rows, 1)).wait();
    EXPECT_EQ(a.get(), embed({{t, 0}, {0.5, 1}}));

    const Array<T> lower(input, on);
    const Array<T> b(input, on);
    trsm(Side::left, Uplo::lower, Op::none, Diag::non_unit, 1, lower.lend(), b.lend()).wait();
    EXPECT_EQ(b.get(), Dense<T>::identity(input.rows));
  });
}

TYPED_TEST(Edges, SmallTriangularSolve) {
  using T = typename TypeParam::T;
  this->alone_and_embedded([](const Arrangement& on, const auto& embed, Index) {
    const auto wanted = embed({{1, 0, 0}, {-0.4, 1, 0}, {-0.08, -0.3, 1}});
    const Array<T> a(embed({{1, 0, 0}, {0.4, 1, 0}, {0.2, 0.3, 1}}), on);
    const Array<T> x(Dense<T>::identity(wanted.rows), on);
    trsm(Side::left, Uplo::lower, Op::none, Diag::non_unit, 1, a.lend(), x.lend()).wait();
    EXPECT_TRUE(close(x.get(), wanted, 1, 1));
  });
}

TYPED_TEST(Edges, TiesGoToTheFirstRowInLapacksOrder) {
  using T = typename TypeParam::T;
  // The first swap moves row 1 to row 4. In the second column it then ties with row 2, which now comes first.
  this->alone_and_embedded([](const Arrangement& on, const auto& embed, Index offset) {
    const auto input = embed({{0, 1, 0, 0}, {0, -1, 1, 0}, {0, 0, 0, 1}, {2, 0, 0, 0}});
    const Array<T> a(input, on);
    const Array<Index> pivots(Dense<Index>(input.rows, 1), on);
    getrf(a.lend(), pivots.lend()).wait();
    EXPECT_EQ(pivots.get().block(offset, 0, 4, 1).values,
              (std::vector{offset + 4, offset + 2, offset + 4, offset + 4}));
  });
}

TYPED_TEST(Edges, NanIsAPivotOnlyOnTheDiagonal) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const auto& [row, wanted] : {std::pair<Index, Index>{0, 1}, {1, on.size()}}) {
      auto column = Dense<T>::of(on.size(), 1, [](Index i, Index) { return i; });
      column(row, 0) = nan;
      const Array<T> a(column, on);
      const Pivots pivots(1, 1);
      getrf(a.lend(), pivots).wait();
      EXPECT_EQ(pivots(0, 0), wanted);
    }
  });
}

TYPED_TEST(Edges, TheFirstFailureIsReported) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    auto input = Dense<T>::identity(137);
    input(13, 13) = input(99, 99) = 0;
    const Array<T> a(input, on);
    EXPECT_EQ(getrf(a.lend(), Pivots(137, 1)).info(), 14);
    input(5, 2) = 3;
    a.set(input);
    EXPECT_EQ(trtri(Uplo::lower, Diag::non_unit, a.lend()).info(), 14);
    EXPECT_EQ(a.get(), input);

    input = Dense<T>::identity(300);
    input(199, 199) = input(280, 280) = -1;
    const Array<T> indefinite(input, on);
    EXPECT_EQ(potrf(Uplo::lower, indefinite.lend()).info(), 200);
    indefinite.set(Dense<T>::identity(300));
    EXPECT_EQ(potrf(Uplo::lower, indefinite.lend()).info(), 0);
  });
}

TYPED_TEST(Edges, SingularLuRunsToItsEnd) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    auto input = Dense<T>::random(n, n);
    input.put(0, 2, Dense<T>(n, 1));
    const auto b = Dense<T>::random(n, 2);
    const Array<T> a(input, on);
    const Array<T> x(b, on);
    const Array<Index> pivots(Dense<Index>(n, 1), on);
    EXPECT_EQ(gesv(a.lend(), pivots.lend(), x.lend()).info(), 3);
    expect_lu_factors(a.get(), pivots.get(), input);
    EXPECT_EQ(x.get(), b);
  });
}

TYPED_TEST(Edges, QueuedSolveReportsTheFailureBeforeIt) {
  using T = typename TypeParam::T;
  this->alone_and_embedded([](const Arrangement& on, const auto& embed, Index offset) {
    const Array<T> array(embed({{1, 2}, {2, 1}}), on);
    const auto a = array.lend();
    const Result factored = potrf(Uplo::lower, a);
    EXPECT_EQ(potrs(Uplo::lower, a, Matrix<T>(a.rows(), 1)).info(), offset + 2);
    EXPECT_EQ(factored.info(), offset + 2);
  });
}

TYPED_TEST(Edges, SingularUpToRoundingIsNoticed) {
  using T = typename TypeParam::T;
  this->alone_and_embedded([](const Arrangement& on, const auto& embed, Index) {
    const Array<T> a(embed({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}), on);
    EXPECT_LT(LU<T>(a.lend()).rcond(), epsilon<T>);  // which is 0 after a zero pivot
  });
}

TYPED_TEST(Edges, GaussianProcessMatrixIsAccepted) {
  using T = typename TypeParam::T;
  static constexpr double coarseness = epsilon<T> / epsilon<double>;
  const auto a = Dense<T>::of(512, 512, [](Index i, Index j) {
    return std::exp(-std::pow(static_cast<double>(i - j) / 511, 2) / 0.02) + (i == j ? 1e-12 * coarseness : 0);
  });
  this->for_each_arrangement([&](const Arrangement& on) {
    if (on.settings.tile > 0 && on.settings.tile < 16) return;
    const Array<T> factor(a, on);
    EXPECT_EQ(potrf(Uplo::lower, factor.lend()).info(), 0);
    const auto lower = factor.get().triangle(Uplo::lower);
    EXPECT_LT(combine(T{1}, lower * with_op(Op::adjoint, lower), T{-1}, a).norm() / a.norm(), 1e-14 * coarseness);
  });
}

TYPED_TEST(Edges, ProductOverwritesNan) {
  using T = typename TypeParam::T;
  this->alone_and_embedded([](const Arrangement& on, const auto& embed, Index) {
    const auto wanted = embed({{6, 6, 0}, {6, 6, 0}, {0, 0, 0}});
    const Array<T> a(embed({{1, 1, 1}, {1, 1, 1}, {0, 0, 0}}), on), b(embed({{2, 2, 0}, {2, 2, 0}, {2, 2, 0}}), on);
    const Array<T> c(Dense<T>(wanted.rows, wanted.cols, nan), on);
    gemm(Op::none, Op::none, 1, a.lend(), b.lend(), 0, c.lend()).wait();
    EXPECT_EQ(c.get(), wanted);
  });
}

TYPED_TEST(Edges, ZeroFactorsReadNothing) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const auto c = Dense<T>::random(n, n);
    const Array<T> poison(Dense<T>(n, n, nan), on);
    const Array<T> result(c, on);
    gemm(Op::none, Op::none, 0, poison.lend(), poison.lend(), 1, result.lend()).wait();
    EXPECT_EQ(result.get(), c);
    gemm(Op::none, Op::none, 0, poison.lend(), poison.lend(), 2, result.lend()).wait();
    syrk(Uplo::lower, Op::none, 0, poison.lend(), 0.5, result.lend()).wait();
    EXPECT_EQ(result.get(), Dense<T>::of(n, n, [&](Index i, Index j) { return i >= j ? c(i, j) : T{2} * c(i, j); }));
    result.set(Dense<T>(n, n, nan));
    trsm(Side::left, Uplo::lower, Op::none, Diag::non_unit, 0, poison.lend(), result.lend()).wait();
    EXPECT_EQ(result.get(), Dense<T>(n, n));
  });
}

TYPED_TEST(Edges, EachKindOfWorkerAloneGivesTheSameBits) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    if (on.settings.placement != Placement::cost && on.settings.devices == Devices::all) return;
    if (on.settings.placement == Placement::cost && std::getenv("STARPU_USE_NUMA") != nullptr) return;  // two kinds
    const auto input = Dense<T>::random(on.size(), on.size());
    const auto run = [&] {
      const Array<T> a(input, on);
      const Array<T> x(input, on);
      gesv(a.lend(), Pivots(input.rows, 1), x.lend()).wait();
      return x.get();
    };
    const auto first = run();
    for (int repeat = 0; repeat < 5; ++repeat) EXPECT_TRUE(same(run(), first));
  });
}

}  // namespace
}  // namespace tilery::test
