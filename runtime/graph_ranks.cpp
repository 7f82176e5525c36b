// The part of Graph for calls on distributed matrices: how the ranks begin and end one together.
#include <fmt/format.h>

#include <cstring>

#include "runtime/graph.hpp"
#include "runtime/tile_interface.hpp"

namespace tilery::runtime {

void Graph::begin_on_ranks(const Problem& problem) {
  if (!ranks_->agreed.contains(routine_)) {
    throw InvalidArgument("a", fmt::format("{}: an operand is distributed, but must be an ordinary matrix", routine_));
  }
  std::string contents;
  ranks_->together([&] {
    static std::mutex
        distributed_call;  // with two at once, the ranks could take the process's lock in different orders
    only_distributed_call_ = std::unique_lock(distributed_call, std::try_to_lock);
    if (!only_distributed_call_)
      throw InvalidArgument("grid",
                            fmt::format("{}: another thread is in a distributed call, but only one may be", routine_));
    begin(problem);
    contents = fmt::format("ordinary inputs with checksum {:x}, look-ahead {}", checksum_of_ordinary_inputs(),
                           plan_.lookahead);
  });
  ranks_->agree(routine_, contents);

  // An operand may be the output of a call that failed on some ranks.
  if (const std::string failure = ranks_->first(describe_failure()); !failure.empty()) {
    Status status;
    std::memcpy(&status, failure.data(), sizeof(status));
    call_->fail(status, failure.substr(sizeof(status)));
    skipped_ = true;
  }

  Index longest_side = 0;
  for (const Member& member : members()) {
    if (member.access != Access::read)
      longest_side = std::max({longest_side, member.view->rows(), member.view->cols()});
  }
  distribution_ = std::make_unique<Distribution>(*ranks_, *call_, longest_side, [this](Step step) {
    // Only products can wait: other ranks soon need what the other steps write.
    const bool product = step.uses.size() > 2;
    const Urgency stages = std::exchange(urgency_, product || step.uses.size() < 2 ? urgency_ : Urgency::urgent);
    add_here(std::move(step));
    urgency_ = stages;
  });
  for (Member& member : members()) {
    if (member.view->layout) member.whole = &distribution_->add_operand(*member.view, *member.tiling);
  }
}

std::size_t Graph::checksum_of_ordinary_inputs() {
  std::size_t sum = 0;
  for (const Member& member : members()) {
    if (member.view->layout || member.access == Access::overwrite || call_->doomed()) continue;
    const RawTiles tiles = all_tiles<std::byte>(*member.tiling);
    bring_to_host({tiles, Access::read});
    tiles.for_each([&](Index, Index, Index index) {
      const TileCopy& tile = tile_on(member.tiling->handle(index), host_node);
      for (Index col = 0; col < tile.cols; ++col) {
        const std::string_view column(reinterpret_cast<const char*>(tile.data + col * tile.pitch), tile.width);
        sum = 31 * sum + std::hash<std::string_view>()(column);
      }
    });
  }
  return sum;
}

// A Status and a text, or nothing.
std::string Graph::describe_failure() const {
  if (!call_->doomed()) return {};
  const Failure* failure = call_->failure();
  const Status status = failure != nullptr ? failure->status : Status{};
  return std::string(reinterpret_cast<const char*>(&status), sizeof(status)) +
         fmt::format("on rank {}: {}", ranks_->me, failure != nullptr ? failure->machine_error : last_fault());
}

// A numerical failure has reached all ranks as a status. One of the machine has not.
void Graph::end_on_ranks() {
  for (Member& member : members()) {
    if (member.access == Access::read || member.written.empty()) continue;
    for (Index index = 0; index < member.tiling->count(); ++index)
      member.written[index] = member.tiling->registered(index);
  }
  nodes_used_ |= 1U << host_node;  // where messages arrive
  distribution_.reset();
  Call::chore([&](Call& home) {
    send_outputs_home(home);
    if (decided_) send_home(home, status_->handle(0), host_node, Access::read);
  })->wait();
  if (const std::string failure = ranks_->first(skipped_ ? "" : describe_failure()); !failure.empty()) {
    call_->fail(failure.substr(sizeof(Status)));
  }
  const auto* status = decided_ ? reinterpret_cast<const Status*>(status_->region().data) : nullptr;
  if (status != nullptr && status->info != 0) call_->fail(*status);
  if (call_->doomed()) remember_failure();  // for empty shares, which have no tiles

  span_.close();
  if (tracing()) Machine::running()->read_clocks();
  const std::string mine = ranks_->me != ranks_->collector && tracing() ? take_events() : "";
  for (const std::string& events : ranks_->network->exchange(mine, ranks_->collector)) add_events(events);
}

void Graph::abort_ranks() const {
  fmt::print(stderr, "tilery: {} failed on rank {} while the other ranks wait for it\n", routine_, ranks_->me);
  ranks_->network->abort();
}

}  // namespace tilery::runtime
