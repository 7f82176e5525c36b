// QR and least squares.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using Qr = Arranged<Parameter>;
TYPED_TEST_SUITE(Qr, Everywhere, Names);

TYPED_TEST(Qr, Geqrf) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const Index n : on.sizes()) {
      check_geqrf(on, Dense<T>::random(n, on.size()));
      check_geqrf(on, Dense<T>::random(on.size() + 1, n));
    }
    check_geqrf<T>(
        on, Dense<T>::random(on.size(), on.size() - 1), [](Index) { return 0; }, true);
  });
}
TYPED_TEST(Qr, IsStableForAnyInput) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    constexpr int far = std::numeric_limits<Real<T>>::max_exponent - std::numeric_limits<Real<T>>::digits - 4;
    auto a = Dense<T>::random(n + 9, n);
    check_geqrf<T>(on, a, [](Index) { return far; });
    check_geqrf<T>(on, a, [](Index) { return -far; });
    check_geqrf<T>(on, a, [](Index j) { return static_cast<int>(j % 3 - 1) * far; });
    check_geqrf(on, conditioned<T>(n + 9, n, 1e25));
    a.put(0, 3, a.block(0, 1, a.rows, 1));
    a.put(0, 2, Dense<T>(a.rows, 1));
    check_geqrf(on, a);
    check_geqrf(on, Dense<T>(n, n));
  });
}
TYPED_TEST(Qr, KeepsTinyRowsAndLeavesATriangleAlone) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Real<T> t = std::numeric_limits<Real<T>>::min() * 1024;
    const Array<T> graded({{1, 2}, {3 * t, 4 * t}}, on);
    geqrf(graded.lend(), Matrix<T>(2, 1)).wait();
    EXPECT_NEAR(std::abs(graded.get()(1, 1)) / t, 2, 16 * epsilon<T>);

    const auto upper = Dense<T>::definite(on.size()).triangle(Uplo::upper);
    const Array<T> a(upper, on);
    const Array<T> tau(Dense<T>(on.size(), 1, 1), on);
    geqrf(a.lend(), tau.lend()).wait();
    EXPECT_EQ(a.get(), upper);
    EXPECT_EQ(tau.get(), Dense<T>(on.size(), 1));
  });
}
TYPED_TEST(Qr, UnmqrAndUngqr) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index m = on.size() + 2;
    for (const Index k : {Index{0}, on.sizes()[4], on.size()}) {
      const Array<T> a(Dense<T>::random(m, on.size()), on);
      const Array<T> tau(Dense<T>(k, 1), on);
      geqrf(a.lend().block(0, 0, m, k), tau.lend()).wait();
      const auto q = lapack_q_times(a.get(), tau.get(), Dense<T>::identity(m));
      for (const Side side : sides) {
        for (const Op op : ops) {
          const auto c = side == Side::left ? Dense<T>::random(m, m - 5) : Dense<T>::random(3, m);
          const Array<T> result(c, on);
          ormqr(side, op, a.lend(), tau.lend(), result.lend()).wait();
          EXPECT_TRUE(close(result.get(), side == Side::left ? with_op(op, q) * c : c * with_op(op, q), m, c.norm()))
              << label(k, side, op);
        }
      }
      orgqr(a.lend(), tau.lend()).wait();
      EXPECT_TRUE(close(a.get(), q.block(0, 0, m, on.size()), m, 1)) << k;
    }
  });
}
// X is made first. For least squares B is A X plus a vector orthogonal to A; for least
// norm X is in the range of A^H.
template <class T>
void check_gels(const Arrangement& on, Op op, Index rows, Index cols, Index count) {
  SCOPED_TRACE("gels " + label(op, rows, cols));
  const Index longer = std::max(rows, cols);
  auto a = conditioned<T>(rows, cols, 10);
  auto stray = Dense<T>(rows, count);
  if (rows > cols) {  // the last row repeats the first, so their difference is orthogonal to A
    a.put(rows - 1, 0, a.block(0, 0, 1, cols));
    stray(0, 0) = 1;
    stray(rows - 1, 0) = cols > 0 ? -1 : 1;
  }
  const auto x = rows >= cols ? Dense<T>::random(cols, count) : with_op(Op::adjoint, a) * Dense<T>::random(rows, count);
  Dense<T> b(longer, count, nan);
  b.put(0, 0, combine(T{1}, a * x, T{1}, stray));
  const Array<T> matrix(with_op(op, a), on);
  const Array<T> result(b, on);
  gels(op, matrix.lend(), result.lend()).wait();
  EXPECT_TRUE(close(result.get().block(0, 0, cols, count), x, longer, x.norm()));
}

TYPED_TEST(Qr, Gels) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index longer = on.size() + 6;
    for (const Op op : ops) {
      check_gels<T>(on, op, on.size(), on.size(), 1);
      check_gels<T>(on, op, longer, on.sizes()[4], 2);
      check_gels<T>(on, op, on.sizes()[4], longer, longer);
    }
    for (const Index n : on.sizes()) {
      check_gels<T>(on, Op::none, longer, n, 3);
      check_gels<T>(on, Op::none, n, longer, 3);
    }
  });
}
// From the host, these lie in stacks of tiles.
TYPED_TEST(Qr, TallAndThin) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size() / 2 + 3;
    const Index m = 17 * n + 1;
    check_geqrf(on, Dense<T>::random(m, n));
    check_getrf<T>(on, m, n);
    check_getrf<T>(on, m, n, true);
    for (const Op op : {Op::none, Op::adjoint}) {
      check_gels<T>(on, op, m, n, 2);
      check_gels<T>(on, op, n, m, n);
    }
  });
}

// Integers up to 127 stay exact: as the smallest subnormal numbers, and just under overflow.
template <class T>
constexpr int tiny = std::numeric_limits<Real<T>>::min_exponent - std::numeric_limits<Real<T>>::digits;
template <class T>
constexpr int huge = std::numeric_limits<Real<T>>::max_exponent - 7;

template <class T>
Dense<T> whole_numbers(Index rows, Index cols) {
  const auto a = Dense<T>::random(rows, cols);
  return Dense<T>::of(rows, cols, [&](Index i, Index j) {
    return number<T>(std::round(127 * std::real(a(i, j))), std::round(127 * std::imag(a(i, j))));
  });
}

template <class T>
Dense<T> times_power(const Dense<T>& a, int power) {
  return a.scaled([&](Index, Index) { return power; });
}

TYPED_TEST(Qr, SolversRescaleTheEndsOfTheRange) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.sizes()[4], m = 16 * n + 1;
    auto a = whole_numbers<T>(m, n);
    a.put(0, 0, Dense<T>(n, n));  // so that the first tile does not tell the scale
    const auto b = whole_numbers<T>(m, 2);
    for (const Op op : {Op::none, Op::adjoint}) {
      const auto solve = [&](int power_of_a, int power_of_b, bool by_object) {
        const Array<T> matrix(times_power(by_object ? with_op(op, a) : a, power_of_a), on);
        const Array<T> x(times_power(b, power_of_b), on);
        if (!by_object) gels(op, matrix.lend(), x.lend()).wait();
        const auto solution =
            by_object ? content(QR(matrix.lend()).solve(x.lend().block(0, 0, op == Op::none ? m : n, 2))) : x.get();
        return times_power(solution.block(0, 0, op == Op::none ? n : m, 2), power_of_a - power_of_b);
      };
      const auto x = solve(0, 0, false);
      for (const auto& [of_a, of_b] :
           {std::pair{tiny<T>, tiny<T>}, {huge<T>, huge<T>}, {tiny<T>, tiny<T> + 90}, {huge<T> - 90, huge<T>}}) {
        EXPECT_TRUE(close(solve(of_a, of_b, false), x, 1, x.norm())) << label(op, of_a, of_b);
        EXPECT_TRUE(close(solve(of_a, of_b, true), x, m, x.norm())) << "QR " << label(op, of_a, of_b);
      }
    }
  });
}

// The first bands are within the range, and may be finished before the last one is seen.
TYPED_TEST(Qr, GelsRescalesForALateColumn) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size() / 2 + 3, m = 17 * n + 1;
    const auto a = whole_numbers<T>(m, n), b = whole_numbers<T>(m, 2);
    for (const Index late : {n / 2, n - 1}) {
      const auto solve = [&](int power) {
        const auto power_of = [&](Index col) { return col == late ? power : power / 2; };
        const Array<T> matrix(a.scaled([&](Index, Index j) { return power_of(j); }), on);
        const Array<T> x(times_power(b, power * 3 / 4), on);
        gels(Op::none, matrix.lend(), x.lend()).wait();
        return x.get().block(0, 0, n, 2).scaled([&](Index i, Index) { return power_of(i) - power * 3 / 4; });
      };
      const auto x = solve(0);
      EXPECT_TRUE(close(solve(huge<T>), x, 1, x.norm())) << late;
    }
  });
}

TYPED_TEST(Qr, ObjectUndoesItsScaling) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.sizes()[4];
    const auto a = whole_numbers<T>(n, n);
    const QR plain(Array<T>(a, on).lend()), scaled(Array<T>(times_power(a, huge<T>), on).lend());
    const double log_abs = plain.logdet().log_abs + static_cast<double>(n * huge<T>) * std::log(2.0);
    EXPECT_NEAR(scaled.logdet().log_abs, log_abs, 16 * epsilon<T> * log_abs);
    EXPECT_NEAR(scaled.rcond(), plain.rcond(), 0.01 * plain.rcond());

    constexpr int large = huge<T> - 12;  // out of range, but the inverse is not subnormal
    const auto small = times_power(a, -4), inverse = content(QR(Array<T>(small, on).lend()).inverse());
    const auto got = content(QR(Array<T>(times_power(small, large), on).lend()).inverse());
    EXPECT_TRUE(close(times_power(got, large), inverse, n, inverse.norm()));
  });
}

TYPED_TEST(Qr, GelsFailsOnAZeroColumn) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    auto a = Dense<T>::random(on.size() + 3, on.size());
    a.put(0, on.size() - 2, Dense<T>(a.rows, 1));
    auto b = Dense<T>::random(a.rows, 2);
    b(0, 0) = std::numeric_limits<Real<T>>::max();  // which asks for rescaling
    const Array<T> matrix(a, on);
    const Array<T> x(b, on);
    EXPECT_EQ(gels(Op::none, matrix.lend(), x.lend()).info(), on.size() - 1);
    EXPECT_EQ(x.get(), b);
  });
}

}  // namespace
}  // namespace tilery::test
