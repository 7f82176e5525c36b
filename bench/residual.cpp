// Checks a result by applying both sides of its equation to a random vector. The relative error of that is about the
// relative error of the matrices in the Frobenius norm, at the cost of a few matrix-vector products.
#include <algorithm>
#include <limits>
#include <numeric>

#include "bench/problem.hpp"

namespace bench {
namespace {

Vector probe(Index size) {
  Vector x(size);
  for (Index i = 0; i < size; ++i) x[i] = entry({size, 1}, 9, i, 0);
  return x;
}

double norm(const Vector& x) { return std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0)); }

Vector add(Vector x, double factor, const Vector& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += factor * y[i];
  return x;
}

char other(char trans) { return trans == 'N' ? 'T' : 'N'; }

// The symmetric matrix that one triangle stands for, times x.
Vector symmetric_times(const Array& a, char uplo, const Vector& x) {
  return add(add(a.triangle_times(uplo, 'N', 'N', x), 1, a.triangle_times(uplo, 'T', 'U', x)), -1, x);
}

}  // namespace

double Problem::residual() const {
  const Array& a = operands.front();
  const Array& last = operands.back();
  const std::string& o = options;
  const auto scaled = [](const Vector& got, const Vector& wanted, Index size, double scale) {
    return norm(add(got, -1, wanted)) /
           (scale * static_cast<double>(size) * std::numeric_limits<double>::epsilon() / 2);
  };
  // `wanted` is evaluated on the original operands.
  const auto compare = [&](const Vector& got, Index size, auto wanted) {
    fill_outputs();
    const Vector exact = wanted();
    return scaled(got, exact, size, norm(exact));
  };

  const Vector x = probe(n);
  switch (routine) {
    case Routine::gemm:
      return compare(last.times('N', x), k + 1,
                     [&] { return add(last.times('N', x), 1, a.times(o[0], operands[1].times(o[1], x))); });
    case Routine::syrk:
      return compare(symmetric_times(last, o[0], x), k + 1,
                     [&] { return add(last.times('N', x), 1, a.times(o[1], a.times(other(o[1]), x))); });
    case Routine::trsm: {
      const auto solve = [&](const Vector& y) { return a.triangle_times(o[1], o[2], o[3], y); };
      return compare(o[0] == 'L' ? solve(last.times('N', x)) : last.times('N', solve(x)), a.ld(),
                     [&] { return last.times('N', x); });
    }
    case Routine::trtri: {
      const Vector y = a.triangle_times(o[0], 'N', o[1], x);
      fill_outputs();
      return scaled(a.triangle_times(o[0], 'N', o[1], y), x, n, norm(x));
    }
    case Routine::potrf: {
      const char first = o[0] == 'L' ? 'T' : 'N';
      return compare(a.triangle_times(o[0], other(first), 'N', a.triangle_times(o[0], first, 'N', x)), n,
                     [&] { return a.times('N', x); });
    }
    case Routine::getrf: {
      Vector y = a.triangle_times('L', 'N', 'U', a.triangle_times('U', 'N', 'N', x));
      for (auto i = pivots.size(); i-- > 0;) std::swap(y[i], y.at(pivots[i] - 1));
      return compare(y, n, [&] { return a.times('N', x); });
    }
    case Routine::posv:
    case Routine::gesv:
      break;
  }
  const Vector mix = probe(k);
  const Vector solution = last.times('N', mix);
  fill_outputs();
  const double norm_of_a = norm(a.times('N', x)) / norm(x);
  return scaled(a.times('N', solution), last.times('N', mix), n, norm_of_a * norm(solution));
}

}  // namespace bench
