// Row swaps in a column of tiles that several ranks hold. The host works out which rows end up where. Each rank then
// extracts its rows that move, one buffer for each rank that they go to, and inserts those that come.
#include <map>
#include <numeric>

#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"
#include "codelets/groups.hpp"

namespace tilery::codelets {
namespace {

using runtime::Block;

// The rows that go from one rank to another, by their positions in each one's part.
struct Moves {
  std::vector<int> from, to;
  std::shared_ptr<runtime::Tiling> buffer;
};

// For each row, the one that ends up in it. Pivots out of range, which fail the call, move nothing.
std::vector<Index> sources_of_rows(Graph& graph, Direction direction, const Tiles<Index>& pivots, Index height) {
  std::vector<Index> sources(height);
  std::iota(sources.begin(), sources.end(), 0);
  graph.visit_on_host(reads(pivots), [&](const Block<Index>& chosen) {
    for (Index step = 0; step < chosen.rows; ++step) {
      const Index row = direction == Direction::forward ? step : chosen.rows - 1 - step;
      const Index pivot = chosen(row, 0), first = pivots.first_row();
      if (pivot > first && pivot <= first + height) std::swap(sources[row], sources[pivot - 1 - first]);
    }
  });
  return sources;
}

}  // namespace

template <class T>
void bodies::move_rows(CpuWorker& /*on*/, bool extracts, const std::vector<int>& rows, Block<T> a, Block<T> buffer) {
  std::vector<T*> firsts;
  firsts.reserve(rows.size());
  for (const int row : rows) firsts.push_back(&a(row, 0));
  for (Index j = 0; j < a.cols; ++j) {
    T* const column = &buffer(0, j);
    const Index offset = j * a.across();
    for (Index i = 0; extracts && i < buffer.rows; ++i) column[i] = firsts[i][offset];
    for (Index i = 0; !extracts && i < buffer.rows; ++i) firsts[i][offset] = column[i];
  }
}

template <class T>
void exchange_rows(Graph& graph, Direction direction, Tiles<Index> pivots, Tiles<T> a) {
  runtime::Distribution& ranks = *graph.distribution();
  const std::vector<Index> sources = sources_of_rows(graph, direction, pivots, a.height());
  std::map<std::pair<int, int>, Moves> all_moves;
  for (Index row = 0; row < a.height(); ++row) {
    if (sources[row] == row) continue;
    const auto [sender, from] = ranks.locate(a, sources[row]);
    const auto [receiver, to] = ranks.locate(a, row);
    Moves& moves = all_moves[{sender, receiver}];
    moves.from.push_back(static_cast<int>(from));
    moves.to.push_back(static_cast<int>(to));
  }

  const Tiles<T> mine{ranks.part(a)};
  const auto submit = [&](bool extracts, const std::vector<int>& rows, const std::shared_ptr<runtime::Tiling>& memory) {
    const Tiles<T> buffer{{memory.get(), 0, 0}};
    const runtime::Work work{extracts ? "extract" : "insert", flops_to_pass(buffer)};
    graph.submit_here(
        memory, a, work, [=](auto& on, auto x, auto y) { bodies::move_rows(on, extracts, rows, y, x); },
        extracts ? overwrites(buffer) : reads(buffer), extracts ? reads(mine) : updates(mine));
  };
  for (auto& [pair, moves] : all_moves) {
    const auto [sender, receiver] = pair;
    ranks.load(sender, std::ssize(moves.from) * a.width());
    if (receiver != sender) ranks.load(receiver, std::ssize(moves.from) * a.width());
    if (sender == ranks.me() || receiver == ranks.me()) {
      moves.buffer = ranks.temporary(std::ssize(moves.from), a.width(), sizeof(T), true);
    }
    if (sender == ranks.me()) submit(true, moves.from, moves.buffer);
    ranks.transfer(sender, receiver, moves.buffer);
  }
  for (const auto& [pair, moves] : all_moves) {
    if (pair.second == ranks.me()) submit(false, moves.to, moves.buffer);
  }
}

#define INSTANTIATE(T) template decltype(exchange_rows<T>) exchange_rows<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
