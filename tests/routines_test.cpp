// Every variant of every routine, at sizes around the tile's edge.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using Routines = Arranged<Parameter>;
TYPED_TEST_SUITE(Routines, Everywhere, Names);

TYPED_TEST(Routines, Copy) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index m : on.sizes()) {
      const auto a = Dense<T>::random(m, on.size());
      const Array<T> from(a, on);
      const Array<T> to(Dense<T>(m, on.size()), on);
      const Array<T> across(Dense<T>(on.size(), m), on);
      copy(from.lend(), to.lend()).wait();
      copy(from.lend(), across.lend().transposed()).wait();
      EXPECT_EQ(to.get(), a);
      EXPECT_EQ(across.get(), apply(Op::transpose, a));
    }
  });
}

TYPED_TEST(Routines, Gemm) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    for (const Op op_a : ops) {
      for (const Op op_b : ops) check_gemm<T>(on, op_a, op_b, n, n - 3, n + 2);
    }
    for (const Index size : on.sizes()) {
      check_gemm<T>(on, Op::none, Op::none, size, n, n);
      check_gemm<T>(on, Op::transpose, Op::none, n, size, n, 1, 0);
      check_gemm<T>(on, Op::none, Op::transpose, n, n, size);
      check_gemm<T>(on, Op::transpose, Op::transpose, size, size, size, -1, 1);
    }
  });
}

TYPED_TEST(Routines, GemmIntoRowMajorMemory) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const auto a = Dense<T>::random(on.size(), on.size() - 2);
    const auto b = Dense<T>::random(a.cols, on.size() + 1);
    const Array<T> left(a, on);
    const Array<T> right(b, on);
    const Array<T> result(Dense<T>(b.cols, a.rows), on);
    gemm(Op::none, Op::none, 1, left.lend(), right.lend(), 0, result.lend().transposed()).wait();
    EXPECT_TRUE(close(apply(Op::transpose, result.get()), a * b, 1, a.norm() * b.norm()));
  });
}

TYPED_TEST(Routines, Syrk) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Uplo uplo : uplos) {
      for (const Op op : ops) check_syrk<T>(on, uplo, op, on.size(), on.size() - 3);
      for (const Index size : on.sizes()) {
        check_syrk<T>(on, uplo, Op::none, size, on.size(), 1, 0);
        check_syrk<T>(on, uplo, Op::transpose, on.size(), size);
      }
    }
  });
}

TYPED_TEST(Routines, Trsm) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Side side : {Side::left, Side::right}) {
      for (const Uplo uplo : uplos) {
        for (const Op op : ops) {
          for (const Diag diag : diags) check_trsm<T>(on, side, uplo, op, diag, on.size(), on.size() - 4);
        }
        for (const Index size : on.sizes()) {
          check_trsm<T>(on, side, uplo, Op::none, Diag::non_unit, size, on.size() - size);
        }
      }
    }
  });
}

TYPED_TEST(Routines, Trtri) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      for (const Uplo uplo : uplos) {
        for (const Diag diag : diags) check_trtri<T>(on, uplo, diag, n);
      }
    }
  });
}

TYPED_TEST(Routines, Potrf) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      for (const Uplo uplo : uplos) check_potrf<T>(on, uplo, n);
    }
  });
}

TYPED_TEST(Routines, Getrf) {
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

TYPED_TEST(Routines, PosvAndPotrs) {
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

TYPED_TEST(Routines, GesvAndGetrs) {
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
        EXPECT_TRUE(solves(apply(op, a), y.get(), later));
      }
    }
  });
}

TYPED_TEST(Routines, ManyTiles) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = std::min<Index>(7 * on.size(), 450);
    check_potrf<T>(on, Uplo::upper, n);
    check_getrf<T>(on, n, n + 1);
    check_trtri<T>(on, Uplo::lower, Diag::non_unit, n);
    check_syrk<T>(on, Uplo::lower, Op::none, n, n / 2);
    check_trsm<T>(on, Side::left, Uplo::upper, Op::none, Diag::non_unit, n, n / 2);
  });
}

}  // namespace
}  // namespace tilery::test
