#include <utility>

#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"

namespace tilery::codelets {

template <class T>
void bodies::swap_rows(CpuWorker& /*on*/, Direction direction, Block<Index> pivots, Block<T> a, Index first) {
  // All pivots pass over a few columns at a time, which then stay in the cache.
  const Index most_columns = pivots.rows == 1 || a.transposed ? a.cols : 8;
  for (Index col = 0, width = 0; col < a.cols; col += width) {
    width = std::min(most_columns, a.cols_together(col));
    for (Index step = 0; step < pivots.rows; ++step) {
      const Index row = direction == Direction::forward ? step : pivots.rows - 1 - step;
      T* one = &a(row, col);
      T* other = &a(pivots(row, 0) - 1 - first, col);
      for (Index j = 0; one != other && j < width; ++j) std::swap(one[j * a.across()], other[j * a.across()]);
    }
  }
}

template <class T>
void swap_rows(Graph& graph, Direction direction, Tiles<Index> pivots, Tiles<T> a) {
  const auto body = [direction, first = pivots.first_row()](auto& on, auto chosen, auto rows) {
    bodies::swap_rows(on, direction, chosen, rows, first);
  };
  if (pivots.empty()) return;
  for (const auto cols : graph.column_groups(a)) {
    const auto part = a(runtime::all, cols);
    if (graph.distribution() != nullptr && graph.distribution()->crosses_ranks(part)) {
      exchange_rows(graph, direction, pivots, part);
      continue;
    }
    constexpr double flops_a_swap = 100;  // it costs a cache miss
    graph.submit({"swap", flops_a_swap * static_cast<double>(pivots.height() * part.width())}, body, reads(pivots),
                 updates(part));
  }
}

#define INSTANTIATE(T)                                                                   \
  template void bodies::swap_rows(CpuWorker&, Direction, Block<Index>, Block<T>, Index); \
  template decltype(swap_rows<T>) swap_rows<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
