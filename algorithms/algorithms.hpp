// The tile algorithms. Views reduce each to one case, and the plan fits it to the machine.
#pragma once

#include "codelets/codelets.hpp"

namespace tilery::algorithms {

using codelets::Direction;
using codelets::Triangle;
using runtime::after;
using runtime::all;
using runtime::before;
using runtime::from;
using runtime::Graph;
using runtime::Range;
using runtime::Tiles;
using runtime::Urgency;

/// Submits update(columns) for all tile columns after k. The next ones go ahead of the rest, so that their panels are
/// factored while the rest is still being updated.
template <class T, class Update>
void update_with_lookahead(Graph& graph, Tiles<T> a, Index k, Update update) {
  const Index ahead = std::min(k + 1 + graph.plan().lookahead, a.cols.size());
  for (Index j = k + 1; j < ahead; ++j) graph.stage(Urgency::urgent, [&] { update(Range(j)); });
  for (const auto columns : graph.column_groups(a, from(ahead))) graph.stage(Urgency::normal, [&] { update(columns); });
}

}  // namespace tilery::algorithms
