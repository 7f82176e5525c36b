#pragma once

#include "algorithms/triangular_solve.hpp"

namespace tilery::algorithms {

/// A = L L^H in place. The upper case is this one on the adjoint view.
template <class T>
void cholesky(Graph& graph, Tiles<T> a) {
  std::vector<runtime::StatusTile> factored;
  const auto panel = [&](Index k) {
    codelets::potrf(graph, a(k, k));
    graph.stop_on_failure(factored.emplace_back(graph.checkpoint()));
    codelets::trsm(graph, Side::right, {Uplo::upper, Diag::non_unit}, T{1}, adjoint(a(k, k)), a(after(k), k));
  };
  const auto update = [&](Index k, Range columns) {
    const Range rows = from(columns.first);
    graph.stop_on_failure(factored[k]);
    codelets::gemm(graph, T{-1}, a(rows, k), adjoint(a(columns, k)), T{1}, lower_part(a(rows, columns)));
  };
  factor_with_lookahead(graph, lower_part(a), a.cols.size(), panel, update, [](Index) {});
  graph.stop_on_failure();
}

/// B = (L L^H)^-1 B.
template <class T>
void cholesky_solve(Graph& graph, Tiles<T> l, Tiles<T> b) {
  triangular_solve(graph, {Uplo::lower, Diag::non_unit}, T{1}, l, b);
  triangular_solve(graph, {Uplo::upper, Diag::non_unit}, T{1}, adjoint(l), b);
}

}  // namespace tilery::algorithms
