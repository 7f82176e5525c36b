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

/// A blocked factorization: panel(k) for each step, and update(k, columns) for all tile columns after it.
/// end_step(k) follows the last of those updates.
///
/// The plan cuts the columns into bands. A band first catches up with the earlier steps (left-looking), and is then
/// factored right-looking: its next column is updated and factored urgently, while the rest are still being updated.
template <class T, class Panel, class Update, class EndStep>
void factor_with_lookahead(Graph& graph, Tiles<T> a, Index steps, Panel panel, Update update, EndStep end_step) {
  if (steps > 0) graph.stage(Urgency::urgent, [&] { panel(0); });
  for (const Range band : graph.bands(a)) {
    for (Index k = 0; k < std::min(steps, band.last); ++k) {
      if (k + 1 >= band.first && k + 1 < band.last) {
        graph.stage(Urgency::urgent, [&] {
          update(k, k + 1);
          if (k + 1 < steps) panel(k + 1);
        });
      }
      for (const auto columns : graph.column_groups(a, {std::clamp(k + 2, band.first, band.last), band.last})) {
        graph.stage(Urgency::normal, [&] { update(k, columns); });
      }
      if (band.last == a.cols.size()) end_step(k);
    }
  }
}

}  // namespace tilery::algorithms
