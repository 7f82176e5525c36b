// The operations on ranges of tiles. Each cuts its operands into tasks as the plan says, and submits them.
#pragma once

#include "codelets/triangle.hpp"
#include "runtime/graph.hpp"

namespace tilery::codelets {

using runtime::Graph;
using runtime::Tiles;

/// B = A.
template <Scalar T>
void copy(Graph& graph, Tiles<T> a, Tiles<T> b);

/// C = beta C.
template <Scalar T>
void scale(Graph& graph, T beta, Tiles<T> c);

/// C = alpha A B + beta C.
template <Scalar T>
void gemm(Graph& graph, T alpha, Tiles<T> a, Tiles<T> b, T beta, Tiles<T> c);

/// C = alpha A A^T + beta C, on and below the diagonal. C may be just the first columns of that.
template <Scalar T>
void syrk(Graph& graph, T alpha, Tiles<T> a, T beta, Tiles<T> c);

/// B = alpha A^-1 B, or alpha B A^-1, for a triangle in one tile.
template <Scalar T>
void trsm(Graph& graph, Side side, Triangle triangle, T alpha, Tiles<T> a, Tiles<T> b);

/// Inverts the lower triangle of one tile.
template <Scalar T>
void trtri(Graph& graph, Diag diag, Tiles<T> a);

/// Cholesky of the lower triangle of one tile on the diagonal. Can fail.
template <Scalar T>
void potrf(Graph& graph, Tiles<T> a);

/// LU with partial pivoting of one tile column, from the diagonal down. Can fail, but runs to its end.
template <Scalar T>
void lu_panel(Graph& graph, Tiles<T> a, Tiles<Index> pivots);

/// Exchanges rows as the pivots say. A starts at the row of the first pivot.
template <Scalar T>
void swap_rows(Graph& graph, Direction direction, Tiles<Index> pivots, Tiles<T> a);

/// Fails at the first zero on the diagonal of one tile.
template <Scalar T>
void check_diagonal(Graph& graph, Tiles<T> a);

/// Fails at the first pivot that is not from 1 to `rows`.
void check_pivots(Graph& graph, Tiles<Index> pivots, Index rows);

}  // namespace tilery::codelets
