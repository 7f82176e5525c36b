// Reductions of each column to one number, from which norms, dot products and determinants are made.
#include <array>

#include "codelets/bodies.hpp"
#include "codelets/groups.hpp"
#include "codelets/vectorized.hpp"

namespace tilery::codelets {
namespace {

using runtime::Block;

// For a piece that lies together. Memory is passed in its order, with independent sums.
template <Reduction::Kind KIND, class T>
void reduce_piece(Reduction how, const Block<T>& a, const Block<T>& b, Wide<T>* results) {
  how.kind = KIND;
  const Band band = a.transposed ? transpose(how.band) : how.band;
  const Index b_step = a.transposed ? b.across() : b.down();
  for (Index line = 0; line < (a.transposed ? a.rows : a.cols); ++line) {
    const Index first = band.top(line);
    const Index count = band.bottom(line, a.transposed ? a.cols : a.rows) - first;
    if (count <= 0) continue;
    const T* x = a.transposed ? &a(line, first) : &a(first, line);
    const T* y = a.transposed ? &b(line, first) : &b(first, line);
    const auto add = [&](Wide<T>& sum, Index i) { sum = how.combine(sum, how.term(x[i], y[i * b_step])); };
    if (a.transposed) {
      for (Index i = 0; i < count; ++i) add(results[first + i], i);
      continue;
    }
    constexpr Index lanes = 16;
    std::array<Wide<T>, lanes> sums{};
    for (Index i = 0; i + lanes <= count; i += lanes) {
      for (Index lane = 0; lane < lanes; ++lane) add(sums[lane], i + lane);
    }
    for (Index i = count / lanes * lanes; i < count; ++i) add(results[line], i);
    for (const Wide<T>& sum : sums) results[line] = how.combine(results[line], sum);
  }
}

template <class T>
TILERY_VECTORIZED void reduce_piece(const Reduction& how, const Block<T>& a, const Block<T>& b, Wide<T>* results) {
  switch (how.kind) {
    case Reduction::values:
      return reduce_piece<Reduction::values>(how, a, b, results);
    case Reduction::magnitudes:
      return reduce_piece<Reduction::magnitudes>(how, a, b, results);
    case Reduction::largest:
      return reduce_piece<Reduction::largest>(how, a, b, results);
    case Reduction::squares:
      return reduce_piece<Reduction::squares>(how, a, b, results);
    case Reduction::products:
      return reduce_piece<Reduction::products>(how, a, b, results);
  }
}

}  // namespace

template <class T>
void bodies::reduce(CpuWorker& /*on*/, Reduction how, Block<T> a, Block<T> b, Block<Wide<T>> results) {
  const Band band = how.band;
  for_each_piece(a, b, [&](Index row, Index col, Index height, Index width) {
    for (Index j = col, count = 0; j < col + width; j += count) {
      count = std::min(col + width - j, results.rows_together(j));
      how.band = band.at(row, j);
      reduce_piece(how, a.block(row, j, height, count), b.block(row, j, height, count), &results(j, 0));
    }
  });
}

template <class T>
void reduce(Graph& graph, const Reduction& how, Tiles<T> a, Tiles<T> b, Tiles<Wide<T>> results) {
  for_each_group(graph, a, how.band, [&](auto rows, auto cols, Band band) {
    Reduction part = how;
    part.band = band;
    const auto body = [=](auto& on, auto x, auto y, auto sums) { bodies::reduce(on, part, x, y, sums); };
    graph.submit({"reduce", flops_to_pass(a(rows, cols))}, body, reads(a(rows, cols)), reads(b(rows, cols)),
                 updates(results(cols, 0)));
  });
}

#define INSTANTIATE(T) template decltype(reduce<T>) reduce<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
