// Every variant of the solvers and inverses, at sizes around the tile's edge.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using Solvers = Arranged<Parameter>;
TYPED_TEST_SUITE(Solvers, Everywhere, Names);

TYPED_TEST(Solvers, Trtri) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      for (const Uplo uplo : uplos) {
        for (const Diag diag : diags) check_trtri<T>(on, uplo, diag, n);
      }
    }
  });
}

TYPED_TEST(Solvers, Potrf) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      for (const Uplo uplo : uplos) check_potrf<T>(on, uplo, n);
    }
  });
}

TYPED_TEST(Solvers, Getrf) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      check_getrf<T>(on, n, n);
      check_getrf<T>(on, n, on.size());
      check_getrf<T>(on, on.size(), n);
    }
    check_getrf<T>(on, on.size(), on.size() - 1, true);
  });
}

TYPED_TEST(Solvers, PosvAndPotrs) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      for (const Uplo uplo : uplos) {
        SCOPED_TRACE(label(uplo, n));
        const auto a = Dense<T>::definite(n);
        const auto b = Dense<T>::random(n, on.size() - n);
        const auto later = Dense<T>::random(n, 3);
        const Array<T> factor(a.only(uplo), on);
        const Array<T> x(b, on);
        const Array<T> y(later, on);
        posv(uplo, factor.lend(), x.lend()).wait();
        potrs(uplo, factor.lend(), y.lend()).wait();
        expect_cholesky_factor(uplo, factor.get(), a);
        EXPECT_TRUE(solves(a, x.get(), b));
        EXPECT_TRUE(solves(a, y.get(), later));
      }
    }
  });
}

TYPED_TEST(Solvers, GesvAndGetrs) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      SCOPED_TRACE(label(n));
      const auto a = Dense<T>::random(n, n);
      const auto b = Dense<T>::random(n, on.size() - n);
      const Array<T> factors(a, on);
      const Array<Index> pivots(Dense<Index>(n, 1), on);
      const Array<T> x(b, on);
      gesv(factors.lend(), pivots.lend(), x.lend()).wait();
      expect_lu_factors(factors.get(), pivots.get(), a);
      EXPECT_TRUE(solves(a, x.get(), b));
      for (const Op op : ops) {
        const auto later = Dense<T>::random(n, 5);
        const Array<T> y(later, on);
        getrs(op, factors.lend(), pivots.lend(), y.lend()).wait();
        EXPECT_TRUE(solves(with_op(op, a), y.get(), later));
      }
    }
  });
}

TYPED_TEST(Solvers, Trtrs) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    auto a = Dense<T>::triangular(n);
    const auto b = Dense<T>::random(n, 2);
    for (const Uplo uplo : uplos) {
      for (const Op op : ops) {
        for (const Diag diag : diags) {
          const Array<T> matrix(a.only(uplo, diag), on);
          const Array<T> x(b, on);
          trtrs(uplo, op, diag, matrix.lend(), x.lend()).wait();
          EXPECT_TRUE(solves(with_op(op, a.triangle(uplo, diag)), x.get(), b)) << label(uplo, op, diag);
        }
      }
    }
    a(n - 2, n - 2) = 0;
    const Array<T> singular(a, on);
    const Array<T> x(b, on);
    EXPECT_EQ(trtrs(Uplo::lower, Op::none, Diag::non_unit, singular.lend(), x.lend()).info(), n - 1);
    EXPECT_EQ(x.get(), b);
  });
}

TYPED_TEST(Solvers, LauumAndPotri) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      for (const Uplo uplo : uplos) {
        SCOPED_TRACE(label(uplo, n));
        const auto a = Dense<T>::definite(n);
        const auto lower = a.triangle(Uplo::lower);
        const auto square = with_op(Op::adjoint, lower) * lower;
        const Array<T> result(a.only(uplo), on);
        lauum(uplo, result.lend()).wait();
        EXPECT_TRUE(close(result.get().mirrored(uplo, Op::adjoint), square, n, square.norm()));

        result.set(a.only(uplo));
        potrf(uplo, result.lend()).wait();
        potri(uplo, result.lend()).wait();
        const auto inverse = result.get().mirrored(uplo, Op::adjoint);
        EXPECT_TRUE(same(result.get(), inverse.only(uplo)));
        EXPECT_TRUE(solves(a, inverse, Dense<T>::identity(n)));
      }
    }
  });
}

TYPED_TEST(Solvers, Getri) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      auto a = Dense<T>::random(n, n);
      const Array<T> result(a, on);
      const Array<Index> pivots(Dense<Index>(n, 1), on);
      getrf(result.lend(), pivots.lend()).wait();
      getri(result.lend(), pivots.lend()).wait();
      EXPECT_TRUE(solves(result.get(), a, Dense<T>::identity(n))) << n;
      if (n == 0) continue;
      a(n / 2, n / 2) = 0;
      result.set(a);
      EXPECT_EQ(getri(result.lend(), pivots.lend()).info(), n / 2 + 1);
      EXPECT_EQ(result.get(), a);
    }
  });
}

// Powers of two scale exactly, so the results are judged after scaling them back.
TYPED_TEST(Solvers, IllConditionedAndBadlyScaled) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const auto power = [](Index i) {
      return static_cast<int>(i % 3 - 1) * std::numeric_limits<Real<T>>::max_exponent / 3;
    };
    const auto up = [&](Index i, Index) { return power(i); };
    const auto both = [&](Index i, Index j) { return power(i) + power(j); };
    const auto b = Dense<T>::random(n, 2);
    const auto general = conditioned<T>(n, n, 0.01 / epsilon<T>);
    const Array<T> a(general.scaled([&](Index, Index j) { return power(j); }), on);
    const Array<T> x(b, on);
    const Pivots pivots(n, 1);
    gesv(a.lend(), pivots, x.lend()).wait();
    EXPECT_TRUE(solves(general, x.get().scaled(up), b));
    getri(a.lend(), pivots).wait();
    EXPECT_TRUE(solves(a.get().scaled(up), general, Dense<T>::identity(n)));

    const auto definite = conditioned<T>(n, n, 0.01 / epsilon<T>, true);
    a.set(definite.scaled(both));
    x.set(b.scaled(up));
    posv(Uplo::upper, a.lend(), x.lend()).wait();
    EXPECT_TRUE(solves(definite, x.get().scaled(up), b));
    potri(Uplo::upper, a.lend()).wait();
    EXPECT_TRUE(solves(definite, a.get().mirrored(Uplo::upper, Op::adjoint).scaled(both), Dense<T>::identity(n)));
  });
}

TYPED_TEST(Solvers, ManyTiles) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = std::min<Index>(7 * on.size(), 450);
    check_potrf<T>(on, Uplo::upper, n);
    check_getrf<T>(on, n, n + 1);
    check_geqrf(on, Dense<T>::random(n + 1, n));
    check_trtri<T>(on, Uplo::lower, Diag::non_unit, n);
    check_syrk<T>(on, Uplo::lower, Op::none, n, n / 2);
    check_trsm<T>(on, Side::left, Uplo::upper, Op::none, Diag::non_unit, n, n / 2);
  });
}

}  // namespace
}  // namespace tilery::test
