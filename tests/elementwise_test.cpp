// Copies, sums and fills.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using Elementwise = Arranged<Parameter>;
TYPED_TEST_SUITE(Elementwise, Everywhere, Names);

TYPED_TEST(Elementwise, CopyAndTranspose) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index m : on.sizes()) {
      const auto a = Dense<T>::random(m, on.size());
      const Array<T> from(a, on);
      const Array<T> to(Dense<T>(m, on.size()), on);
      const Array<T> across(Dense<T>(on.size(), m), on);
      copy(from.lend(), to.lend()).wait();
      transpose(from.lend(), across.lend()).wait();
      EXPECT_EQ(to.get(), a);
      EXPECT_EQ(across.get(), with_op(Op::transpose, a));
    }
  });
}
TYPED_TEST(Elementwise, AddScaleAndShift) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const T alpha = number<T>(0.5, -2);
    const T beta = number<T>(-3, 1);
    const auto a = Dense<T>::random(on.size(), on.size() + 2);
    const auto b = Dense<T>::random(a.rows, a.cols);
    const Array<T> result(b, on);
    for (const Op op : ops) {
      result.set(b);
      add(op, alpha, Array<T>(with_op(op, a), on).lend(), beta, result.lend()).wait();
      EXPECT_TRUE(close(result.get(), combine(alpha, a, beta, b), 1, b.norm()));
    }
    result.set(b);
    scale(beta, result.lend());
    shift_diagonal(alpha, result.lend().transposed()).wait();
    EXPECT_TRUE(close(result.get(), combine(alpha, Dense<T>::identity(a.cols).block(0, 0, a.rows, a.cols), beta, b), 1,
                      b.norm()));
    result.set(Dense<T>(a.rows, a.cols, nan));
    scale(0, result.lend()).wait();
    EXPECT_EQ(result.get(), Dense<T>(a.rows, a.cols));
  });
}
TYPED_TEST(Elementwise, FillFromACallback) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const auto element = [](Index i, Index j) { return number<T>(static_cast<double>(1000 * i + j), 1); };
    const Array<T> a(Dense<T>(on.size(), on.size() + 2), on);
    fill(a.lend().transposed(), element);
    EXPECT_EQ(with_op(Op::transpose, a.get()), Dense<T>::of(on.size() + 2, on.size(), element));
    const auto fail = [&] { fill(a.lend(), [](Index, Index) -> T { throw std::domain_error("my reason"); }); };
    EXPECT_THAT(fail, testing::ThrowsMessage<Error>(testing::HasSubstr("my reason")));
  });
}
TYPED_TEST(Elementwise, RandomMatricesDependOnTheSeedAlone) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const Array<T> a(Dense<T>(n, n + 1), on);
    const Array<T> across(Dense<T>(n + 1, n), on);
    fill_random(a.lend(), 7).wait();
    fill_random(across.lend().transposed(), 7).wait();
    configure({.devices = Devices::cpu});
    const Matrix<T> larger(250, 250);
    fill_random(larger, 7);
    EXPECT_EQ(a.get(), content(larger).block(0, 0, n, n + 1));
    EXPECT_EQ(a.get(), with_op(Op::transpose, across.get()));
    EXPECT_NEAR(std::real(dot(larger, larger)) / (250 * 250), is_complex<T> ? 2.0 / 3 : 1.0 / 3, 0.01);
    const Matrix<T> other(250, 250);
    fill_random(other, 8);
    EXPECT_LT(std::abs(dot(larger, other)) / (250 * 250), 0.01);
  });
}

}  // namespace
}  // namespace tilery::test
