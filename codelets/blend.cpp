// Copies, sums and scalings of matrices.
#include "codelets/bodies.hpp"
#include "codelets/groups.hpp"

namespace tilery::codelets {

template <class From, class T>
void bodies::blend(CpuWorker& on, Blend<Wide<T>> how, Block<From> a, Block<T> b) {
  if (b.transposed || b.conjugated) return on_plain_output(how, a, b, [&](auto... plain) { blend(on, plain...); });
  const bool copies = how.alpha == Wide<T>{1} && !how.reads_b() && !how.drops_imaginary;
  for_each_piece(a, b, [&](Index row, Index col, Index height, Index width) {
    for (Index j = col; j < col + width; ++j) {
      const Index top = std::max(row, how.band.top(j));
      const Index count = how.band.bottom(j, row + height) - top;
      if (count <= 0) continue;
      const From* from = &a(top, j);
      T* to = &b(top, j);
      for (Index i = 0; copies && i < count; ++i) to[i] = convert<T>(conj_if(a.conjugated, from[i * a.down()]));
      for (Index i = 0; !copies && i < count; ++i) how(from + i * a.down(), a.conjugated, to[i]);
    }
  });
}

template <class T>
void bodies::scale_rows(CpuWorker& /*on*/, Block<T> factors, Block<T> b) {
  for (Index j = 0; j < b.cols; ++j) {
    for (Index i = 0; i < b.rows; ++i) b(i, j) = b(i, j) * conj_if(b.conjugated, factors.value(i, 0));
  }
}

template <class From, class T>
void blend(Graph& graph, const Blend<Wide<T>>& how, Tiles<From> a, Tiles<T> b) {
  for_each_group(graph, b, how.band, [&](auto rows, auto cols, Band band) {
    Blend<Wide<T>> part = how;
    part.band = band;
    const auto to = b(rows, cols);
    const auto use = !how.reads_b() && band.covers(to.height(), to.width()) ? overwrites(to) : updates(to);
    const runtime::Work work{"blend", flops_to_pass(to)};
    if (how.reads_a()) {
      graph.submit(
          work, [=](auto& on, auto x, auto y) { bodies::blend(on, part, x, y); }, reads(a(rows, cols)), use);
    } else {
      graph.submit(
          work, [=](auto& on, auto y) { bodies::blend(on, part, y); }, use);
    }
  });
}

template <class T>
void clear_rows(Graph& graph, Index first, Tiles<T> a) {
  if (first >= a.height()) return;
  const Index k = first / graph.plan().tile;
  const auto body = [kept = first % graph.plan().tile](auto& on, auto rows) {
    bodies::blend(on, setting(T{}), rows.block(kept, 0, rows.rows - kept, rows.cols));
  };
  for (const auto cols : graph.column_groups(a)) graph.submit({"clear"}, body, updates(a(k, cols)));
  blend(graph, setting(T{}), a(runtime::after(k), runtime::all));
}

#define INSTANTIATE(T)                                                         \
  template void bodies::blend(CpuWorker&, Blend<Wide<T>>, Block<T>, Block<T>); \
  template void bodies::scale_rows(CpuWorker&, Block<T>, Block<T>);            \
  template decltype(clear_rows<T>) clear_rows<T>;                              \
  template void blend(Graph&, const Blend<Wide<T>>&, Tiles<T>, Tiles<T>);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE_CONVERSIONS(T)                                          \
  template void blend(Graph&, const Blend<T>&, Tiles<T>, Tiles<Narrow<T>>); \
  template void blend(Graph&, const Blend<T>&, Tiles<Narrow<T>>, Tiles<T>);
INSTANTIATE_CONVERSIONS(double)
INSTANTIATE_CONVERSIONS(Complex<double>)

}  // namespace tilery::codelets
