// The LU panel, by halves down to leaves.
#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"

namespace tilery::codelets {
namespace {

using runtime::Block;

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
  const auto rows = a.block(first, 0, a.rows - first, a.cols);
  const Index leaf = bodies::lu_leaf_width(on, rows);
  if (last - first <= leaf)
    return bodies::lu_leaf(on, rows, first, pivots.block(first, 0, last - first, 1), offset + first);
  const Index middle = first + runtime::round_up((last - first) / 2, leaf);
  factor(on, a, pivots, offset, first, middle);
  update(on, a, first, middle, last);
  factor(on, a, pivots, offset, middle, last);
}

}  // namespace

template <class T>
void lu_panel(Graph& graph, Tiles<T> a, Tiles<Index> pivots) {
  const auto body = [offset = a.first_row()](auto& on, auto chosen, auto panel) {
    on.ask_for_help();  // all else waits for the panel
    factor(on, panel, chosen, offset, 0, chosen.rows);
    if (panel.cols > chosen.rows) update(on, panel, 0, chosen.rows, panel.cols);
  };
  const auto width = static_cast<double>(pivots.height());
  graph.submit_fallible({"panel", static_cast<double>(a.height()) * width * width, width}, body, overwrites(pivots),
                        updates(a));
}

#define INSTANTIATE(T) template decltype(lu_panel<T>) lu_panel<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
