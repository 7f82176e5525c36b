#pragma once

#include "algorithms/triangular_solve.hpp"

namespace tilery::algorithms {

/// L = L^-1 in place, by Gauss-Jordan elimination. The upper case is this one on the adjoint view.
template <class T>
void triangular_inverse(Graph& graph, Diag diag, Tiles<T> a) {
  const Triangle lower{Uplo::lower, diag};
  stop_if_singular(graph, diag, a);
  for (Index k = 0; k < a.cols.size(); ++k) {
    const auto panel = a(after(k), k);
    codelets::trsm(graph, Side::right, lower, T{-1}, a(k, k), panel);
    for (const auto columns : graph.column_groups(a, before(k))) {
      codelets::gemm(graph, T{1}, panel, a(k, columns), T{1}, a(after(k), columns));
      codelets::trsm(graph, Side::left, lower, T{1}, a(k, k), a(k, columns));
    }
    graph.stage(Urgency::urgent, [&] { codelets::trtri(graph, diag, a(k, k)); });
  }
}

}  // namespace tilery::algorithms
