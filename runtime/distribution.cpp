#include "runtime/distribution.hpp"

#include <cstring>

#include "runtime/message.hpp"

namespace tilery::runtime {
namespace {

constexpr std::size_t open_epochs = 4;  // the present one, and two steps of LU, for its look-ahead

Range stored_rows(const RawTiles& tiles) { return tiles.transposed ? tiles.cols : tiles.rows; }
Range stored_cols(const RawTiles& tiles) { return tiles.transposed ? tiles.rows : tiles.cols; }

// The same view of other tiles.
RawTiles with_tiles(RawTiles view, Tiling* tiling, Range rows, Range cols) {
  view.tiling = tiling;
  view.rows = view.transposed ? cols : rows;
  view.cols = view.transposed ? rows : cols;
  return view;
}

std::shared_ptr<Tiling> unowned(Tiling& tiling) { return {std::shared_ptr<void>(), &tiling}; }

Step copy_step(const RawTiles& from, const RawTiles& to) {
  const auto body = [element = to.tiling->region().element](CpuWorker& /*on*/, const RawBlock* blocks) {
    const auto column = [&](const RawBlock& block, Index col) {
      return static_cast<std::byte*>(block.table != nullptr ? *block.table : block.base) + col * block.ld * element;
    };
    for (Index col = 0; col < blocks->cols; ++col) {
      std::memcpy(column(blocks[1], col), column(blocks[0], col), blocks->rows * element);
    }
  };
  return {.work = {"copy"}, .uses = {{from, Access::read}, {to, Access::overwrite}}, .on_cpu = body};
}

}  // namespace

Distribution::Spread::Spread(const View& view, Tiling& share)
    : layout(*view.layout),
      whole({nullptr, layout.rows, layout.cols, 1, view.region.element}, {layout.ranks->block}),
      local(share),
      down{1, layout.root < 0 ? layout.ranks->rows : 1},
      across{1, layout.root < 0 ? layout.ranks->cols : 1} {}

int Distribution::Spread::holder(Index row, Index col) const {
  return layout.root >= 0 ? layout.root : static_cast<int>(down.holder(row) * across.count + across.holder(col));
}

int Distribution::Spread::holder(const RawTiles& tiles) const {
  return holder(stored_rows(tiles).first, stored_cols(tiles).first);
}

bool Distribution::Spread::on_one_rank(const RawTiles& tiles) const {
  return (down.count == 1 || stored_rows(tiles).size() == 1) && (across.count == 1 || stored_cols(tiles).size() == 1);
}

RawTiles Distribution::Spread::part(const RawTiles& tiles, int rank) const {
  const auto among = [](const Cycle& cycle, Range range, Index place) {
    return Range(cycle.share(range.first, place), cycle.share(range.last, place));
  };
  const Index place = layout.root < 0 ? rank : 0;
  return with_tiles(tiles, &local, among(down, stored_rows(tiles), place / across.count),
                    among(across, stored_cols(tiles), place % across.count));
}

Distribution::Distribution(Ranks& ranks, Call& call, Index longest_side, std::function<void(Step)> submit)
    : ranks_(ranks),
      call_(call),
      submit_(std::move(submit)),
      budget_(2 * std::max<Index>(2, divide_up(longest_side, ranks.block * std::min(ranks.rows, ranks.cols))) *
              ranks.block * ranks.block),
      loaded_(ranks.network->size()),
      buffers_(std::make_shared<BufferPool>(budget_ * sizeof(Complex<double>))) {
  open_epoch();
  ranks_.network->start_messages();
}

Distribution::~Distribution() {
  token_.reset();
  for (const auto& end : epoch_ends_) end.wait();
  ranks_.network->stop_messages();
}

void Distribution::open_epoch() {
  const auto end = std::make_shared<std::promise<void>>();
  epoch_ends_.push_back(end->get_future());
  token_ = {nullptr, [end](void*) { end->set_value(); }};
}

Tiling& Distribution::add_operand(const View& view, Tiling& local) { return matrices_.emplace_back(view, local).whole; }

const Distribution::Spread* Distribution::find(const RawTiles& tiles) const {
  for (const Spread& matrix : matrices_) {
    if (&matrix.whole == tiles.tiling && !tiles.empty()) return &matrix;
  }
  return nullptr;
}

Distribution::Spread* Distribution::find(const RawTiles& tiles) {
  return const_cast<Spread*>(std::as_const(*this).find(tiles));
}

// The holder of the output, unless another operand is far larger. -1 if none is distributed.
int Distribution::choose_rank(const Step& step) const {
  constexpr Index far = 8;
  int rank = -1;
  Index size = 0;
  for (auto use = step.uses.rbegin(); use != step.uses.rend(); ++use) {
    const Spread* matrix = find(use->tiles);
    const Index elements = use->tiles.height() * use->tiles.width();
    if (matrix == nullptr || elements <= far * size) continue;
    rank = matrix->holder(use->tiles);
    size = elements;
  }
  return rank;
}

void Distribution::place(Step step, bool urgent) {
  const int rank = choose_rank(step);
  step.keeps.push_back(token_);
  if (rank < 0) return submit_(std::move(step));

  urgent_ = urgent;
  step.tile = {step.uses.back().tiles.rows.first, step.uses.back().tiles.cols.first};
  const std::vector<RawUse> uses = step.uses;
  std::vector<std::shared_ptr<Tiling>> copies(uses.size());
  const auto is_far = [&](const Spread& matrix, const RawTiles& tiles) {
    return !matrix.on_one_rank(tiles) || matrix.holder(tiles) != rank;
  };
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const RawTiles& tiles = uses[i].tiles;
    Spread* matrix = find(tiles);
    if (matrix == nullptr) continue;
    if (is_far(*matrix, tiles)) {
      step.keeps.push_back(copies[i] = fetch(*matrix, uses[i], rank));
      step.uses[i].tiles =
          with_tiles(tiles, copies[i].get(), {0, stored_rows(tiles).size()}, {0, stored_cols(tiles).size()});
    } else {
      step.uses[i].tiles = matrix->part(tiles, rank);
    }
  }
  const StatusTile status = step.after;
  if (rank == me()) submit_(std::move(step));

  for (int other = 0; status && other < ranks_.network->size(); ++other) transfer(rank, other, status);
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (uses[i].access == Access::read) continue;
    if (Spread* matrix = find(uses[i].tiles)) {
      drop_copies(*matrix, uses[i].tiles);
      if (is_far(*matrix, uses[i].tiles)) move_tiles(*matrix, uses[i].tiles, rank, copies[i], true);
    } else {
      broadcast(uses[i].tiles, rank);
    }
  }
  begin_epoch_if_due();
}

// Gives the rank's copy of the tiles, or null on the others. Single tiles that are only read are kept for later steps.
std::shared_ptr<Tiling> Distribution::fetch(Spread& matrix, const RawUse& use, int rank) {
  const RawTiles stored = with_tiles({}, use.tiles.tiling, stored_rows(use.tiles), stored_cols(use.tiles));
  const bool single = stored.rows.size() * stored.cols.size() == 1;
  std::vector<Copy>* kept = nullptr;
  if (single && use.access == Access::read) {
    kept = &matrix.copies[matrix.whole.index(stored.rows.first, stored.cols.first)];
    for (Copy& copy : *kept) {
      if (copy.rank != rank) continue;
      copy.epoch = epoch_;
      return copy.tiling;
    }
  }
  auto copy = rank == me() ? temporary(stored.height(), stored.width(), matrix.whole.region().element, false) : nullptr;
  if (use.access != Access::overwrite) move_tiles(matrix, stored, rank, copy, false);
  if (kept != nullptr) kept->push_back({rank, epoch_, copy});
  if (single) load(rank, stored.height() * stored.width());  // a gathered panel waits for the one before it anyway
  return copy;
}

// From their holders to a rank's copy, or back.
void Distribution::move_tiles(const Spread& matrix, const RawTiles& tiles, int rank,
                              const std::shared_ptr<Tiling>& copy, bool back) {
  const Range rows = stored_rows(tiles), cols = stored_cols(tiles);
  for (Index j = 0; j < cols.size(); ++j) {
    for (Index i = 0; i < rows.size(); ++i) {
      const Index row = rows.first + i, col = cols.first + j;
      const int holder = matrix.holder(row, col);
      if (holder == rank && rank == me()) {
        const RawTiles at_home{&matrix.local, matrix.down.local(row), matrix.across.local(col)}, away{copy.get(), i, j};
        Step step = back ? copy_step(away, at_home) : copy_step(at_home, away);
        step.keeps = {token_, copy};
        step.tile = {row, col};
        submit_(std::move(step));
      }
      const auto tiling = rank == me() ? copy : unowned(matrix.local);
      transfer(back ? rank : holder, back ? holder : rank, tiling,
               rank == me() ? copy->index(i, j) : matrix.local_index(row, col));
    }
  }
}

void Distribution::drop_copies(Spread& matrix, const RawTiles& tiles) {
  tiles.for_each([&](Index, Index, Index index) { matrix.copies.erase(index); });
}

void Distribution::broadcast(const RawTiles& tiles, int from) {
  tiles.for_each([&](Index, Index, Index index) {
    for (int other = 0; other < ranks_.network->size(); ++other) transfer(from, other, unowned(*tiles.tiling), index);
  });
}

void Distribution::transfer(int from, int to, const std::shared_ptr<Tiling>& tiling, Index index) {
  if (from == to) return;
  ++ranks_.last_tag;
  if (from != me() && to != me()) return;
  post(*ranks_.network, {call_.shared_from_this(), tiling, index, from == me(), from == me() ? to : from,
                         ranks_.last_tag, urgent_, token_});
}

bool Distribution::crosses_ranks(const RawTiles& column) const {
  const Spread* matrix = find(column);
  return matrix != nullptr && !matrix->on_one_rank(column);
}

std::pair<int, Index> Distribution::locate(const RawTiles& column, Index row) const {
  const Spread& matrix = *find(column);
  const Cycle& cycle = column.transposed ? matrix.across : matrix.down;
  RawTiles tile = column;
  tile.rows = column.rows.first + row / ranks_.block;
  const Index earlier = cycle.local(tile.rows.first) - cycle.share(column.rows.first, cycle.holder(tile.rows.first));
  return {matrix.holder(tile), earlier * ranks_.block + row % ranks_.block};
}

RawTiles Distribution::part(const RawTiles& column) {
  Spread& matrix = *find(column);
  begin_epoch_if_due();
  urgent_ = true;
  drop_copies(matrix, column);
  return matrix.part(column, me());
}

std::shared_ptr<Tiling> Distribution::temporary(Index rows, Index cols, Index element, bool one_handle) const {
  return insist([&] {
    const std::shared_ptr<std::byte> memory = buffers_->take(rows * cols * element);
    return std::make_shared<Tiling>(Region{memory.get(), rows, cols, rows, element},
                                    TileShape{one_handle ? std::max(rows, cols) : ranks_.block}, Location{}, memory);
  });
}

void Distribution::load(int rank, Index elements) {
  loaded_[rank] += elements;
  epoch_is_due_ |= loaded_[rank] >= (epoch_ + 1) * budget_;
}

void Distribution::begin_epoch_if_due() {
  if (!std::exchange(epoch_is_due_, false)) return;
  for (Spread& matrix : matrices_) {
    for (auto entry = matrix.copies.begin(); entry != matrix.copies.end();) {
      std::erase_if(entry->second, [&](const Copy& copy) { return copy.epoch < epoch_; });
      entry = entry->second.empty() ? matrix.copies.erase(entry) : std::next(entry);
    }
  }
  // A rank that has got little may catch up by one epoch, so ranks that fetch a panel in turn end just one between
  // them.
  for (Index& loaded : loaded_) loaded = std::clamp(loaded, epoch_ * budget_, (epoch_ + 1) * budget_);
  ++epoch_;
  open_epoch();
  for (; epoch_ends_.size() > open_epochs; epoch_ends_.pop_front()) epoch_ends_.front().wait();
  ranks_.network->exchange("");
}

}  // namespace tilery::runtime
