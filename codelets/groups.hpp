// The tasks of an operation that treats each element of a band alike.
#pragma once

#include "codelets/codelets.hpp"

namespace tilery::codelets {

/// Calls visit(rows, cols, part) for the groups of tiles that meet the band; `part` is the band as a group sees it.
template <class Visit>
void for_each_group(const Graph& graph, const runtime::RawTiles& a, Band band, Visit visit) {
  const Index tile = graph.plan().tile;
  for (const auto cols : graph.column_groups(a)) {
    const Index top = band.top(cols.first * tile);
    const Index bottom = band.bottom(std::min(cols.last * tile, a.width()) - 1, a.height());
    if (top >= bottom) continue;
    for (const auto rows : graph.row_groups(a, {top / tile, runtime::divide_up(bottom, tile)})) {
      visit(rows, cols, band.at(rows.first * tile, cols.first * tile));
    }
  }
}

/// For the cost model: an element's trip through memory takes as long as this many flops.
template <class T>
double flops_to_pass(const Tiles<T>& a) {
  return 100 * static_cast<double>(a.height()) * static_cast<double>(a.width());
}

}  // namespace tilery::codelets
