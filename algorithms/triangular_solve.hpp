#pragma once

#include "algorithms/algorithms.hpp"

namespace tilery::algorithms {

/// Fails, and skips all later steps, if a triangle has a zero on its diagonal.
template <class T>
void stop_if_singular(Graph& graph, Diag diag, Tiles<T> a) {
  if (diag == Diag::unit) return;
  codelets::check_diagonal(graph, a);
  graph.stop_on_failure();
}

/// B = alpha A^-1 B, by substitution. The right-hand case is this one on the transposed views.
template <class T>
void triangular_solve(Graph& graph, Triangle triangle, T alpha, Tiles<T> a, Tiles<T> b) {
  if (alpha == T{0}) return codelets::scale(graph, alpha, b);
  const bool forward = triangle.uplo == Uplo::lower;
  const Index steps = a.rows.size();
  for (const auto columns : graph.sweeps(b)) {
    for (Index step = 0; step < steps; ++step) {
      const Index k = forward ? step : steps - 1 - step;
      const Range rest = forward ? after(k) : before(k);
      const T scale = step == 0 ? alpha : T{1};
      graph.stage(Urgency::normal, [&] {
        codelets::trsm(graph, Side::left, triangle, scale, a(k, k), b(k, columns));
        codelets::gemm(graph, T{-1}, a(rest, k), b(k, columns), scale, b(rest, columns));
      });
    }
  }
}

}  // namespace tilery::algorithms
