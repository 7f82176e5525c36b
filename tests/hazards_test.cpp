// Calls behave as if they ran in order and read their inputs first, and failures travel with the data.
#include <bit>
#include <thread>

#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using Hazards = Arranged<Parameter>;
TYPED_TEST_SUITE(Hazards, OnBoth<double>, Names);

TYPED_TEST(Hazards, OutputIsAlsoAnInput) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const auto a = Dense<T>::triangular(n);
    const auto transposed = with_op(Op::transpose, a);
    const Array<T> array(a, on);
    gemm(Op::none, Op::transpose, 1, array.lend(), array.lend(), 1, array.lend()).wait();
    EXPECT_TRUE(close(array.get(), combine(T{1}, a * transposed, T{1}, a), n, a.norm()));

    array.set(a);
    syrk(Uplo::lower, Op::transpose, 1, array.lend(), 0, array.lend()).wait();
    EXPECT_TRUE(close(array.get().triangle(Uplo::lower), (transposed * a).triangle(Uplo::lower), n, a.norm()));

    array.set(a);
    trsm(Side::left, Uplo::upper, Op::none, Diag::non_unit, 1, array.lend(), array.lend()).wait();
    EXPECT_TRUE(solves(a.triangle(Uplo::upper), array.get(), a));

    array.set(a);
    copy(array.lend().transposed(), array.lend()).wait();
    EXPECT_EQ(array.get(), transposed);
  });
}

TYPED_TEST(Hazards, PivotsMayLieInTheOutput) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    // Each row changes places with the last. As elements, the pivots are subnormal numbers.
    const Dense<T> pivots(n, 1, std::bit_cast<T>(n));
    auto b = Dense<T>::random(n, 3);
    b.put(0, 0, pivots);
    const Array<T> x(b, on);
    getrs(Op::none, owned(Dense<T>::identity(n)), Pivots(x.lend().block(0, 0, n, 1).view()), x.lend()).wait();
    EXPECT_EQ(x.get(), Dense<T>::of(n, 3, [&](Index i, Index j) { return b((i + n - 1) % n, j); }));

    // These factors are an identity up to rounding. The pivots start below its corner, and end under its last row.
    Dense<T> factors(n + 1, n);
    factors.put(0, 0, Dense<T>::identity(n));
    factors.put(1, 0, pivots);
    const Array<T> a(factors, on);
    getri(a.lend().block(0, 0, n, n), Pivots(a.lend().block(1, 0, n, 1).view())).wait();
    const auto inverse = Dense<T>::of(n, n, [&](Index i, Index j) { return j == (i + n - 1) % n; });
    EXPECT_TRUE(close(a.get().block(0, 0, n, n), inverse, 1, 1));
  });
}

TYPED_TEST(Hazards, RandomViewsOfOneBufferWithoutWaits) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    for (const bool borrowed : {true, false}) {
      const Index n = on.size();
      auto expected = Dense<T>::random(n, n);
      const Array<T> array(expected, on);
      const std::array loans{borrowed ? array.lend() : owned(expected), array.lend()};
      std::mt19937 random(n);
      const auto below = [&](Index limit) { return static_cast<Index>(random() % limit); };
      const auto pick = [&](Index rows, Index cols) {
        const Index row = below(n - rows + 1);
        const Index col = below(n - cols + 1);
        const Matrix<T>& loan = loans.at(borrowed ? below(2) : 0);
        return std::tuple(loan.block(row, col, rows, cols), expected.block(row, col, rows, cols), row, col);
      };
      for (int step = 0; step < 25; ++step) {
        const auto size = [&] { return below(4) == 0 ? n : 1 + below(n); };  // whole views recur, and are reused
        const Index rows = size();
        const Index cols = size();
        const Index depth = size();
        const auto [a, a_values, a_row, a_col] = pick(rows, depth);
        const auto [b, b_values, b_row, b_col] = pick(depth, cols);
        const auto [c, c_values, row, col] = pick(rows, cols);
        const T alpha = 0.5 / std::sqrt(depth);
        const T beta = step % 7 == 3 ? 0 : -1;
        gemm(Op::none, Op::none, alpha, a, b, beta, c);
        expected.put(row, col, combine(alpha, a_values * b_values, beta, c_values));
      }
      loans[0].wait();
      EXPECT_TRUE(close(borrowed ? array.get() : content(loans[0]), expected, n, expected.norm())) << borrowed;
    }
  });
}

using HazardsOnCpus = WithSettings;

TEST_F(HazardsOnCpus, WriterWaitsForAReaderThatIsHeldUp) {
  const Index n = 256;
  const Index depth = 60 * n;  // a chain of tasks on one tile, which leaves the other cores free
  configure({.devices = Devices::cpu, .tile = n});
  const auto a = owned(Dense<double>(n, n, 1));
  const auto wide = owned(Dense<double>(n, depth, 1));
  const Matrix<double> late(n, n);
  const Matrix<double> product(n, n);
  const Matrix<double> zeros(n - 1, n);
  gemm(Op::none, Op::transpose, 1, wide, wide, 0, late);
  gemm(Op::none, Op::none, 1, a, late, 0, product);
  copy(zeros, a.block(1, 0, n - 1, n));
  EXPECT_EQ(product(n - 1, 0), n * depth);
}

TYPED_TEST(Hazards, MemoryChangedAfterAWaitIsReadAgain) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const Array<T> matrix(Dense<T>(n, n), on);
    const Array<T> rhs(Dense<T>(n, 1), on);
    const auto a = matrix.lend();
    const auto x = rhs.lend();
    for (int round = 0; round < 3; ++round) {
      const auto input = Dense<T>::definite(n);
      const auto b = Dense<T>::random(n, 1);
      matrix.set(input.only(Uplo::lower));
      rhs.set(b);
      potrf(Uplo::lower, a);
      potrs(Uplo::lower, a, x).wait();
      expect_cholesky_factor(Uplo::lower, matrix.get(), input);
      EXPECT_TRUE(solves(input, rhs.get(), b));
    }
  });
}

TYPED_TEST(Hazards, FailureReachesWhatDependsOnIt) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    auto indefinite = Dense<T>::identity(n);
    indefinite.put(n - 2, n - 2, {{1, 2}, {2, 1}});
    const auto b = Dense<T>::random(n, 2);
    const Array<T> bad(indefinite, on);
    const Array<T> rhs(b, on);
    const Array<T> product(b, on);
    const auto a = bad.lend();
    const auto x = rhs.lend();
    const auto y = product.lend();
    const auto good = owned(Dense<T>::definite(n));
    const auto unrelated = owned(b);

    potrf(Uplo::lower, a);
    potrf(Uplo::lower, good);
    const Result solve = potrs(Uplo::lower, a, x);
    const Result later = gemm(Op::none, Op::none, 1, good, x, 0, y);
    EXPECT_EQ(potrs(Uplo::lower, good, unrelated).info(), 0);
    EXPECT_THAT([&] { later.wait(); }, testing::ThrowsMessage<NumericalError>(testing::HasSubstr("potrf")));
    EXPECT_EQ(solve.info(), n);
    EXPECT_EQ(rhs.get(), b);
    EXPECT_EQ(product.get(), b);

    // Once it has been reported, the memory is the user's again.
    bad.set(Dense<T>::identity(n));
    EXPECT_EQ(posv(Uplo::lower, a, x).info(), 0);
  });
}

TYPED_TEST(Hazards, FailureThatNobodyAskedAboutIsKept) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const Matrix<T> a(n, n);
    potrf(Uplo::lower, a);
    EXPECT_THROW(a.wait(), NumericalError);

    // A failed factor stays failed until it is overwritten.
    copy(Matrix<T>(n, n), a);
    EXPECT_EQ(potrf(Uplo::lower, a).info(), 1);
    EXPECT_EQ(potrs(Uplo::lower, a, Matrix<T>(n, 1)).info(), 1);
    EXPECT_EQ(syrk(Uplo::upper, Op::none, 1, Matrix<T>(n, 1), 0, a).info(), 1);  // one triangle is not enough
    EXPECT_EQ(her2k(Uplo::upper, Op::none, 1, Matrix<T>(n, 1), Matrix<T>(n, 1), 0, a).info(), 1);
    copy(owned(Dense<T>::definite(n)), a);
    EXPECT_EQ(potrf(Uplo::lower, a).info(), 0);
  });
}

TYPED_TEST(Hazards, MatricesMayGoWhileWorkIsPending) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const auto a = Dense<T>::random(on.size(), on.size());
    const auto b = Dense<T>::random(on.size(), 2);
    const auto x = owned(b);
    gesv(owned(a), Pivots(a.rows, 1), x);
    EXPECT_TRUE(solves(a, content(x), b));
  });
}

TYPED_TEST(Hazards, ThreadsGetTheirOwnAnswers) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    std::vector<std::jthread> threads;
    for (Index id = 0; id < 4; ++id) {
      threads.emplace_back([&, id] {
        check_getrf<T>(on, on.size() + id, on.size());
        auto input = Dense<T>::identity(on.size());
        input(id, id) = -1;
        const Array<T> a(input, on);
        EXPECT_EQ(potrf(Uplo::lower, a.lend()).info(), id + 1);
      });
    }
  });
}

}  // namespace
}  // namespace tilery::test
