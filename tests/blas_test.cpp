// Every variant of level 3 BLAS, at sizes around the tile's edge.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using Blas = Arranged<Parameter>;
TYPED_TEST_SUITE(Blas, Everywhere, Names);

TYPED_TEST(Blas, Gemm) {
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

TYPED_TEST(Blas, GemmIntoRowMajorMemory) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const auto a = Dense<T>::random(on.size(), on.size() - 2);
    const auto b = Dense<T>::random(a.cols, on.size() + 1);
    const Array<T> left(a, on);
    const Array<T> right(b, on);
    const Array<T> result(Dense<T>(b.cols, a.rows), on);
    gemm(Op::none, Op::none, 1, left.lend(), right.lend(), 0, result.lend().transposed()).wait();
    EXPECT_TRUE(close(with_op(Op::transpose, result.get()), a * b, 1, a.norm() * b.norm()));
  });
}

TYPED_TEST(Blas, Syrk) {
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

// A Hermitian matrix's diagonal is given with NaN for its imaginary part, which must not be read.
template <class T>
Dense<T> as_given(const Dense<T>& a, Uplo uplo, Op mirror) {
  auto given = a.only(uplo);
  for (Index i = 0; mirror == Op::adjoint && i < a.rows; ++i) given(i, i) = number<T>(std::real(a(i, i)), nan);
  return given;
}

template <class T>
void check_symm(const Arrangement& on, Side side, Uplo uplo, Op mirror, Index n, T beta) {
  SCOPED_TRACE("symm " + label(side, uplo, mirror, n));
  const bool left = side == Side::left;
  const T alpha = number<T>(0.7, 0.2);
  const auto a = Dense<T>::random(n, n).mirrored(uplo, mirror);
  const auto b = left ? Dense<T>::random(n, on.size() - 3) : Dense<T>::random(on.size() - 3, n);
  const auto c = Dense<T>::random(b.rows, b.cols);
  const Array<T> matrix(as_given(a, uplo, mirror), on);
  const Array<T> other(b, on);
  const Array<T> result(beta == T{0} ? Dense<T>(b.rows, b.cols, nan) : c, on);
  (mirror == Op::adjoint ? hemm<T> : symm<T>)(side, uplo, alpha, matrix.lend(), other.lend(), beta, result.lend())
      .wait();
  EXPECT_TRUE(close(result.get(), combine(alpha, left ? a * b : b * a, beta, c), 1, a.norm() * b.norm() + c.norm()));
}

TYPED_TEST(Blas, SymmAndHemm) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Op mirror : {Op::transpose, Op::adjoint}) {
      for (const Side side : sides) {
        for (const Uplo uplo : uplos) check_symm(on, side, uplo, mirror, on.size(), number<T>(-0.3, 1));
      }
    }
    for (const Index n : on.sizes()) check_symm(on, Side::left, Uplo::lower, Op::adjoint, n, T{0});
  });
}

// herk, or with `twice` syr2k or her2k.
template <class T>
void check_rank_update(const Arrangement& on, Uplo uplo, Op op, Op mirror, bool twice, Index n, Index k) {
  SCOPED_TRACE("rank update " + label(uplo, op, mirror, twice, n, k));
  const T alpha = number<T>(0.7, twice ? -0.4 : 0);
  const Real<T> beta = -1.5;
  const auto a = Dense<T>::random(n, k);
  const auto b = twice ? Dense<T>::random(n, k) : a;
  const auto c = Dense<T>::random(n, n).mirrored(uplo, mirror);
  const Array<T> first(with_op(op, a), on);
  const Array<T> second(with_op(op, b), on);
  const Array<T> result(as_given(c, uplo, mirror), on);
  if (!twice) {
    herk(uplo, op, std::real(alpha), first.lend(), beta, result.lend()).wait();
  } else if (mirror == Op::adjoint) {
    her2k(uplo, op, alpha, first.lend(), second.lend(), beta, result.lend()).wait();
  } else {
    syr2k(uplo, op, alpha, first.lend(), second.lend(), beta, result.lend()).wait();
  }
  const auto term = combine(alpha, a * with_op(mirror, b), T{0}, c);
  const auto wanted = combine(T{1}, combine(T{1}, term, T(twice ? 1 : 0), with_op(mirror, term)), T(beta), c);
  const auto got = result.get();
  EXPECT_TRUE(same(got, got.mirrored(uplo, mirror).only(uplo)));
  EXPECT_TRUE(close(got.mirrored(uplo, mirror), wanted, 1, a.norm() * with_op(mirror, b).norm() + c.norm()));
}

TYPED_TEST(Blas, HerkSyr2kAndHer2k) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const auto& [mirror, twice] : {std::pair{Op::adjoint, false}, {Op::adjoint, true}, {Op::transpose, true}}) {
      for (const Uplo uplo : uplos) {
        for (const Op op : {Op::none, mirror})
          check_rank_update<T>(on, uplo, op, mirror, twice, on.size(), on.size() - 3);
      }
    }
    for (const Index n : on.sizes())
      check_rank_update<T>(on, Uplo::upper, Op::none, Op::adjoint, true, n, on.size() - n);
  });
}

template <class T>
void check_trmm(const Arrangement& on, Side side, Uplo uplo, Op op, Diag diag, Index order) {
  SCOPED_TRACE("trmm " + label(side, uplo, op, diag, order));
  const bool left = side == Side::left;
  const T alpha = number<T>(-0.6, 0.3);
  const auto a = Dense<T>::random(order, order);
  const auto b = left ? Dense<T>::random(order, on.size() - 4) : Dense<T>::random(on.size() - 4, order);
  const Array<T> matrix(a.only(uplo, diag), on);
  const Array<T> result(b, on);
  trmm(side, uplo, op, diag, alpha, matrix.lend(), result.lend()).wait();
  const auto triangle = with_op(op, a.triangle(uplo, diag));
  EXPECT_TRUE(
      close(result.get(), combine(alpha, left ? triangle * b : b * triangle, T{0}, b), 1, triangle.norm() * b.norm()));
}

TYPED_TEST(Blas, Trmm) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Side side : sides) {
      for (const Uplo uplo : uplos) {
        for (const Op op : ops) {
          for (const Diag diag : diags) check_trmm<T>(on, side, uplo, op, diag, on.size());
        }
      }
    }
    for (const Index n : on.sizes()) check_trmm<T>(on, Side::left, Uplo::upper, Op::none, Diag::non_unit, n);
  });
}

// With one tile, these are halved, and B is taken in parts.
TYPED_TEST(Blas, LargeTrianglesAndWideOperands) {
  using T = typename TypeParam::T;
  const Arrangement on = TypeParam::Where::arrangements().at(0);
  Settings settings = on.settings;
  settings.tile = 9000;
  configure(settings);
  for (const auto& [n, cols] : {std::pair{1100, 3}, {3, 8300}}) {
    const auto a = Dense<T>::definite(n).triangle(Uplo::lower);
    const auto b = Dense<T>::random(n, cols);
    const auto matrix = owned(a);
    const auto result = owned(b);
    trmm(Side::left, Uplo::lower, Op::none, Diag::non_unit, 1, matrix, result);
    trmm(Side::left, Uplo::lower, Op::adjoint, Diag::non_unit, 1, matrix, result);
    lauum(Uplo::lower, matrix);
    hemm(Side::left, Uplo::lower, 1, matrix, owned(b), 1, result);
    const auto once = with_op(Op::adjoint, a) * (a * b);
    EXPECT_TRUE(close(content(result), combine(T{1}, once, T{1}, once), 3, once.norm())) << n;
  }
}

TYPED_TEST(Blas, Trsm) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Side side : sides) {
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

}  // namespace
}  // namespace tilery::test
