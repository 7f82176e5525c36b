#include <cmath>
#include <limits>

#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"

namespace tilery::codelets {
namespace {

using runtime::Block;

// Calls visit(row, height) for the runs of rows from `first` on that lie together.
template <class T, class Visit>
void for_each_run(const Block<T>& a, Index first, Visit visit) {
  for (Index row = first, height = 0; row < a.rows; row += height) visit(row, height = a.rows_together(row));
}

// As LAPACK's: the first of the largest, and a NaN only if it stands on the diagonal.
template <class T>
Index find_pivot(const Block<T>& a, Index diagonal, Index col) {
  Index pivot = diagonal;
  T largest = std::abs(a(diagonal, col));
  for_each_run(a, diagonal + 1, [&](Index row, Index height) {
    const T* values = &a(row, col);
    for (Index i = 0; i < height; ++i) {
      if (std::abs(values[i * a.down()]) > largest) {
        largest = std::abs(values[i * a.down()]);
        pivot = row + i;
      }
    }
  });
  return pivot;
}

// Turns column `col` below the diagonal into multipliers, and updates the columns after it, up to `end`.
template <class T>
void eliminate(const Block<T>& a, Index diagonal, Index col, Index end) {
  const T pivot = a(diagonal, col);
  const Index step = a.down();
  for_each_run(a, diagonal + 1, [&](Index row, Index height) {
    T* multipliers = &a(row, col);
    if (std::abs(pivot) >= std::numeric_limits<T>::min()) {
      const T reciprocal = T{1} / pivot;
      for (Index i = 0; i < height; ++i) multipliers[i * step] *= reciprocal;
    } else if (pivot != T{0}) {
      for (Index i = 0; i < height; ++i) multipliers[i * step] /= pivot;
    }
    for (Index j = col + 1; j < end; ++j) {
      const T upper = a(diagonal, j);
      T* values = &a(row, j);
      for (Index i = 0; i < height; ++i) values[i * step] -= multipliers[i * step] * upper;
    }
  });
}

// Updates columns [middle, last) with the factored columns [first, middle).
template <class Worker, class T>
void update(Worker& on, const Block<T>& a, Index first, Index middle, Index last) {
  const Index done = middle - first;
  const auto upper = a.block(first, middle, done, last - middle);
  bodies::trsm(on, {Uplo::lower, Diag::unit}, T{1}, a.block(first, first, done, done), upper);
  if (middle == a.rows) return;
  bodies::gemm(on, Part::whole, T{-1}, a.block(middle, first, a.rows - middle, done), upper, T{1},
               a.block(middle, middle, a.rows - middle, last - middle));
}

// Factors columns [first, last) by halves, so that most of the work is gemm. `offset` is A's row in the whole matrix.
template <class Worker, class T>
void factor(Worker& on, const Block<T>& a, const Block<Index>& pivots, Index offset, Index first, Index last) {
  const Index leaf = bodies::lu_leaf_width(on, a.rows - first);
  if (last - first <= leaf) {
    return bodies::lu_leaf(on, a.block(first, 0, a.rows - first, a.cols), first,
                           pivots.block(first, 0, last - first, 1), offset + first);
  }
  const Index middle = first + runtime::round_up((last - first) / 2, leaf);
  factor(on, a, pivots, offset, first, middle);
  update(on, a, first, middle, last);
  factor(on, a, pivots, offset, middle, last);
}

}  // namespace

Index bodies::lu_leaf_width(CpuWorker& /*on*/, Index /*rows*/) { return 4; }

template <class T>
void bodies::lu_leaf(CpuWorker& on, Block<T> a, Index col, Block<Index> pivots, Index first) {
  for (Index j = 0; j < pivots.rows; ++j) {
    pivots(j, 0) = first + find_pivot(a, j, col + j) + 1;
    swap_rows(on, Direction::forward, pivots.block(j, 0, 1, 1), a.block(j, 0, a.rows - j, a.cols), first + j);
    if (a(j, col + j) == T{0}) on.fail({first + j + 1, Cause::singular});
    eliminate(a, j, col + j, col + pivots.rows);
  }
}

template <Scalar T>
void lu_panel(Graph& graph, Tiles<T> a, Tiles<Index> pivots) {
  const auto body = [offset = a.first_row()](auto& on, auto chosen, auto panel) {
    factor(on, panel, chosen, offset, 0, chosen.rows);
    if (panel.cols > chosen.rows) update(on, panel, 0, chosen.rows, panel.cols);
  };
  const auto width = static_cast<double>(pivots.height());
  graph.submit_fallible({"panel", static_cast<double>(a.height()) * width * width, width}, body, overwrites(pivots),
                        updates(a));
}

template void lu_panel(Graph&, Tiles<double>, Tiles<Index>);

}  // namespace tilery::codelets
