// Matrices whose elements are a function of their position.
#include "codelets/bodies.hpp"
#include "codelets/groups.hpp"

namespace tilery::codelets {
namespace {

template <class T, class Element>
void fill_block(const runtime::Block<T>& a, Element element) {
  for_each_piece(a, a, [&](Index row, Index col, Index height, Index width) {
    for (Index j = col; j < col + width; ++j) {
      T* column = &a(row, j);
      for (Index i = 0; i < height; ++i) column[i * a.down()] = element(row + i, j);
    }
  });
}

}  // namespace

template <class T>
void bodies::fill_random(CpuWorker& /*on*/, std::uint64_t seed, Index row, Index col, Block<T> a) {
  fill_block(a, [&](Index i, Index j) { return random_element<T>(seed, row + i, col + j); });
}

template <class T>
void fill_random(Graph& graph, std::uint64_t seed, Tiles<T> a) {
  for_each_group(graph, a, everywhere, [&](auto rows, auto cols, Band) {
    const auto part = a(rows, cols);
    const auto body = [seed, row = part.first_row(), col = part.first_col()](auto& on, auto block) {
      bodies::fill_random(on, seed, row, col, block);
    };
    graph.submit({"random", flops_to_pass(part)}, body, overwrites(part));
  });
}

template <class T>
void fill(Graph& graph, std::function<T(Index, Index)> element, Tiles<T> a) {
  const auto shared = std::make_shared<const decltype(element)>(std::move(element));
  for_each_group(graph, a, everywhere, [&](auto rows, auto cols, Band) {
    const auto part = a(rows, cols);
    const auto body = [shared, row = part.first_row(), col = part.first_col()](const runtime::Block<T>& block) {
      fill_block(block, [&](Index i, Index j) { return (*shared)(row + i, col + j); });
    };
    graph.submit_to_cpus({"fill", flops_to_pass(part)}, body, overwrites(part));
  });
}

#define INSTANTIATE(T)                              \
  template decltype(fill_random<T>) fill_random<T>; \
  template decltype(fill<T>) fill<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
