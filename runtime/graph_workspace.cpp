// The part of Graph for algorithms that need memory of their own, or that steer by what they have computed.
#include "runtime/graph.hpp"
#include "runtime/machine.hpp"
#include "runtime/storage.hpp"

namespace tilery::runtime {

Tiling& Graph::add_workspace(Region region) {
  const Index size = region.ld * region.cols * region.element;
  std::shared_ptr<void> memory;
  Location location;
  if (on_caller_) {
    memory = caller_.allocate(size);
  } else if (device_ >= 0 && size > 0 && size <= plan_.capacity / 2) {  // it cannot be evicted, so tiles need the rest
    memory = Machine::running()->first_gpu_of(GpuSet().set(device_))->pool().lend(size);
    if (memory) {
      location = {Memory::device, device_};
      plan_.capacity -= size;
    }
  }
  if (!memory) memory = allocate_on_host(size);
  region.data = static_cast<std::byte*>(memory.get());
  workspaces_.push_back(std::make_shared<Tiling>(region, plan_.shape(), location, std::move(memory)));
  if (!on_caller_) call_->keep(workspaces_.back());
  return *workspaces_.back();
}

void Graph::bring_to_host(const RawUse& use) {
  Call::chore([&](Call& arrival) {
    use.tiles.for_each(
        [&](Index, Index, Index index) { send_home(arrival, use.tiles.tiling->handle(index), host_node, use.access); });
  })->wait(distribution_ == nullptr);  // a rank may have just one core
}

void Graph::visit_block(const RawUse& use, const std::function<void(const RawBlock&)>& visit) {
  if (use.tiles.empty()) return;
  if (on_caller_) return caller_.visit(use.tiles.at_home(), use.tiles.tiling->region().element, use.access, visit);
  // Ranks must steer alike, even if their own workers round differently.
  if (distribution_ && !skipped_ && use.access == Access::read && member_of(use.tiles.tiling) == nullptr) {
    distribution_->broadcast(use.tiles, 0);
  }
  bring_to_host(use);
  std::vector<void*> table;
  if (!stopped()) visit(resolve(use.tiles, host_node, table));
}

bool Graph::attempt(const std::function<void()>& submit_steps) {
  const auto state = [&] { return std::tie(guard_, status_, decided_, caller_.status, caller_.stopped); };
  const std::tuple<StatusTile, StatusTile, bool, Status, bool> before = state();
  coarse_ = true;
  submit_steps();
  coarse_ = false;
  Status outcome = caller_.status;
  if (status_) {
    bring_to_host(reads(all_tiles<Status>(*status_)));
    outcome = *reinterpret_cast<const Status*>(status_->region().data);
  }
  state() = before;
  return outcome.info == 0 && !(call_ && call_->doomed());
}

}  // namespace tilery::runtime
