#include "runtime/tiling.hpp"

#include <algorithm>

#include "runtime/machine.hpp"
#include "runtime/tile_interface.hpp"

namespace tilery::runtime {

Tiling::Tiling(const Region& region, Index tile, Location location, std::shared_ptr<void> owner)
    : region_(region),
      tile_(tile),
      rows_(divide_up(region.rows, tile)),
      cols_(divide_up(region.cols, tile)),
      location_(location),
      owner_(std::move(owner)) {}

Tiling::~Tiling() {
  if (!handles_.empty() && Machine::running() != nullptr) {
    Machine::running()->janitor().unregister(std::move(handles_), std::move(owner_));
  }
}

unsigned Tiling::home() const {
  return location_.memory == Memory::device ? Machine::running()->node_of_device(location_.device) : host_node;
}

Index Tiling::replica_ld() const { return aligned_ld(std::min(tile_, region_.rows), region_.element); }

Handle Tiling::handle(Index index) {
  if (handles_.empty()) handles_.resize(count());
  if (handles_[index] == nullptr) {
    const Index row = index % rows_ * tile_;
    const Index col = index / rows_ * tile_;
    const TileCopy window{.data = region_.data + (row + col * region_.ld) * region_.element,
                          .pitch = region_.ld * region_.element,
                          .width = std::min(tile_, region_.rows - row) * region_.element,
                          .cols = std::min(tile_, region_.cols - col),
                          .pinned = location_.memory == Memory::pinned};
    handles_[index] = register_tile(window, home(), replica_ld() * region_.element);
  }
  return handles_[index];
}

}  // namespace tilery::runtime
