#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"

namespace tilery::codelets {

template <class T>
void bodies::copy(CpuWorker& on, Block<T> a, Block<T> b) {
  if (b.transposed) return copy(on, transpose(a), transpose(b));
  for_each_piece(a, b, [&](Index row, Index col, Index height, Index width) {
    for (Index j = col; j < col + width; ++j) {
      const T* from = &a(row, j);
      T* to = &b(row, j);
      for (Index i = 0; i < height; ++i) to[i] = from[i * a.down()];
    }
  });
}

template <Scalar T>
void copy(Graph& graph, Tiles<T> a, Tiles<T> b) {
  const auto body = [](auto& on, auto from, auto to) { bodies::copy(on, from, to); };
  for (const auto cols : graph.column_groups(b)) {
    for (const auto rows : graph.row_groups(b)) {
      graph.submit({"copy"}, body, reads(a(rows, cols)), overwrites(b(rows, cols)));
    }
  }
}

template void copy(Graph&, Tiles<double>, Tiles<double>);

}  // namespace tilery::codelets
