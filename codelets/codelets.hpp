// The operations on ranges of tiles. Each cuts its operands into tasks as the plan says, and submits them.
#pragma once

#include <functional>

#include "codelets/elementwise.hpp"
#include "codelets/triangle.hpp"
#include "runtime/graph.hpp"

namespace tilery::codelets {

using runtime::Graph;
using runtime::Tiles;

/// See Blend. A and B may differ in precision.
template <class From, class T>
void blend(Graph& graph, const Blend<Wide<T>>& how, Tiles<From> a, Tiles<T> b);

/// A blend that does not read A.
template <class T>
void blend(Graph& graph, const Blend<Wide<T>>& how, Tiles<T> b) {
  blend(graph, how, b, b);
}

/// Sets the rows from `first` on to zero.
template <class T>
void clear_rows(Graph& graph, Index first, Tiles<T> a);

template <class T>
void fill_random(Graph& graph, std::uint64_t seed, Tiles<T> a);

/// A(i, j) = element(i, j), on CPUs.
template <class T>
void fill(Graph& graph, std::function<T(Index, Index)> element, Tiles<T> a);

/// See Reduction. Each column's result is combined with its element of the column `results`.
template <class T>
void reduce(Graph& graph, const Reduction& how, Tiles<T> a, Tiles<T> b, Tiles<Wide<T>> results);

/// C = beta C.
template <class T>
void scale(Graph& graph, T beta, Tiles<T> c);

/// C = alpha A B + beta C. Of a lower_part(), only the elements on and below the diagonal are computed.
template <class T>
void gemm(Graph& graph, T alpha, Tiles<T> a, Tiles<T> b, T beta, Tiles<T> c);

/// C = alpha A B + beta C, for the symmetric or Hermitian matrix whose lower triangle is in one tile.
template <class T>
void symm(Graph& graph, bool hermitian, T alpha, Tiles<T> a, Tiles<T> b, T beta, Tiles<T> c);

/// B = alpha A B, for a triangle in one tile.
template <class T>
void trmm(Graph& graph, Triangle triangle, T alpha, Tiles<T> a, Tiles<T> b);

/// L = L^H L, in the lower triangle of one tile.
template <class T>
void lauum(Graph& graph, Tiles<T> a);

/// B = alpha A^-1 B, or alpha B A^-1, for a triangle in one tile.
template <class T>
void trsm(Graph& graph, Side side, Triangle triangle, T alpha, Tiles<T> a, Tiles<T> b);

/// Inverts the lower triangle of one tile.
template <class T>
void trtri(Graph& graph, Diag diag, Tiles<T> a);

/// Cholesky of the lower triangle of one tile on the diagonal. Can fail.
template <class T>
void potrf(Graph& graph, Tiles<T> a);

/// LU with partial pivoting of one tile column, from the diagonal down. Can fail, but runs to its end.
template <class T>
void lu_panel(Graph& graph, Tiles<T> a, Tiles<Index> pivots);

/// Exchanges rows as the pivots say. A starts at the row of the first pivot.
template <class T>
void swap_rows(Graph& graph, Direction direction, Tiles<Index> pivots, Tiles<T> a);

/// The same, for one column of tiles that several ranks hold.
template <class T>
void exchange_rows(Graph& graph, Direction direction, Tiles<Index> pivots, Tiles<T> a);

/// Householder QR of one tile column, from the diagonal down.
template <class T>
void qr_panel(Graph& graph, Tiles<T> a, Tiles<T> tau);

/// The product of a panel's reflectors, as Q^H = I - V S V^H.
template <class T>
struct BlockReflector {
  Tiles<T> v, tau;  // as qr_panel leaves them
  Tiles<T> top, s;  // a tile of workspace each: the first rows of V with their ones and zeros, and S
};

/// Fills the workspace.
template <class T>
void prepare(Graph& graph, const BlockReflector<T>& q);

/// C = Q C or Q^H C.
template <class T>
void reflect(Graph& graph, Op op, const BlockReflector<T>& q, Tiles<T> c);

/// Fails at the first zero on the diagonal of a square.
template <class T>
void check_diagonal(Graph& graph, Tiles<T> a);

/// Fails at the first pivot that is not from 1 to `rows`.
void check_pivots(Graph& graph, Tiles<Index> pivots, Index rows);

}  // namespace tilery::codelets
