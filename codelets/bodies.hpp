// The bodies of the codelets. Those for a CpuWorker stand beside their codelets; those for a GpuWorker are in cuda/,
// and only launch kernels. A body that can fail reports through its worker's statuses, and `first` is then the index
// of its block's first row in the whole matrix.
#pragma once

#include "codelets/triangle.hpp"
#include "runtime/block.hpp"
#include "runtime/workers.hpp"

namespace tilery::codelets::bodies {

using runtime::Block;
using runtime::Cause;
using runtime::CpuWorker;
using runtime::GpuWorker;

template <class T>
void copy(CpuWorker& on, Block<T> a, Block<T> b);
template <class T>
void copy(GpuWorker& on, Block<T> a, Block<T> b);

/// With a triangular `part`, B must be A's first rows transposed. An A without columns scales C.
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
void trtri(CpuWorker& on, Diag diag, Block<T> a);
template <class T>
void trtri(GpuWorker& on, Diag diag, Block<T> a);

template <class T>
void potrf(CpuWorker& on, Block<T> a, Index first);
template <class T>
void potrf(GpuWorker& on, Block<T> a, Index first);

/// The most columns that lu_leaf takes at this height.
Index lu_leaf_width(CpuWorker& on, Index rows);
Index lu_leaf_width(GpuWorker& on, Index rows);

/// Factors as many columns of A as there are pivots, from column `col` on, and exchanges rows over all of A's width.
template <class T>
void lu_leaf(CpuWorker& on, Block<T> a, Index col, Block<Index> pivots, Index first);
template <class T>
void lu_leaf(GpuWorker& on, Block<T> a, Index col, Block<Index> pivots, Index first);

template <class T>
void swap_rows(CpuWorker& on, Direction direction, Block<Index> pivots, Block<T> a, Index first);
template <class T>
void swap_rows(GpuWorker& on, Direction direction, Block<Index> pivots, Block<T> a, Index first);

template <class T>
void check_diagonal(CpuWorker& on, Block<T> a, Index first);
template <class T>
void check_diagonal(GpuWorker& on, Block<T> a, Index first);

void check_pivots(CpuWorker& on, Block<Index> pivots, Index rows);
void check_pivots(GpuWorker& on, Block<Index> pivots, Index rows);

}  // namespace tilery::codelets::bodies
