// The bodies of the codelets. Those for a CpuWorker stand beside their codelets; those for a GpuWorker are in cuda/,
// and only launch kernels. A body that can fail reports through its worker's statuses, and `first` is then the index
// of its block's first row in the whole matrix. Any block may be conjugated, unless it is factored.
#pragma once

#include <vector>

#include "codelets/elementwise.hpp"
#include "codelets/repairs.hpp"
#include "codelets/triangle.hpp"
#include "runtime/block.hpp"
#include "runtime/workers.hpp"

namespace tilery::codelets::bodies {

using runtime::Block;
using runtime::Cause;
using runtime::CpuWorker;
using runtime::GpuWorker;

template <class From, class T>
void blend(CpuWorker& on, Blend<Wide<T>> how, Block<From> a, Block<T> b);
template <class From, class T>
void blend(GpuWorker& on, Blend<Wide<T>> how, Block<From> a, Block<T> b);

/// Multiplies each row of B by its element of the column `factors`.
template <class T>
void scale_rows(CpuWorker& on, Block<T> factors, Block<T> b);
template <class T>
void scale_rows(GpuWorker& on, Block<T> factors, Block<T> b);

/// A's corner is element (row, col) of the random matrix.
template <class T>
void fill_random(CpuWorker& on, std::uint64_t seed, Index row, Index col, Block<T> a);
template <class T>
void fill_random(GpuWorker& on, std::uint64_t seed, Index row, Index col, Block<T> a);

/// Applies one of repairs.hpp to the elements of C in a band. Each column of C lies together.
template <class Repair, class T>
void repair(CpuWorker& /*on*/, const Repair& how, Band band, Block<T> c) {
  for (Index j = 0; j < c.cols; ++j) {
    const Line<T> column{&c(0, j), c.down(), c.conjugated};
    if (!how.may_be_spoiled(column, j)) continue;
    for (Index i = band.top(j); i < band.bottom(j, c.rows); ++i) how.mend(column, i, j);
  }
}
template <class Repair, class T>
void repair(GpuWorker& on, const Repair& how, Band band, Block<T> c);

/// Applies confine_weights to each column. The weights lie together.
template <class T>
void confine(CpuWorker& /*on*/, Block<T> weights, Block<T> c) {
  for (Index j = 0; j < c.cols; ++j) {
    confine_weights(
        Line<T>{&weights(0, j), 1}, weights.rows, [&](Index i) -> T& { return c(i, j); }, c.rows);
  }
}
template <class T>
void confine(GpuWorker& on, Block<T> weights, Block<T> c);

/// Turns V^H C into the weights of a few reflectors, whose `overlaps` are V^H V, and confines them. One launch.
template <class T>
void solve_and_confine(GpuWorker& on, Block<T> tau, Block<T> overlaps, Block<T> weights, Block<T> c);

/// Combines the reduction of each column of A with its element of the column `results`.
template <class T>
void reduce(CpuWorker& on, Reduction how, Block<T> a, Block<T> b, Block<Wide<T>> results);
template <class T>
void reduce(GpuWorker& on, Reduction how, Block<T> a, Block<T> b, Block<Wide<T>> results);

/// On a part of C. An A without columns scales C.
template <class T>
void gemm(CpuWorker& on, Part part, T alpha, Block<T> a, Block<T> b, T beta, Block<T> c);
template <class T>
void gemm(GpuWorker& on, Part part, T alpha, Block<T> a, Block<T> b, T beta, Block<T> c);

/// B = alpha A^-1 B. A lies in one tile, and so does each column of B.
template <class T>
void trsm(CpuWorker& on, Triangle triangle, T alpha, Block<T> a, Block<T> b);
template <class T>
void trsm(GpuWorker& on, Triangle triangle, T alpha, Block<T> a, Block<T> b);

template <class T>
void potrf(CpuWorker& on, Block<T> a, Index first);
template <class T>
void potrf(GpuWorker& on, Block<T> a, Index first);

/// The most columns that lu_leaf takes of this block.
template <class T>
Index lu_leaf_width(CpuWorker& on, Block<T> a);
template <class T>
Index lu_leaf_width(GpuWorker& on, Block<T> a);

/// Factors as many columns of A as there are pivots, from column `col` on, and exchanges rows over all of A's width.
template <class T>
void lu_leaf(CpuWorker& on, Block<T> a, Index col, Block<Index> pivots, Index first);
template <class T>
void lu_leaf(GpuWorker& on, Block<T> a, Index col, Block<Index> pivots, Index first);

/// The most columns that qr_leaf takes of this block.
template <class T>
Index qr_leaf_width(CpuWorker& on, Block<T> a);
template <class T>
Index qr_leaf_width(GpuWorker& on, Block<T> a);

/// Householder QR of A from row `top` down. A is left with the whole reflectors, zeros and ones included. What LAPACK
/// would store in their place goes to R.
template <class T>
void qr_leaf(CpuWorker& on, Block<T> a, Index top, Block<T> r, Block<T> tau);
template <class T>
void qr_leaf(GpuWorker& on, Block<T> a, Index top, Block<T> r, Block<T> tau);

template <class T>
void swap_rows(CpuWorker& on, Direction direction, Block<Index> pivots, Block<T> a, Index first);
template <class T>
void swap_rows(GpuWorker& on, Direction direction, Block<Index> pivots, Block<T> a, Index first);

/// Copies these rows of a column of tiles to those of the buffer, or back.
template <class T>
void move_rows(CpuWorker& on, bool extracts, const std::vector<int>& rows, Block<T> a, Block<T> buffer);
template <class T>
void move_rows(GpuWorker& on, bool extracts, const std::vector<int>& rows, Block<T> a, Block<T> buffer);

template <class T>
void check_diagonal(CpuWorker& on, Block<T> a, Index first);
template <class T>
void check_diagonal(GpuWorker& on, Block<T> a, Index first);

void check_pivots(CpuWorker& on, Block<Index> pivots, Index rows);
void check_pivots(GpuWorker& on, Block<Index> pivots, Index rows);

/// A blend that does not read A.
template <class Worker, class T>
void blend(Worker& on, const Blend<Wide<T>>& how, const Block<T>& b) {
  blend(on, how, b, b);
}

template <class Worker, class T>
void set_identity(Worker& on, const Block<T>& a) {
  blend(on, setting(T{0}), a);
  blend(on, setting(T{1}, on_diagonal), a);
}

/// B = the triangle of A, with its zeros and ones.
template <class Worker, class T>
void write_out(Worker& on, Triangle triangle, const Block<T>& a, const Block<T>& b) {
  triangle.diag == Diag::unit ? set_identity(on, b) : blend(on, setting(T{0}), b);
  blend(on, copying<T>(stored(triangle)), a, b);
}

/// Calls use(how, a, b) for the same blend onto a B that is neither transposed nor conjugated.
template <class W, class From, class T, class Use>
void on_plain_output(Blend<W> how, Block<From> a, Block<T> b, Use use) {
  if (b.transposed) {
    how.band = transpose(how.band);
    a = transpose(a);
    b = transpose(b);
  }
  if (!b.conjugated) return use(how, a, b);
  for (W* factor : {&how.alpha, &how.beta, &how.constant}) *factor = conjugate(*factor);
  use(how, conj(a), conj(b));
}

template <class Worker>
inline constexpr bool on_gpu = std::is_same_v<Worker, GpuWorker>;

}  // namespace tilery::codelets::bodies
