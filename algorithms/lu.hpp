#pragma once

#include "algorithms/triangular_inverse.hpp"

namespace tilery::algorithms {

/// Applies the row swaps of some steps to the columns of L on their left.
template <class T>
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
template <class T>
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

/// For pivots of a square matrix that come from the user.
inline void stop_if_out_of_range(Graph& graph, Tiles<Index> pivots) {
  codelets::check_pivots(graph, pivots, pivots.height());
  graph.stop_on_failure();
}

/// B = op(L U)^-1 B.
template <class T>
void solve_with_triangles(Graph& graph, Op op, Tiles<T> a, Tiles<T> b) {
  const bool plain = op == Op::none;
  triangular_solve(graph, {Uplo::lower, plain ? Diag::unit : Diag::non_unit}, T{1}, apply(op, a), b);
  triangular_solve(graph, {Uplo::upper, plain ? Diag::non_unit : Diag::unit}, T{1}, apply(op, a), b);
}

/// B = op(P L U)^-1 B.
template <class T>
void lu_solve(Graph& graph, Op op, Tiles<T> a, Tiles<Index> pivots, Tiles<T> b) {
  if (op == Op::none) codelets::swap_rows(graph, Direction::forward, pivots, b);
  solve_with_triangles(graph, op, a, b);
  if (op != Op::none) codelets::swap_rows(graph, Direction::backward, pivots, b);
}

/// A = (P L U)^-1 in place: inverts U, solves X L = U^-1 from the last column on, and exchanges columns.
template <class T>
void lu_inverse(Graph& graph, Tiles<T> a, Tiles<Index> pivots) {
  triangular_inverse(graph, Diag::non_unit, transpose(a));
  const auto spare = graph.workspace<T>(a.height(), a(0, 0).width());
  for (Index k = a.cols.size() - 1; k >= 0; --k) {
    const auto column = a(from(k), k);
    const auto l = spare(from(k), 0).leading(column.height(), column.width());
    codelets::blend(graph, copying<T>(), column, l);
    codelets::blend(graph, setting(T{0}, below_diagonal), column);
    for (const auto rows : graph.column_groups(transpose(a))) {
      graph.stage(Urgency::normal, [&] {
        codelets::gemm(graph, T{-1}, a(rows, after(k)), l(after(0), 0), T{1}, a(rows, k));
        codelets::trsm(graph, Side::right, {Uplo::lower, Diag::unit}, T{1}, l(0, 0), a(rows, k));
      });
    }
  }
  codelets::swap_rows(graph, Direction::backward, pivots, transpose(a));
}

}  // namespace tilery::algorithms
