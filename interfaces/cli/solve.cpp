#include "interfaces/cli/solve.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace tilery::cli {
namespace {

bool may_be_positive_definite(const Dense& a) {
  constexpr Index step = 64;  // compares block by block, which keeps both sides in the cache
  for (Index i = 0; i < a.rows(); ++i) {
    if (!(a(i, i) > 0)) return false;
  }
  for (Index first = 0; first < a.cols(); first += step) {
    for (Index row = first; row < a.rows(); ++row) {
      for (Index col = first; col < std::min(row, first + step); ++col) {
        if (a(row, col) != a(col, row)) return false;
      }
    }
  }
  return true;
}

// Infinite if the column has a NaN.
double largest(const Dense& a, Index col) {
  double result = 0;
  for (Index row = 0; row < a.rows(); ++row) {
    result =
        std::isnan(a(row, col)) ? std::numeric_limits<double>::infinity() : std::max(result, std::abs(a(row, col)));
  }
  return result;
}

double backward_error(const Dense& a, const Dense& x, const Dense& b) {
  const Dense difference = b.clone();
  gemm(Op::none, Op::none, -1, a.matrix(), x.matrix(), 1, difference.matrix());
  difference.matrix().wait();
  const Dense sums(a.rows(), 1);
  for (Index col = 0; col < a.cols(); ++col) {
    for (Index row = 0; row < a.rows(); ++row) sums(row, 0) += std::abs(a(row, col));
  }
  const double norm = largest(sums, 0);
  double worst = 0;
  for (Index col = 0; col < b.cols(); ++col) {
    const double error = largest(difference, col);
    if (std::isinf(error)) return error;
    if (error > 0) worst = std::max(worst, error / (norm * largest(x, col) + largest(b, col)));
  }
  return worst;
}

}  // namespace

Dense random_matrix(Index n, bool positive_definite) {
  Dense a(n, n);
  std::mt19937_64 generator(n);
  const auto draw = [&] { return static_cast<double>(generator() >> 11) * 0x1p-53 - 0.5; };
  for (Index col = 0; col < n; ++col) {
    for (Index row = 0; row < n; ++row) a(row, col) = positive_definite && row < col ? a(col, row) : draw();
    if (positive_definite) a(col, col) += 1 + std::sqrt(n);
  }
  return a;
}

Dense row_sums(const Dense& a) {
  Dense sums(a.rows(), 1);
  for (Index col = 0; col < a.cols(); ++col) {
    for (Index row = 0; row < a.rows(); ++row) sums(row, 0) += a(row, col);
  }
  return sums;
}

Solution solve(const Dense& a, const Dense& b) {
  const Index n = a.rows();
  const Dense factors = a.clone();
  const Pivots pivots(n, 1);
  Solution solution{b.clone()};
  const Statistics before = statistics();
  const auto attempt = [&](const char* method, auto call) {
    const auto start = std::chrono::steady_clock::now();
    solution.method = method;
    solution.info = call().info();
    factors.matrix().wait();
    solution.x.matrix().wait();
    solution.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return solution.info == 0;
  };

  const bool tried = may_be_positive_definite(a);
  const bool cholesky =
      tried && attempt("cholesky", [&] { return posv(Uplo::lower, factors.matrix(), solution.x.matrix()); });
  if (!cholesky) {
    if (tried) factors.assign(a);
    attempt("lu", [&] { return gesv(factors.matrix(), pivots, solution.x.matrix()); });
  }
  solution.tasks = {statistics().cpu_tasks - before.cpu_tasks, statistics().gpu_tasks - before.gpu_tasks};

  const Index* partners = pivots.data();
  for (Index i = 0; i < n; ++i) {
    solution.logabsdet += (cholesky ? 2 : 1) * std::log(std::abs(factors(i, i)));
    if ((factors(i, i) < 0) != (!cholesky && partners[i] != i + 1)) solution.sign = -solution.sign;
  }
  if (solution.info != 0) solution.sign = 0;
  solution.residual = solution.info == 0 ? backward_error(a, solution.x, b) : std::numeric_limits<double>::quiet_NaN();
  return solution;
}

}  // namespace tilery::cli
