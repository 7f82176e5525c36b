// Solving in single precision, and refining the solution to double.
#pragma once

#include "algorithms/norms.hpp"

namespace tilery::algorithms {

/// Solves A X = B, unless it gives a reason to fall back. factor(F) and solve(F, X) submit their work in single
/// precision, and subtract_product(X, R) submits R = R - A X.
template <class T, class Factor, class Solve, class Subtract>
Refinement refine(Graph& graph, const Structure<T>& a, Band band, Tiles<T> b, Tiles<T> x, Factor factor, Solve solve,
                  Subtract subtract_product) {
  constexpr Index most_iterations = 30;
  constexpr double least_gain = 1.25;  // with less, that many would not be enough
  const Index n = b.height();
  if (n == 0) return {};
  const auto largest_of_columns = [&](Tiles<T> c) { return reduce_columns(graph, {Reduction::largest}, c, c); };
  const auto largest_of = [](const std::vector<T>& values) {
    return real(std::accumulate(values.begin(), values.end(), T{0},
                                [](T one, T other) { return Reduction{Reduction::largest}.combine(one, other); }));
  };
  const double largest = matrix_norm(graph, Norm::max, a);
  double largest_residual = largest_of(largest_of_columns(b));
  if (!(largest <= std::numeric_limits<float>::max() && largest_residual <= std::numeric_limits<float>::max())) {
    return {Fallback::out_of_range};
  }
  // LAPACK's bound on the residual, for each unit of the solution.
  const double tolerance = matrix_norm(graph, Norm::infinity, a) * std::sqrt(n) * 0x1p-53;

  // The GPU's 16-bit products need elements near 1.
  const double scale = scale_to_one(largest);
  const auto factors = graph.workspace<Narrow<T>>(n, n);
  codelets::blend(graph, adding(T{scale}, T{0}, band), a.pieces.front().tiles, factors);
  if (!graph.attempt([&] { factor(factors); })) return {Fallback::factorization_failed};

  const auto residual = graph.workspace<T>(n, b.width());
  const auto correction = graph.workspace<Narrow<T>>(n, b.width());
  double excess = std::numeric_limits<double>::infinity();  // of the worst column, over its bound
  for (Index iteration = 0;; ++iteration) {
    const double lift = scale_to_one(largest_residual);
    codelets::blend(graph, adding(T{lift}, T{0}), iteration == 0 ? b : residual, correction);
    solve(factors, correction);
    codelets::blend(graph, adding(T{scale / lift}, T{iteration == 0 ? 0.0 : 1.0}), correction, x);
    codelets::blend(graph, copying<T>(), b, residual);
    subtract_product(x, residual);

    std::vector<T> errors = largest_of_columns(residual);
    const std::vector<T> sizes = largest_of_columns(x);
    largest_residual = largest_of(errors);
    for (std::size_t j = 0; j < errors.size(); ++j) {
      if (errors[j] != T{0}) errors[j] = T{real(errors[j]) / real(sizes[j]) / tolerance};
    }
    const double before = std::exchange(excess, largest_of(errors));
    if (excess <= 1) return {Fallback::none, iteration};
    if (iteration == most_iterations || !(excess * least_gain < before)) return {Fallback::no_convergence, iteration};
  }
}

}  // namespace tilery::algorithms
