// Tests of data that may be on a GPU, or not yet computed, when the call is made.
#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"

namespace tilery::codelets {

template <class T>
void bodies::check_diagonal(CpuWorker& on, Block<T> a, Index first) {
  for (Index i = 0; i < a.rows; ++i) {
    if (a(i, i) == T{0}) on.fail({first + i + 1, Cause::singular});
  }
}

void bodies::check_pivots(CpuWorker& on, Block<Index> pivots, Index rows) {
  for (Index i = 0; i < pivots.rows; ++i) {
    if (pivots(i, 0) < 1 || pivots(i, 0) > rows) on.fail({i + 1, Cause::bad_pivot, pivots(i, 0), rows});
  }
}

template <class T>
void check_diagonal(Graph& graph, Tiles<T> a) {
  graph.stage(runtime::Urgency::urgent, [&] {
    for (Index k = 0; k < a.cols.size(); ++k) {
      const auto body = [first = a(k, k).first_row()](auto& on, auto tile) { bodies::check_diagonal(on, tile, first); };
      graph.submit_fallible({"check"}, body, reads(a(k, k)));
    }
  });
}

void check_pivots(Graph& graph, Tiles<Index> pivots, Index rows) {
  const auto body = [=](auto& on, auto chosen) { bodies::check_pivots(on, chosen, rows); };
  graph.submit_fallible({"check"}, body, reads(pivots));
}

#define INSTANTIATE(T) template decltype(check_diagonal<T>) check_diagonal<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
