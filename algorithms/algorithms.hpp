// The tile algorithms. Views reduce each to one case, and the plan fits it to the machine.
#pragma once

#include "codelets/codelets.hpp"

namespace tilery::algorithms {

using codelets::above_diagonal, codelets::below_diagonal, codelets::on_diagonal;
using codelets::adding, codelets::copying, codelets::setting;
using codelets::Band, codelets::Direction, codelets::Triangle;
using runtime::after, runtime::all, runtime::before, runtime::from;
using runtime::Graph, runtime::Range, runtime::Tiles, runtime::Urgency;

/// The power of two that takes this size to between 1 and 2, as far as the range allows.
inline double scale_to_one(double size) { return std::ldexp(1.0, -std::clamp(std::ilogb(size), -1022, 1022)); }

/// For a Hermitian result, on which rounding leaves imaginary parts.
template <class T>
void make_diagonal_real(Graph& graph, Tiles<T> a) {
  for (Index k = 0; is_complex<T> && k < a.cols.size(); ++k) {
    codelets::blend(graph, codelets::making_diagonal_real<T>(), a(k, k));
  }
}

using BeginBand = std::function<void(Range)>;

/// A blocked factorization: panel(k) for each step, and update(k, columns) for all tile columns after it.
/// end_step(k) follows the last of those updates, and begin_band(columns) precedes all work on a band.
///
/// The plan cuts the columns into bands. A band first catches up with the earlier steps (left-looking), and is then
/// factored right-looking: its next columns are updated and factored urgently, while the rest are still being updated.
template <class T, class Panel, class Update, class EndStep>
void factor_with_lookahead(Graph& graph, Tiles<T> a, Index steps, Panel panel, Update update, EndStep end_step,
                           const BeginBand& begin_band = {}) {
  const Index ahead = graph.plan().lookahead;
  for (Range band = graph.band(a, 0); band.size() > 0; band = graph.band(a, band.last)) {
    if (begin_band) begin_band(band);
    if (band.first == 0 && steps > 0) graph.stage(Urgency::urgent, [&] { panel(0); });
    const auto within = [&](Index col) { return std::clamp(col, band.first, band.last); };
    for (Index k = 0; k < std::min(steps, band.last); ++k) {
      const bool factors_next = k + 1 >= band.first && k + 1 < std::min(steps, band.last);
      for (Index j = within(k + 1); j < within(k + 1 + ahead); ++j) {
        graph.stage(Urgency::urgent, [&] {
          update(k, j);
          if (factors_next && j == k + 1) panel(j);
        });
      }
      for (const auto columns : graph.column_groups(a, {within(k + 1 + ahead), band.last})) {
        graph.stage(Urgency::normal, [&] { update(k, columns); });
      }
      if (factors_next && ahead == 0) graph.stage(Urgency::normal, [&] { panel(k + 1); });
      if (band.last == a.cols.size()) end_step(k);
    }
  }
}

}  // namespace tilery::algorithms
