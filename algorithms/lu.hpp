#pragma once

#include "algorithms/triangular_solve.hpp"

namespace tilery::algorithms {

/// Applies the row swaps of some steps to the columns of L on their left.
template <Scalar T>
void swap_finished_columns(Graph& graph, Tiles<T> a, Tiles<Index> pivots, Range steps) {
  const auto swap = [&](Range later_steps, Range columns) {
    codelets::swap_rows(graph, Direction::forward, pivots(later_steps, 0), a(from(later_steps.first), columns));
  };
  for (const auto columns : graph.column_groups(a, before(steps.last))) {
    graph.stage(graph.plan().swap_urgency, [&] {
      swap(steps, {columns.first, std::clamp(steps.first, columns.first, columns.last)});
      for (Index j = std::max(steps.first, columns.first); j < columns.last; ++j) swap({j + 1, steps.last}, j);
    });
  }
}

/// A = P L U in place, for any shape.
template <Scalar T>
void lu(Graph& graph, Tiles<T> a, Tiles<Index> pivots) {
  const Index steps = pivots.rows.size();
  const Index batch = graph.plan().swap_batch;
  const auto panel = [&](Index k) { codelets::lu_panel(graph, a(from(k), k), pivots(k, 0)); };
  const auto update = [&](Index k, Range columns) {
    codelets::swap_rows(graph, Direction::forward, pivots(k, 0), a(from(k), columns));
    codelets::trsm(graph, Side::left, {Uplo::lower, Diag::unit}, T{1}, a(k, k), a(k, columns));
    codelets::gemm(graph, T{-1}, a(after(k), k), a(k, columns), T{1}, a(after(k), columns));
  };
  factor_with_lookahead(graph, a, steps, panel, update, [&](Index k) {
    if ((k + 1) % batch == 0 || k + 1 == steps) swap_finished_columns(graph, a, pivots, {k / batch * batch, k + 1});
  });
}

/// B = op(P L U)^-1 B.
template <Scalar T>
void lu_solve(Graph& graph, Op op, Tiles<T> a, Tiles<Index> pivots, Tiles<T> b) {
  const bool plain = op == Op::none;
  if (plain) codelets::swap_rows(graph, Direction::forward, pivots, b);
  triangular_solve(graph, {Uplo::lower, plain ? Diag::unit : Diag::non_unit}, T{1}, apply(op, a), b);
  triangular_solve(graph, {Uplo::upper, plain ? Diag::non_unit : Diag::unit}, T{1}, apply(op, a), b);
  if (!plain) codelets::swap_rows(graph, Direction::backward, pivots, b);
}

}  // namespace tilery::algorithms
