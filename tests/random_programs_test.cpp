// Random programs over overlapping views of one buffer, submitted without waits, against the same program run in order
// on the system's BLAS and LAPACK. TILERY_TEST_PROGRAMS sets how many.
#include <cstdlib>
#include <numeric>

#include "bench/lapacke.hpp"
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

using Double = Dense<double>;

int narrow(Index size) { return static_cast<int>(size); }

class Program {
 public:
  Program(const Arrangement& on, unsigned seed)
      : random_(seed),
        n_(2 + below(on.size())),
        expected_(Double::of(n_, n_, [&](Index, Index) { return std::uniform_real_distribution(-1.0, 1.0)(random_); })),
        array_(expected_, on),
        loans_{array_.lend(), array_.lend()} {
    if (below(3) == 0) loans_.fill(owned(expected_));
  }

  /// Submits one routine, or a few that belong together.
  void step() {
    constexpr std::array routines{
        &Program::copy_step,    &Program::add_step,  &Program::gemm_step,  &Program::symm_step,     &Program::syrk_step,
        &Program::trmm_step,    &Program::trsm_step, &Program::trtri_step, &Program::cholesky_step, &Program::lu_step,
        &Program::inverse_step, &Program::qr_step,   &Program::mixed_step, &Program::dot_step};
    (this->*routines.at(below(routines.size())))();
  }

  testing::AssertionResult agrees() {
    loans_[0].wait();
    const bool borrowed = loans_[0].data() == array_.data();
    return close(borrowed ? array_.get() : content(loans_[0]), expected_, 100, expected_.norm());
  }

 private:
  // A block of the buffer, perhaps transposed.
  struct View {
    Matrix<double> matrix;
    Index row, col;
    Op op;
  };

  Index below(Index limit) { return static_cast<Index>(random_() % limit); }
  Index size() { return below(4) == 0 ? n_ : 1 + below(n_); }  // whole views recur, and so keep their tiles
  template <class Choices>
  auto one_of(const Choices& choices) {
    return choices.at(below(choices.size()));
  }

  View pick(Index rows, Index cols) {
    const Op op = below(3) == 0 ? Op::transpose : Op::none;
    if (op != Op::none) std::swap(rows, cols);
    const Index row = below(n_ - rows + 1);
    const Index col = below(n_ - cols + 1);
    const auto block = one_of(loans_).block(row, col, rows, cols);
    return {op == Op::none ? block : block.transposed(), row, col, op};
  }

  [[nodiscard]] Double value(const View& view) const {
    const detail::Region& region = view.matrix.view().region;
    return with_op(view.op, expected_.block(view.row, view.col, region.rows, region.cols));
  }
  void expect(const View& view, const Double& values) { expected_.put(view.row, view.col, with_op(view.op, values)); }

  // Solves need a matrix that is well conditioned, so they first copy one into the buffer.
  View place(const Double& values) {
    View view = pick(values.rows, values.cols);
    copy(owned(values), view.matrix);
    expect(view, values);
    return view;
  }

  void copy_step() {
    const View a = pick(size(), size());
    const View b = pick(a.matrix.rows(), a.matrix.cols());
    copy(a.matrix, b.matrix);
    expect(b, value(a));
  }

  void add_step() {
    const View a = pick(size(), size());
    const View b = pick(a.matrix.cols(), a.matrix.rows());
    add(Op::transpose, 0.5, a.matrix, -0.5, b.matrix);
    expect(b, combine(0.5, with_op(Op::transpose, value(a)), -0.5, value(b)));
  }

  void dot_step() {
    const View a = pick(size(), size());
    const View b = pick(a.matrix.rows(), a.matrix.cols());
    const Double x = value(a), y = value(b);
    EXPECT_NEAR(dot(a.matrix, b.matrix), std::inner_product(x.values.begin(), x.values.end(), y.values.begin(), 0.0),
                1e-10 * (1 + x.norm() * y.norm()));
  }

  // The factor that keeps a product's elements near 1.
  static double damping(const Double& product) {
    return 1 / std::max(1.0, product.norm() / static_cast<double>(product.rows));
  }

  void gemm_step() {
    const View a = pick(size(), size());
    const View b = pick(a.matrix.cols(), size());
    const View c = pick(a.matrix.rows(), b.matrix.cols());
    const Double product = value(a) * value(b);
    const double alpha = damping(product) / 2;
    const double beta = one_of(std::array{0.0, 1.0, -0.5});
    gemm(Op::none, Op::none, alpha, a.matrix, b.matrix, beta, c.matrix);
    expect(c, combine(alpha, product, beta, value(c)));
  }

  void symm_step() {
    const Index n = size();
    const View a = pick(n, n), b = pick(n, size()), c = pick(n, b.matrix.cols());
    const Uplo uplo = one_of(uplos);
    const Double product = value(a).mirrored(uplo, Op::transpose) * value(b);
    symm(Side::left, uplo, damping(product) / 2, a.matrix, b.matrix, 0.5, c.matrix);
    expect(c, combine(damping(product) / 2, product, 0.5, value(c)));
  }

  void trmm_step() {
    const Index n = size();
    const View a = pick(n, n), b = pick(size(), n);
    const Uplo uplo = one_of(uplos);
    const Diag diag = one_of(diags);
    const Double product = value(b) * value(a).triangle(uplo, diag);
    trmm(Side::right, uplo, Op::none, diag, damping(product) / 2, a.matrix, b.matrix);
    expect(b, combine(damping(product) / 2, product, 0.0, product));
  }

  // One triangle from `changed`, and the rest from `old`.
  static Double merge(Uplo uplo, const Double& changed, const Double& old) {
    return Double::of(old.rows, old.cols, [&](Index i, Index j) {
      return (i == j || (i > j) == (uplo == Uplo::lower) ? changed : old)(i, j);
    });
  }

  void syrk_step() {
    const View a = pick(size(), size());
    const View c = pick(a.matrix.rows(), a.matrix.rows());
    const Uplo uplo = one_of(uplos);
    const Double product = value(a) * with_op(Op::transpose, value(a));
    const double alpha = damping(product) / 8;
    const double beta = one_of(std::array{0.0, 1.0});
    if (below(2) == 0) {
      syrk(uplo, Op::none, alpha, a.matrix, beta, c.matrix);
    } else {
      syr2k(uplo, Op::none, alpha / 2, a.matrix, a.matrix, beta, c.matrix);
    }
    expect(c, merge(uplo, combine(alpha, product, beta, value(c)), value(c)));
  }

  // A^-1 B.
  static Double solution(Double a, Double b) {
    std::vector<int> pivots(a.rows);
    const int n = narrow(a.rows);
    EXPECT_EQ(
        LAPACKE_dgesv_work(LAPACK_COL_MAJOR, n, narrow(b.cols), a.values.data(), n, pivots.data(), b.values.data(), n),
        0);
    return b;
  }

  void trsm_step() {
    const View a = place(Double::triangular(size()));
    const View b = pick(a.matrix.rows(), size());
    const Uplo uplo = one_of(uplos);
    const Diag diag = one_of(diags);
    const Op op = one_of(ops);
    if (below(2) == 0) {
      trsm(Side::left, uplo, op, diag, 0.5, a.matrix, b.matrix);
    } else {
      trsm(Side::right, uplo, op == Op::none ? Op::transpose : Op::none, diag, 0.5, a.matrix, b.matrix.transposed());
    }
    const Double x = solution(with_op(op, value(a).triangle(uplo, diag)), value(b));
    expect(b, combine(0.5, x, 0.0, x));
  }

  void trtri_step() {
    const View a = place(Double::triangular(size()));
    const Uplo uplo = one_of(uplos);
    trtri(uplo, Diag::non_unit, a.matrix);
    expect(a, merge(uplo, solution(value(a).triangle(uplo), Double::identity(a.matrix.rows())), value(a)));
  }

  void cholesky_step() {
    const View a = place(Double::definite(size()));
    const View b = pick(a.matrix.rows(), size());
    const Uplo uplo = one_of(uplos);
    potrf(uplo, a.matrix);
    potrs(uplo, a.matrix, b.matrix);
    const Double input = value(a);
    Double factor = input;
    const int n = narrow(input.rows);
    EXPECT_EQ(LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, uplo == Uplo::lower ? 'L' : 'U', n, factor.values.data(), n), 0);
    expect(a, factor);
    expect(b, solution(input, value(b)));
  }

  void lu_step() {
    // A large diagonal, with its rows shuffled, needs pivoting and has no close calls.
    const Index n = size();
    std::vector<Index> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    const Double dominant = Double::definite(n);
    const View a = place(Double::of(n, n, [&](Index i, Index j) { return dominant(order[i], j); }));
    const View b = pick(n, size());
    const Op op = one_of(ops);
    const Pivots pivots(n, 1);
    getrf(a.matrix, pivots);
    getrs(op, a.matrix, pivots, b.matrix);
    const Double input = value(a);
    Double factors = input;
    std::vector<int> unused(n);
    EXPECT_EQ(
        LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, narrow(n), narrow(n), factors.values.data(), narrow(n), unused.data()),
        0);
    expect(a, factors);
    expect(b, solution(with_op(op, input), value(b)));
  }

  void inverse_step() {
    const View a = place(Double::definite(size()));
    const Double inverse = solution(value(a), Double::identity(a.matrix.rows()));
    if (below(2) == 0) {
      const Uplo uplo = one_of(uplos);
      potrf(uplo, a.matrix);
      potri(uplo, a.matrix);
      expect(a, merge(uplo, inverse, value(a)));
    } else {
      const Pivots pivots(inverse.rows, 1);
      getrf(a.matrix, pivots);
      getri(a.matrix, pivots);
      expect(a, inverse);
    }
  }

  void qr_step() {
    const Index m = size(), n = 1 + below(m);
    const View a = place(Double::definite(m).block(0, 0, m, n));  // whose diagonal leaves no doubt about signs
    const View c = pick(m, size());
    const Matrix<double> tau(n, 1);
    Double factors = value(a), expected_tau(n, 1);
    EXPECT_EQ(LAPACKE_dgeqrf(LAPACK_COL_MAJOR, narrow(m), narrow(n), factors.values.data(), narrow(m),
                             expected_tau.values.data()),
              0);
    geqrf(a.matrix, tau);
    expect(a, factors);
    if (below(2) == 0) {
      ormqr(Side::left, Op::none, a.matrix, tau, c.matrix);
      expect(c, lapack_q_times(factors, expected_tau, value(c)));
    } else {
      orgqr(a.matrix, tau);
      expect(a, lapack_q_times(factors, expected_tau, Double::identity(m).block(0, 0, m, n)));
    }
  }

  void mixed_step() {
    const Double a = Double::definite(size());
    const View b = pick(a.rows, size()), x = pick(a.rows, b.matrix.cols());
    if (below(2) == 0) {
      gesv_mixed(owned(a), Pivots(a.rows, 1), b.matrix, x.matrix);
    } else {
      copy(QR(owned(a)).solve(b.matrix), x.matrix);
    }
    expect(x, solution(a, value(b)));
  }

  std::mt19937 random_;
  Index n_;
  Double expected_;
  Array<double> array_;
  std::array<Matrix<double>, 2> loans_;
};

template <class Parameter>
using RandomPrograms = Arranged<Parameter>;
TYPED_TEST_SUITE(RandomPrograms, OnBoth<double>, Names);

TYPED_TEST(RandomPrograms, AgreeWithLapackInOrder) {
  const char* given = std::getenv("TILERY_TEST_PROGRAMS");
  const std::size_t programs = given != nullptr ? std::stoul(given) : 300;
  const std::size_t each = 1 + programs / TypeParam::Where::arrangements().size();
  unsigned seed = 0;
  this->for_each_arrangement([&](const Arrangement& on) {
    for (std::size_t count = 0; count < each; ++count) {
      Program program(on, ++seed);
      for (int step = 0; step < 8; ++step) program.step();
      ASSERT_TRUE(program.agrees()) << "program " << seed;
    }
  });
}

}  // namespace
}  // namespace tilery::test
