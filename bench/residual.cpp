// Checks a result by applying both sides of its equation to a random vector. The relative error of that is about the
// relative error of the matrices in the Frobenius norm, at the cost of a few matrix-vector products.
#include <algorithm>
#include <limits>

#include "bench/problem.hpp"

namespace bench {
namespace {

// Real, and exact in single precision.
Vector probe(Index size) {
  Vector x(size);
  for (Index i = 0; i < size; ++i) x[i] = static_cast<float>(entry({size, 1}, 9, i, 0, 0));
  return x;
}

double norm(const Vector& x) {
  double sum = 0;
  for (const auto value : x) sum += std::norm(value);
  return std::sqrt(sum);
}

double one_norm(const Vector& x, Index first = 0, Index last = std::numeric_limits<Index>::max()) {
  double sum = 0;
  for (Index i = first; i < std::min(last, std::ssize(x)); ++i) sum += std::abs(x[i]);
  return sum;
}

// Of all of A, or of a triangle.
double one_norm(const Array& a, char uplo = 'A', char diag = 'N') {
  double largest = 0;
  for (Index j = 0; j < a.shape().cols; ++j) {
    Vector column = a.column(j);
    if (diag == 'U') column[j] = 1;
    largest = std::max(largest, one_norm(column, uplo == 'L' ? j : 0, uplo == 'U' ? j + 1 : a.ld()));
  }
  return largest;
}

Vector add(Vector x, double factor, const Vector& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += factor * y[i];
  return x;
}

// The matrix that one triangle and its `mirror` image stand for, times x.
Vector symmetric_times(const Array& a, char uplo, char mirror, const Vector& x) {
  return add(add(a.triangle_times(uplo, 'N', 'N', x), 1, a.triangle_times(uplo, mirror, 'U', x)), -1, x);
}

// L L^H x or U^H U x; if `reversed`, with the factors the other way round.
Vector cholesky_times(const Array& a, char uplo, const Vector& x, bool reversed = false) {
  const bool adjoint_first = (uplo == 'L') != reversed;
  return a.triangle_times(uplo, adjoint_first ? 'N' : 'C', 'N',
                          a.triangle_times(uplo, adjoint_first ? 'C' : 'N', 'N', x));
}

Vector lu_times(const Array& a, const std::vector<Index>& pivots, const Vector& x) {
  Vector y = a.triangle_times('L', 'N', 'U', a.triangle_times('U', 'N', 'N', x));
  for (auto i = pivots.size(); i-- > 0;) std::swap(y[i], y.at(pivots[i] - 1));
  return y;
}

// By the definition of LAPACK's reflectors. x is padded with zeros.
Vector q_times(const Array& a, const Array& factors, Vector x) {
  const Vector tau = factors.column(0);
  x.resize(a.ld());
  for (Index j = std::ssize(tau) - 1; j >= 0; --j) {
    Vector v = a.column(j);
    v[j] = 1;
    std::complex<double> weight = 0;
    for (Index i = j; i < a.ld(); ++i) weight += std::conj(v[i]) * x[i];
    weight *= tau[j];
    for (Index i = j; i < a.ld(); ++i) x[i] -= weight * v[i];
  }
  return x;
}

class Check {
 public:
  explicit Check(const Problem& problem) : problem_(problem), o_(problem.options) {}

  [[nodiscard]] double of_blas() const {
    const Routine routine = problem_.routine;
    const char mirror = routine == Routine::hemm || routine == Routine::herk || routine == Routine::her2k ? 'C' : 'T';
    // A B x or B A x.
    const auto beside = [&](auto times_a, const Array& b) {
      return o_[0] == 'L' ? times_a(b.times('N', x_)) : b.times('N', times_a(x_));
    };
    const auto times_triangle = [&](const Vector& y) { return a_.triangle_times(o_[1], o_[2], o_[3], y); };
    const auto outer = [&](const Array& left, const Array& right) {
      return left.times(o_[1], right.times(o_[1] == 'N' ? mirror : 'N', x_));
    };
    switch (routine) {
      case Routine::gemm:
        return compare(c_.times('N', x_), problem_.k + 1,
                       [&] { return add(c_.times('N', x_), 1, a_.times(o_[0], b_.times(o_[1], x_))); });
      case Routine::symm:
      case Routine::hemm:
        return compare(c_.times('N', x_), a_.ld() + 1, [&] {
          return add(c_.times('N', x_), 1,
                     beside([&](const Vector& y) { return symmetric_times(a_, o_[1], mirror, y); }, b_));
        });
      case Routine::trmm:
        return compare(c_.times('N', x_), a_.ld(), [&] { return beside(times_triangle, c_); });
      case Routine::trsm:
        return compare(beside(times_triangle, c_), a_.ld(), [&] { return c_.times('N', x_); });
      default:
        return compare(symmetric_times(c_, o_[0], mirror, x_), problem_.k + 1, [&] {
          const Vector update = &b_ == &c_ ? outer(a_, a_) : add(outer(a_, b_), 1, outer(b_, a_));
          return add(symmetric_times(c_, o_[0], mirror, x_), 1, update);
        });
    }
  }

  [[nodiscard]] double of_lapack() const {
    const Index n = problem_.n;
    const auto times_a = [&](const Vector& y) { return a_.times('N', y); };
    const auto original = [&] { return times_a(x_); };
    const auto times_cholesky = [&](const Vector& y) { return cholesky_times(a_, o_[0], y); };
    const auto times_lu = [&](const Vector& y) { return lu_times(a_, problem_.pivots, y); };
    switch (problem_.routine) {
      case Routine::trtrs:
        return solution([&](const Vector& y) { return a_.triangle_times(o_[0], o_[1], o_[2], y); });
      case Routine::trtri: {
        const auto times_triangle = [&](const Vector& y) { return a_.triangle_times(o_[0], 'N', o_[1], y); };
        return inverse(times_triangle(x_), times_triangle);
      }
      case Routine::lauum:
        return compare(symmetric_times(a_, o_[0], 'C', x_), n, [&] { return cholesky_times(a_, o_[0], x_, true); });
      case Routine::potrf:
        return compare(times_cholesky(x_), n, original);
      case Routine::potrs:
        return solution(times_cholesky);
      case Routine::potri:
        return inverse(symmetric_times(a_, o_[0], 'C', x_), times_cholesky);
      case Routine::getrf:
        return compare(times_lu(x_), n, original);
      case Routine::getrs:
        return solution(times_lu);
      case Routine::getri:
        return inverse(times_a(x_), times_lu);
      case Routine::geqrf:
        return compare(q_times(a_, c_, a_.triangle_times('U', 'N', 'N', x_)), problem_.m, original);
      case Routine::ormqr:
        return compare(c_.times('N', x_), problem_.m, [&] { return q_times(a_, b_, c_.times('N', x_)); });
      case Routine::orgqr:
        return compare(times_a(x_), problem_.m, [&] { return q_times(a_, c_, x_); });
      case Routine::gels:
        return least_squares();
      case Routine::lange:
        return scaled({problem_.value}, {one_norm(a_)}, problem_.m, problem_.value);
      case Routine::gecon:
        return estimate(1, lu_times(a_, {}, x_));
      case Routine::pocon:
        return estimate(1, times_cholesky(x_));
      case Routine::trcon:
        return estimate(one_norm(a_, o_[1], o_[2]), a_.triangle_times(o_[1], 'N', o_[2], x_));
      default:
        return solution(times_a);
    }
  }

 private:
  [[nodiscard]] double scaled(const Vector& got, const Vector& wanted, Index size, double scale) const {
    const double epsilon = a_.shape().single() ? 0x1p-24 : 0x1p-53;
    return norm(add(got, -1, wanted)) / (scale * static_cast<double>(size) * epsilon);
  }

  // Functions that are passed to these are evaluated on the original operands.
  template <class Wanted>
  [[nodiscard]] double compare(const Vector& got, Index size, Wanted wanted) const {
    problem_.fill_outputs();
    const Vector exact = wanted();
    return scaled(got, exact, size, norm(exact));
  }

  template <class Times>
  [[nodiscard]] double inverse(const Vector& inverse_times_x, Times times_a) const {
    problem_.fill_outputs();
    return scaled(times_a(inverse_times_x), x_, problem_.n, norm(x_));
  }

  template <class Times>
  [[nodiscard]] double solution(Times times_a) const {
    const Vector mix = probe(problem_.k);
    const Vector y = c_.times('N', mix);
    problem_.fill_outputs();
    return scaled(times_a(y), b_.times('N', mix), problem_.n, norm(times_a(x_)) / norm(x_) * norm(y));
  }

  // The residual must be orthogonal to A's columns.
  [[nodiscard]] double least_squares() const {
    const Vector mix = probe(problem_.k);
    Vector y = c_.times('N', mix);
    y.resize(problem_.n);
    problem_.fill_outputs();
    const Vector b = c_.times('N', mix);
    const double norm_of_a = norm(a_.times('N', x_)) / norm(x_);
    return scaled(a_.times('C', add(b, -1, a_.times('N', y))), Vector(problem_.n), problem_.m,
                  norm_of_a * (norm(b) + norm_of_a * norm(y)));
  }

  // How far the inverse's estimated norm falls short of what the probe shows that it is at least.
  [[nodiscard]] double estimate(double norm_of_a, const Vector& a_times_x) const {
    const double shortfall = one_norm(x_) / one_norm(a_times_x) * problem_.value * norm_of_a;
    return problem_.value > 0 ? shortfall : std::numeric_limits<double>::infinity();
  }

  const Problem& problem_;
  const std::string& o_;
  const Array &a_ = problem_.operands.front(), &c_ = problem_.operands.back();
  const Array& b_ = problem_.operands[problem_.operands.size() > 1 ? 1 : 0];
  Vector x_ = probe(problem_.n);
};

}  // namespace

double Problem::residual() const {
  return routine <= Routine::trsm ? Check(*this).of_blas() : Check(*this).of_lapack();
}

}  // namespace bench
