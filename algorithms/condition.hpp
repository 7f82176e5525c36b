// Estimates the one-norm of an inverse from a few solves, by the method of Hager and Higham, as LAPACK does.
#pragma once

#include <vector>

#include "algorithms/norms.hpp"
#include "algorithms/triangular_solve.hpp"

namespace tilery::algorithms {

/// 1 / (|A| |A^-1|) in the one-norm or the infinity norm. solve(op, x) submits X = op(A)^-1 X.
template <class T, class Solve>
double reciprocal_condition(Graph& graph, Norm which, Index n, double norm_of_a, Solve solve) {
  if (n == 0) return 1;
  if (norm_of_a == 0 || !std::isfinite(norm_of_a)) return std::isnan(norm_of_a) ? norm_of_a : 0;
  constexpr int most_trials = 4;
  const double scale = std::sqrt(norm_of_a);  // keeps both a vector and its solution far from the ends of the range
  const auto column = graph.workspace<T>(n, 1);
  std::vector<Wide<T>> x(n);
  bool overflowed = false;
  // Sets x to the solution for element(i), and gives its one-norm.
  const auto apply = [&](bool adjoint, auto element) {
    graph.visit_on_host(overwrites(column), [&](const auto& to) {
      for (Index i = 0; i < n; ++i) to(i, 0) = convert<T>(element(i) * scale);
    });
    solve(adjoint == (which == Norm::one) ? Op::adjoint : Op::none, column);
    double sum = 0;
    graph.visit_on_host(reads(column), [&](const auto& from) {
      for (Index i = 0; i < n; ++i) sum += magnitude(x[i] = convert<Wide<T>>(from(i, 0)));
    });
    overflowed |= !std::isfinite(sum);
    return sum;
  };
  const auto smaller = [](auto a, auto b) { return magnitude(a) < magnitude(b); };
  const auto size = static_cast<double>(n);

  double estimate = apply(false, [&](Index) { return 1 / size; });
  for (Index trial = 0, last = -1; trial < most_trials && n > 1 && !overflowed; ++trial) {
    apply(true, [&](Index i) { return x[i] == Wide<T>{0} ? Wide<T>{1} : direction(x[i]); });
    const Index best = std::max_element(x.begin(), x.end(), smaller) - x.begin();
    if (last >= 0 && !smaller(x[last], x[best])) break;
    last = best;
    const double sum = apply(false, [&](Index i) { return i == best ? 1.0 : 0.0; });
    if (!(sum > estimate)) break;
    estimate = sum;
  }
  if (n > 1 && !overflowed) {
    const auto alternating = [&](Index i) { return (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (size - 1)); };
    estimate = std::max(estimate, apply(false, alternating) / (1.5 * size));
  }
  return overflowed || estimate == 0 ? 0 : 1 / scale / estimate;
}

/// The same for a triangle.
template <class T>
double reciprocal_condition(Graph& graph, Norm which, Triangle triangle, Tiles<T> a) {
  const double norm_of_a = matrix_norm(graph, which, Structure<T>::triangular(triangle, a));
  if (std::isnan(norm_of_a)) return 0;  // as in LAPACK
  return reciprocal_condition<T>(graph, which, a.height(), norm_of_a, [&](Op op, Tiles<T> x) {
    triangular_solve(graph, apply(op, triangle), T{1}, apply(op, a), x);
  });
}

}  // namespace tilery::algorithms
