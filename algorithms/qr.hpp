#pragma once

#include "algorithms/scaling.hpp"
#include "algorithms/triangular_solve.hpp"

namespace tilery::algorithms {

/// Q, as the reflectors below A's diagonal: one block for each tile of tau.
template <class T>
class Reflectors {
 public:
  Reflectors(Graph& graph, Tiles<T> a, Tiles<T> tau)
      : a_(a),
        tau_(tau),
        tops_(graph.workspace<T>(tau(0, 0).height(), tau.height())),
        squares_(graph.workspace<T>(std::min(tops_.height(), graph.plan().reflector_block), tau.height())) {}

  [[nodiscard]] Index steps() const { return tau_.rows.size(); }
  codelets::BlockReflector<T> operator[](Index k) const {
    return {a_(from(k), k), tau_(k, 0), tops_(0, k), squares_(0, k)};
  }

  /// For reflectors from an earlier call.
  void prepare(Graph& graph) const {
    for (Index k = 0; k < steps(); ++k) codelets::prepare(graph, (*this)[k]);
  }

 private:
  Tiles<T> a_, tau_, tops_, squares_;
};

/// A = Q R in place, for any shape. Blocks that no column of A needs are prepared only `for_later`.
template <class T>
void qr(Graph& graph, Tiles<T> a, const Reflectors<T>& q, bool for_later, const BeginBand& begin_band = {}) {
  const auto panel = [&](Index k) {
    codelets::qr_panel(graph, q[k].v, q[k].tau);
    if (for_later || k + 1 < a.cols.size()) codelets::prepare(graph, q[k]);
  };
  const auto update = [&](Index k, Range columns) { codelets::reflect(graph, Op::adjoint, q[k], a(from(k), columns)); };
  factor_with_lookahead(
      graph, a, q.steps(), panel, update, [](Index) {}, begin_band);
}

/// C = Q C or Q^H C, for prepared reflectors.
template <class T>
void apply_q(Graph& graph, Op op, const Reflectors<T>& q, Tiles<T> c) {
  for (Index step = 0; step < q.steps(); ++step) {
    const Index k = op == Op::none ? q.steps() - 1 - step : step;
    for (const auto columns : graph.column_groups(c)) {
      graph.stage(c.cols.size() == 1 ? Urgency::urgent : Urgency::normal,
                  [&] { codelets::reflect(graph, op, q[k], c(from(k), columns)); });
    }
  }
}

/// Replaces the reflectors in A by Q's first columns.
template <class T>
void form_q(Graph& graph, Tiles<T> a, const Reflectors<T>& q) {
  const auto set_identity = [&](Range columns) {
    const auto part = a(all, columns);
    codelets::blend(graph, setting(T{0}), part);
    codelets::blend(graph, setting(T{1}, on_diagonal), a(from(columns.first), columns));
  };
  set_identity(from(q.steps()));
  // Two copies of a panel in turn, so that one step need not wait for all of the step before.
  const std::array copies{graph.workspace<T>(a.height(), a(0, 0).width()),
                          graph.workspace<T>(q.steps() > 1 ? a.height() : 0, a(0, 0).width())};
  for (Index k = q.steps() - 1; k >= 0; --k) {
    auto block = q[k];
    const auto copy = copies[k % 2](from(k), 0).leading(block.v.height(), block.v.width());
    graph.stage(Urgency::urgent, [&] {
      codelets::prepare(graph, block);
      codelets::blend(graph, copying<T>(), std::exchange(block.v, copy), copy);
      set_identity(k);
    });
    codelets::reflect(graph, Op::none, block, a(from(k), from(k)));
  }
}

/// A was multiplied by `a` before it was factored, and B is to be multiplied by `b` while it is worked on.
struct Scales {
  double a = 1, b = 1;
};

/// From the factors of an A with at least as many rows as columns: the X that brings A X closest to B, or else the
/// smallest X with A^H X = B. The shorter of X and B takes the first rows.
template <class T>
void least_squares(Graph& graph, Op op, Tiles<T> a, const Reflectors<T>& q, Tiles<T> b, Scales scales = {}) {
  const Index n = a.width();
  if (n == 0) return codelets::scale(graph, T{0}, b);
  const auto r = a.leading(n, n);
  const auto shorter = b.leading(n, b.width());
  stop_if_singular(graph, Diag::non_unit, r);
  rescale(graph, scales.b, op == Op::none ? b : shorter);
  if (op == Op::none) {
    apply_q(graph, Op::adjoint, q, b);
    triangular_solve(graph, {Uplo::upper, Diag::non_unit}, T{1}, r, shorter);
  } else {
    triangular_solve(graph, {Uplo::lower, Diag::non_unit}, T{1}, adjoint(r), shorter);
    codelets::clear_rows(graph, n, b);
    apply_q(graph, Op::none, q, b);
  }
  rescale(graph, scales.a, op == Op::none ? shorter : b);
  rescale(graph, 1 / scales.b, scales.b == 0 && op == Op::none ? shorter : b);
}

}  // namespace tilery::algorithms
