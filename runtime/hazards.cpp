#include "runtime/hazards.hpp"

#include <algorithm>

#include "runtime/storage.hpp"

namespace tilery::runtime {
namespace {

// Sends the registered tiles home, and lists them.
void send_all_home(Call& call, const std::shared_ptr<Tiling>& tiling, Access access, std::vector<Handle>& sent) {
  call.keep(tiling);
  for (Index index = 0; index < tiling->count(); ++index) {
    if (!tiling->registered(index)) continue;
    send_home(call, tiling->handle(index), tiling->home(), access);
    sent.push_back(tiling->handle(index));
  }
}

}  // namespace

Hazards::Traces Hazards::traces(const Region& region) const {
  Traces traces;
  for (const Entry& entry : entries_) {
    if (!entry.region.overlaps(region)) continue;
    traces.any = true;
    if (!entry.tiling) continue;
    traces.tiled = true;
    traces.met_gpu |= entry.met_gpu;
    if (entry.region == region && !entry.superseded) {
      traces.on_gpu = entry.on_gpu;
      traces.tile = entry.tiling->shape().stack == 1 ? entry.tiling->tile() : 0;
    }
  }
  return traces;
}

std::vector<StatusTile> Hazards::follow(Call& call, const Operand& operand,
                                        std::vector<std::shared_ptr<Call>>& displaced) {
  std::vector<StatusTile> statuses;
  const Region& region = operand.view->region;
  for (Entry& entry : entries_) {
    if (!entry.region.overlaps(region)) continue;
    if (operand.access != Access::read) {
      for (const auto& reader : entry.readers) call.follow(*reader, false);
    }
    if (!entry.writer) continue;
    if (auto status = call.follow(*entry.writer, operand.access != Access::overwrite)) statuses.push_back(status);
    if (operand.access == Access::overwrite && contains(region, entry.region)) {
      displaced.push_back(entry.writer);
      entry.readers.push_back(std::move(entry.writer));
    }
  }
  return statuses;
}

Hazards::Entry& Hazards::add(const Operand& operand) {
  empty_ = false;
  return entries_.emplace_back(Entry{.region = operand.view->region, .borrowed = operand.view->storage->borrowed()});
}

void Hazards::record_use(Entry& entry, Call& call, const Operand& operand) {
  entry.last_use = ++clock_;
  if (operand.access == Access::read) {
    entry.readers.push_back(call.shared_from_this());
    return;
  }
  entry.last_write = clock_;
  entry.storage = operand.view->storage.get();
  entry.writer = call.shared_from_this();
  entry.readers.clear();
}

void Hazards::tile(Call& call, Operand& operand, const TileShape& shape, bool on_gpu) {
  const View& view = *operand.view;
  const bool writes = operand.access != Access::read;
  const auto same = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return entry.tiling && entry.region == view.region && entry.tiling->shape() == shape;
  });
  Entry& mine = same != entries_.end() ? *same : add(operand);
  if (!mine.tiling)
    mine.tiling = std::make_shared<Tiling>(view.region, shape, operand.location, view.storage->buffer());
  operand.tiling = mine.tiling;
  call.keep(mine.tiling);

  std::vector<Handle> ordered;
  for (Entry& other : entries_) {
    if (&other == &mine || !other.tiling || !other.region.overlaps(view.region)) continue;
    if (other.last_write <= mine.last_use && !(writes && other.last_use > mine.last_write)) continue;
    other.readers.push_back(call.shared_from_this());
    send_all_home(call, other.tiling, Access::update, ordered);
    other.dirty = false;
    other.superseded = true;
  }
  if (!ordered.empty()) {
    for (Index index = 0; index < mine.tiling->count(); ++index) ordered.push_back(mine.tiling->handle(index));
    order(call, ordered);
    send_all_home(call, mine.tiling, Access::update, ordered);  // drops copies made before the other's writes
  }

  record_use(mine, call, operand);
  mine.on_gpu = on_gpu;
  mine.met_gpu |= on_gpu || operand.location.memory == Memory::device;
  mine.superseded = false;
  mine.borrowed |= view.storage->borrowed();
  mine.dirty |= writes && !view.storage->borrowed();
  mine.was_dirty |= mine.dirty;
}

void Hazards::remember_failure(Call& call, const Operand& operand) {
  const auto same = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return !entry.tiling && entry.region == operand.view->region;
  });
  record_use(same != entries_.end() ? *same : add(operand), call, operand);
}

void Hazards::gather(Call& call, const Region& region) {
  std::vector<Handle> sent;
  for (Entry& entry : entries_) {
    if (!entry.region.overlaps(region)) continue;
    if (entry.writer) call.follow(*entry.writer, false);
    for (const auto& reader : entry.readers) call.follow(*reader, false);
    if (entry.dirty) {
      entry.readers.push_back(call.shared_from_this());
      send_all_home(call, entry.tiling, Access::read, sent);
      entry.dirty = false;
    }
  }
}

std::shared_ptr<Call> Hazards::hand_back(const Region& region, const detail::Storage* lender) {
  std::shared_ptr<Call> unreported;
  for (Entry& entry : entries_) {
    if (!entry.region.overlaps(region)) continue;
    entry.superseded = true;
    if (!entry.writer || !entry.writer->done() || (lender != nullptr && lender != entry.storage)) continue;
    const Failure* failure = entry.writer->failure();
    if (failure != nullptr && !(entry.borrowed ? failure->reported : failure->by_result)) unreported = entry.writer;
    entry.writer = nullptr;
  }
  sweep(true);
  return unreported;
}

void Hazards::forget(const Region& region) {
  entries_.remove_if([&](const Entry& entry) { return entry.region.overlaps(region); });
  empty_ = entries_.empty();
}

void Hazards::drop_tilings() {
  for (Entry& entry : entries_) {
    const bool failed = entry.writer && entry.writer->failure() != nullptr;
    if (faulted() && entry.tiling && entry.was_dirty && entry.met_gpu && !failed) {
      auto loss = std::make_shared<Call>("a matrix was lost with the GPU", nullptr);
      loss->fail(last_fault());
      loss->end_submission(nullptr, false);
      entry.writer = std::move(loss);
    }
    entry.tiling = nullptr;
  }
  sweep(false);
}

void Hazards::sweep(bool after_wait) {
  for (Entry& entry : entries_) {
    std::erase_if(entry.readers, [](const auto& reader) { return reader->done(); });
    if (!entry.readers.empty() || (entry.writer && !entry.writer->done())) continue;
    if (!entry.dirty && (entry.superseded || (after_wait && entry.borrowed)) && !faulted()) entry.tiling = nullptr;
    const Failure* failure = entry.writer ? entry.writer->failure() : nullptr;
    if (failure == nullptr || (entry.borrowed && failure->reported)) entry.writer = nullptr;
  }
  entries_.remove_if([](const Entry& entry) { return !entry.tiling && !entry.writer; });
  empty_ = entries_.empty();
}

}  // namespace tilery::runtime
