#pragma once

#include "algorithms/triangular_solve.hpp"

namespace tilery::algorithms {

/// A = L L^H in place. The upper case is this one on the transposed view.
template <Scalar T>
void cholesky(Graph& graph, Tiles<T> a) {
  for (Index k = 0; k < a.cols.size(); ++k) {
    graph.stage(Urgency::urgent, [&] {
      codelets::potrf(graph, a(k, k));
      graph.stop_on_failure();
      codelets::trsm(graph, Side::right, {Uplo::upper, Diag::non_unit}, T{1}, adjoint(a(k, k)), a(after(k), k));
    });
    update_with_lookahead(graph, a, k, [&](Range columns) {
      const Range rows = from(columns.first);
      codelets::syrk(graph, T{-1}, a(rows, k), T{1}, a(rows, columns));
    });
  }
}

/// B = (L L^H)^-1 B.
template <Scalar T>
void cholesky_solve(Graph& graph, Tiles<T> l, Tiles<T> b) {
  triangular_solve(graph, {Uplo::lower, Diag::non_unit}, T{1}, l, b);
  triangular_solve(graph, {Uplo::upper, Diag::non_unit}, T{1}, adjoint(l), b);
}

}  // namespace tilery::algorithms
