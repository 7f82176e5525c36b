// The factor objects.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using Factors = Arranged<Parameter>;
TYPED_TEST_SUITE(Factors, Everywhere, Names);

TYPED_TEST(Factors, OfSquareMatrices) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const auto b = Dense<T>::random(n, 3);
    const auto definite = Dense<T>::definite(n);
    const auto general = Dense<T>::random(n, n);
    const Array<T> rhs(b, on);
    for (const Uplo uplo : uplos) {
      const Array<T> a(definite.only(uplo), on);
      const Cholesky cholesky(a.lend(), uplo);
      EXPECT_TRUE(solves(definite, content(cholesky.solve(rhs.lend())), b));
      const auto inverse = content(cholesky.inverse());
      EXPECT_TRUE(solves(definite, inverse, Dense<T>::identity(n)));
      EXPECT_THAT(cholesky.rcond() * definite.norm() * inverse.norm(),
                  testing::AllOf(testing::Gt(0.99), testing::Lt(5)));
      EXPECT_TRUE(same(a.get(), definite.only(uplo)));
    }
    const Array<T> a(general, on);
    const LU lu(a.lend());
    EXPECT_TRUE(solves(with_op(Op::adjoint, general), content(lu.solve(rhs.lend(), Op::adjoint)), b));
    const auto inverse = content(lu.inverse());
    EXPECT_TRUE(solves(inverse, general, Dense<T>::identity(n)));
    EXPECT_THAT(lu.rcond() * general.norm() * inverse.norm(), testing::AllOf(testing::Gt(0.9), testing::Lt(5)));
    EXPECT_EQ(a.get(), general);
    EXPECT_EQ(rhs.get(), b);
  });
}
TYPED_TEST(Factors, OfRectangles) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.sizes()[4];
    const auto tall = conditioned<T>(on.size(), n, 10);
    for (const Op op : {Op::none, Op::adjoint}) {
      const auto a = with_op(op, tall);
      const auto b = Dense<T>::random(a.rows, 2);
      const QR qr(Array<T>(a, on).lend());
      const auto inverse = content(qr.inverse());
      const auto projection = op == Op::none ? a * inverse : inverse * a;
      EXPECT_TRUE(close(op == Op::none ? inverse * a : a * inverse, Dense<T>::identity(n), on.size(), 10));
      EXPECT_TRUE(close(projection, with_op(Op::adjoint, projection), on.size(), 10));
      EXPECT_TRUE(close(content(qr.solve(Array<T>(b, on).lend())), inverse * b, on.size(), 10 * b.norm()));
      EXPECT_THAT(qr.rcond(), testing::AllOf(testing::Gt(0.1 / n), testing::Lt(0.3)));
      EXPECT_THROW(static_cast<void>(qr.logdet()), InvalidArgument);
    }
  });
}
TYPED_TEST(Factors, FailureReachesEveryResult) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Matrix<T> zeros(on.size(), on.size());
    const Matrix<T> b(on.size(), 1);
    const Cholesky cholesky(zeros);
    const LU lu(zeros);
    const QR qr(zeros);
    const std::array pending{lu.solve(b), lu.solve(b)};
    for (const Matrix<T>& x : pending) EXPECT_THROW(x.wait(), NumericalError);
    for (int twice = 0; twice < 2; ++twice) {
      EXPECT_THROW(cholesky.solve(b).wait(), NumericalError);
      EXPECT_THROW(cholesky.inverse().wait(), NumericalError);
      EXPECT_THROW(static_cast<void>(cholesky.logdet()), NumericalError);
      EXPECT_THROW(static_cast<void>(cholesky.rcond()), NumericalError);
      EXPECT_THROW(lu.solve(b).wait(), NumericalError);
      EXPECT_THROW(lu.inverse().wait(), NumericalError);
      EXPECT_THROW(qr.solve(b).wait(), NumericalError);
      EXPECT_THROW(qr.inverse().wait(), NumericalError);
      EXPECT_EQ(cholesky.info() + lu.info(), 2);
      EXPECT_EQ(lu.rcond() + qr.rcond(), 0);
      EXPECT_EQ(lu.logdet().sign + qr.logdet().sign, T{0});
    }
  });
}

}  // namespace
}  // namespace tilery::test
