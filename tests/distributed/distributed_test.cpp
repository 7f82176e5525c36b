// Distributed matrices, under mpirun with any number of ranks. All ranks draw the same random matrices.
#include <tilery/distributed.hpp>

#include <fstream>

#include "tests/checks.hpp"

namespace tilery::test {
namespace {

using testing::HasSubstr, testing::ThrowsMessage;

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

Index sum_over_ranks(Index mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return mine;
}

// A ScaLAPACK array in the user's memory, cut by the definition of that layout.
template <class T>
class Share {
 public:
  Share(const Grid& grid, const Dense<T>& whole, Memory memory = Memory::pageable)
      : grid_(grid), rows_(whole.rows), cols_(whole.cols), array_(cut(grid, whole), memory) {}

  [[nodiscard]] Matrix<T> lend() const { return grid_.borrow(array_.data(), rows_, cols_, array_.ld()); }

  /// On every rank.
  [[nodiscard]] Dense<T> get() const {
    static_cast<void>(array_.get());  // which checks the padding
    const Matrix<T> whole(rows_, cols_);
    copy(lend(), whole);
    return content(whole);
  }

  static Dense<T> cut(const Grid& grid, const Dense<T>& whole) {
    const auto mine = [&](Index extent, int count, int place) {
      std::vector<Index> chosen;
      for (Index i = 0; i < extent; ++i) {
        if (i / grid.block() % count == place) chosen.push_back(i);
      }
      return chosen;
    };
    const auto rows = mine(whole.rows, grid.rows(), grid.rank() / grid.cols());
    const auto cols = mine(whole.cols, grid.cols(), grid.rank() % grid.cols());
    return Dense<T>::of(std::ssize(rows), std::ssize(cols), [&](Index i, Index j) { return whole(rows[i], cols[j]); });
  }

 private:
  const Grid& grid_;
  Index rows_, cols_;
  Array<T> array_;
};

template <class Parameter>
class Distributed : public Arranged<Parameter> {
 protected:
  // On each shape of grid. A rank that stopped at a failure would leave the others waiting, so none does.
  static void for_each_grid(const std::function<void(const Grid&, Memory)>& test) {
    constexpr bool gpu = std::is_same_v<typename Parameter::Where, Gpu>;
    configure({.devices = gpu ? Devices::gpu : Devices::cpu});
    for (int rows = 1; rows <= world_size(); ++rows) {
      if (world_size() % rows != 0) continue;
      SCOPED_TRACE(label(rows));
      const Grid grid(MPI_COMM_WORLD, {.rows = rows, .block = gpu ? 70 : 9});
      test(grid, Memory::pageable);
      if (gpu) test(grid, Memory::device);
    }
  }
};
TYPED_TEST_SUITE(Distributed, Everywhere, Names);

TYPED_TEST(Distributed, GemmTrsmAndTrmm) {
  using T = typename TypeParam::T;
  this->for_each_grid([](const Grid& grid, Memory memory) {
    const Index m = 4 * grid.block() + 1, n = 3 * grid.block() - 1, k = 2 * grid.block();
    const T alpha = number<T>(0.5, 1), beta = number<T>(-2, 0.25);
    for (const Op op : ops) {
      const auto a = Dense<T>::random(m, k), b = Dense<T>::random(k, n), c = Dense<T>::random(m, n);
      const Share<T> left(grid, with_op(op, a), memory), right(grid, b, memory), result(grid, c, memory);
      gemm(op, Op::none, alpha, left.lend(), right.lend(), beta, result.lend()).wait();
      EXPECT_TRUE(close(result.get(), combine(alpha, a * b, beta, c), k, a.norm() * b.norm()));

      const Side side = op == Op::transpose ? Side::right : Side::left;
      const Uplo uplo = op == Op::adjoint ? Uplo::upper : Uplo::lower;
      const auto triangle = Dense<T>::triangular(side == Side::left ? m : n);
      const Share<T> stored(grid, triangle.only(uplo), memory), sides(grid, c, memory);
      trsm(side, uplo, op, Diag::non_unit, 1, stored.lend(), sides.lend()).wait();
      const auto applied = with_op(op, triangle.triangle(uplo)), x = sides.get();
      EXPECT_TRUE(close(side == Side::left ? applied * x : x * applied, c, m, applied.norm() * x.norm()));
      trmm(side, uplo, op, Diag::non_unit, 1, stored.lend(), sides.lend()).wait();
      EXPECT_TRUE(close(sides.get(), c, m, applied.norm() * x.norm()));
    }
  });
}

TYPED_TEST(Distributed, Cholesky) {
  using T = typename TypeParam::T;
  this->for_each_grid([](const Grid& grid, Memory memory) {
    for (const Index n : {Index{0}, Index{2}, 6 * grid.block() + 2}) {
      const Uplo uplo = uplos.at(grid.rows() % 2);
      const auto a = Dense<T>::definite(n), b = Dense<T>::random(n, grid.block() + 1);
      const Share<T> factor(grid, a.only(uplo), memory), x(grid, b, memory);
      EXPECT_EQ(potrf(uplo, factor.lend()).info(), 0);
      expect_cholesky_factor(uplo, factor.get(), a);
      potrs(uplo, factor.lend(), x.lend()).wait();
      EXPECT_TRUE(solves(a, x.get(), b));
    }
  });
}

TYPED_TEST(Distributed, Lu) {
  using T = typename TypeParam::T;
  this->for_each_grid([](const Grid& grid, Memory memory) {
    const Index n = 5 * grid.block() + 3;
    for (const auto& [rows, cols] : {std::pair{n, n / 2}, {n / 3, n}, {n, n}}) {
      const auto a = Dense<T>::random(rows, cols);
      const Share<T> factors(grid, a, memory);
      const Pivots pivots(std::min(rows, cols), 1);
      EXPECT_EQ(getrf(factors.lend(), pivots).info(), 0);
      expect_lu_factors(factors.get(), content(pivots), a);
      if constexpr (std::is_same_v<Real<T>, double>) {
        EXPECT_EQ(content(pivots), lapack_pivots(a));
      }
      for (const Op op : {Op::none, Op::adjoint}) {
        if (rows != cols) break;
        const auto b = Dense<T>::random(n, op == Op::none ? 1 : grid.block() + 2);
        const Share<T> x(grid, b, memory);
        getrs(op, factors.lend(), pivots, x.lend()).wait();
        EXPECT_TRUE(solves(with_op(op, a), x.get(), b));
      }
    }
  });
}

class OnRanks : public WithSettings {
 protected:
  using Doubles = Dense<double>;
  void SetUp() override { configure({.devices = Devices::cpu}); }

  const Grid grid{MPI_COMM_WORLD, {.block = 8}};
  const int last = world_size() - 1;
};

TEST_F(OnRanks, MatricesAreFilledScatteredAndGathered) {
  const auto whole = Doubles::of(37, 50, [](Index i, Index j) { return 100 * i + j; });
  const Doubles mine = Share<double>::cut(grid, whole);
  const auto filled = grid.matrix<double>(37, 50);
  fill(filled, [&](Index i, Index j) { return whole(i, j); });
  EXPECT_EQ(content(local_part(filled)), mine);
  EXPECT_EQ(Doubles::of(grid.local_rows(37), grid.local_cols(50),
                        [&](Index i, Index j) { return whole(grid.global_row(i), grid.global_col(j)); }),
            mine);

  const auto given = grid.rank() == last ? owned(with_op(Op::transpose, whole)).transposed() : Matrix<double>(0, 0);
  EXPECT_EQ(content(local_part(grid.scatter(given, last))), mine);
  EXPECT_EQ(content(grid.gather(filled, last)), grid.rank() == last ? whole : Doubles(0, 0));
}

TEST_F(OnRanks, AGridMayHoldSomeOfThem) {
  MPI_Comm half = nullptr;
  MPI_Comm_split(MPI_COMM_WORLD, grid.rank() % 2, 0, &half);
  const Grid small(half, {.block = 5});
  MPI_Comm_free(&half);
  const Index n = 20 + grid.rank() % 2;
  const auto a = small.matrix<double>(n, n);
  fill(a, [](Index i, Index j) { return static_cast<double>(std::min(i, j) + 1); });
  potrf(Uplo::upper, a);
  EXPECT_EQ(norm(Norm::one, Uplo::upper, Diag::non_unit, a), n);
}

TEST_F(OnRanks, RowMajorViewsOverlapAndOrdinaryOperandsWork) {
  const auto a = Doubles::random(43, 43), b = Doubles::random(43, 2);
  const auto stored = grid.scatter(owned(with_op(Op::transpose, a))), x = owned(b);
  const double size = norm(Norm::one, stored.transposed());
  const Pivots pivots(43, 1);
  gesv(stored.transposed(), pivots, x);
  EXPECT_TRUE(solves(a, content(x), b));
  const LU alone(owned(a));
  EXPECT_NEAR(gecon(Norm::one, stored.transposed(), size) / alone.rcond(), 1, 1e-9);
  EXPECT_NEAR(logdet(stored.transposed(), pivots).log_abs, alone.logdet().log_abs, 1e-9);

  for (const Index n : {3, 30}) {  // some ranks hold nothing of the first
    const Share<double> ones(grid, Doubles(n, n, 1));
    gemm(Op::none, Op::none, 1, ones.lend(), ones.lend(), 0, ones.lend()).wait();
    EXPECT_EQ(ones.get(), Doubles(n, n, static_cast<double>(n)));
  }
}

TEST_F(OnRanks, EveryRankGetsTheSameInfo) {
  auto a = Doubles::identity(50);
  a(29, 29) = a(44, 44) = 0;
  const Doubles b = Doubles::random(50, 1);
  const Share<double> x(grid, b);
  const auto factor = grid.scatter(owned(a));
  potrf(Uplo::lower, factor);
  EXPECT_EQ(potrs(Uplo::lower, factor, x.lend()).info(), 30);
  EXPECT_EQ(gesv(grid.scatter(owned(a)), Pivots(50, 1), x.lend()).info(), 30);
  EXPECT_EQ(trtrs(Uplo::upper, Op::none, Diag::non_unit, grid.scatter(owned(a)), x.lend()).info(), 30);
  EXPECT_THROW(getrs(Op::none, grid.scatter(owned(a)), Pivots(50, 1), x.lend()).wait(), InvalidArgument);
  EXPECT_EQ(x.get(), b);
}

TEST_F(OnRanks, RanksThatHoldNothingRememberAFailure) {
  const auto a = grid.matrix<double>(3, 3), b = grid.matrix<double>(3, 1);
  posv(Uplo::lower, a, b);
  EXPECT_THROW(b.wait(), NumericalError);
  EXPECT_THAT([&] { norm(Norm::max, a); }, ThrowsMessage<NumericalError>(HasSubstr("posv")));
  if (last > 0) {
    EXPECT_THROW(copy(owned(Doubles(3, 3, grid.rank())), a), InvalidArgument);
    EXPECT_THROW(norm(Norm::max, a), NumericalError) << "a refused call overwrites nothing";
  }
  copy(owned(Doubles(3, 3, 2)), a);
  a.wait();
}

TEST_F(OnRanks, DisagreementIsAnErrorOnAll) {
  if (last == 0) return;
  const bool odd = grid.rank() == last;
  const auto a = grid.scatter(owned(Doubles::identity(20))), b = grid.matrix<double>(20, 3),
             twin = grid.matrix<double>(20, 20);
  const auto refused = ThrowsMessage<InvalidArgument>(HasSubstr("rank " + std::to_string(last)));
  EXPECT_THAT([&] { Grid(MPI_COMM_WORLD, {.block = odd ? 4 : 5}); }, refused);
  EXPECT_THAT([&] { static_cast<void>(grid.matrix<double>(odd ? 4 : 5, 5)); }, refused);
  EXPECT_THAT([&] { potrf(odd ? Uplo::upper : Uplo::lower, a); }, refused);
  EXPECT_THAT([&] { potrf(Uplo::lower, odd ? b : a); }, refused);
  EXPECT_THAT([&] { norm(Norm::max, odd ? twin : a); }, refused);
  EXPECT_THAT([&] { odd ? scale(2, a) : shift_diagonal(2, a); }, refused);
  EXPECT_THAT([&] { gemm(Op::none, Op::none, odd ? 1 : 2, a, b, 0, b); }, refused);
  const Pivots pivots = owned(Dense<Index>(20, 1, odd ? 19 : 20));
  EXPECT_THAT([&] { getrs(Op::none, a, pivots, b); }, refused);
  std::vector<double> memory(10000);
  EXPECT_THROW(static_cast<void>(grid.borrow(memory.data(), 100, 100, odd ? 1 : 100)), InvalidArgument);
  EXPECT_EQ(posv(Uplo::lower, a, b).info(), 0);
}

TEST_F(OnRanks, AFailureOnOneReachesAll) {
  const auto a = grid.matrix<double>(60, 60);
  const auto element = [](Index i, Index j) { return i == 59 && j == 8 ? throw std::runtime_error("no luck") : 1.0; };
  EXPECT_THAT([&] { fill(a, element); }, ThrowsMessage<MachineError>(HasSubstr("no luck")));

  configure({.devices = Devices::gpu, .gpus = {grid.rank() == last ? 7 : 0}});
  EXPECT_THROW(fill_random(a, 1), InvalidSetting);
  configure({.devices = Devices::cpu});
  fill_random(a, 1).wait();
}

TEST_F(OnRanks, MisuseIsRefused) {
  const auto a = grid.matrix<double>(20, 20);
  EXPECT_THAT([&] { geqrf(a, Matrix<double>(20, 1)); }, ThrowsMessage<InvalidArgument>(HasSubstr("distributed")));
  EXPECT_THROW(static_cast<void>(a.block(0, 0, 2, 2)), InvalidArgument);
  EXPECT_THROW(copy(a, Grid(MPI_COMM_WORLD).matrix<double>(20, 20)), InvalidArgument);
  EXPECT_THROW(Grid(MPI_COMM_WORLD, {.rows = last + 2}), InvalidArgument);
  EXPECT_THROW(static_cast<void>(grid.gather(a, last + 1)), InvalidArgument);
}

TEST_F(OnRanks, CoresAreSharedOut) {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof(mask), &mask);
  EXPECT_LE(hardware().cores, std::max(1, (CPU_COUNT(&mask) + last) / (last + 1)));
}

Index peak_memory() {
  std::ifstream status("/proc/self/status");
  Index kilobytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  status >> kilobytes;
  return 1024 * kilobytes;
}

// Keeping the panels that it has got would take a rank 16 MiB or more.
TEST_F(OnRanks, CopiesStayFew) {
  const Grid coarse(MPI_COMM_WORLD, {.block = 128});
  const auto a = coarse.matrix<double>(384, 16384), c = coarse.matrix<double>(384, 384);
  fill_random(a, 1).wait();
  const Index held = peak_memory();
  gemm(Op::none, Op::transpose, 1, a, a, 0, c).wait();
  EXPECT_LT(sanitized() ? 0 : peak_memory() - held, 12 << 20);
}

// A panel goes along the rows of the grid, and then down its columns.
TEST_F(OnRanks, BytesFollowTheFormula) {
  const Grid coarse(MPI_COMM_WORLD, {.block = 32});
  const Index n = 768;
  const auto a = coarse.matrix<double>(n, n), b = coarse.matrix<double>(n, n), c = coarse.matrix<double>(n, n);
  const double p = coarse.rows(), q = coarse.cols(), whole = 8.0 * n * n;
  const auto sent = [&](auto call) {
    const Index before = statistics().bytes_sent;
    call().wait();
    return static_cast<double>(sum_over_ranks(statistics().bytes_sent - before)) / whole;
  };
  for (const auto& matrix : {a, b, c}) fill_random(matrix, 1);
  EXPECT_EQ(sent([&] { return gemm(Op::none, Op::transpose, 0, a, b, 1, c); }), 0);
  EXPECT_EQ(sent([&] { return gemm(Op::none, Op::none, 1, a, b, 0, c); }), p + q - 2);
  EXPECT_NEAR(sent([&] { return trsm(Side::left, Uplo::lower, Op::none, Diag::unit, 1, a, c); }), p - 1 + (q - 1) / 2,
              0.15);
  shift_diagonal(n, a);
  EXPECT_NEAR(sent([&] { return potrf(Uplo::lower, a); }), (p + q - 2) / 2, 0.15);
  // Beside that, the panel is gathered and sent back, and nearly every row is swapped twice.
  EXPECT_NEAR(sent([&] { return getrf(b, Pivots(n, 1)); }), (p + q - 2) / 2 + 2.5 * (p - 1) / p, 0.35);
}

}  // namespace
}  // namespace tilery::test

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  testing::InitGoogleTest(&argc, argv);
  const int code = RUN_ALL_TESTS();
  MPI_Finalize();
  return code;
}
