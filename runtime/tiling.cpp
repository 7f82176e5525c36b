#include "runtime/tiling.hpp"

#include <algorithm>

#include "runtime/machine.hpp"
#include "runtime/tile_interface.hpp"

namespace tilery::runtime {

Tiling::Tiling(const Region& region, const TileShape& shape, Location location, std::shared_ptr<void> owner)
    : region_(region), shape_(shape), location_(location), owner_(std::move(owner)) {}

Tiling::~Tiling() {
  if (!handles_.empty() && Machine::running() != nullptr) {
    Machine::running()->janitor().unregister(std::move(handles_), std::move(owner_));
  }
}

unsigned Tiling::home() const {
  return location_.memory == Memory::device ? Machine::running()->node_of_device(location_.device) : host_node;
}

Region Tiling::window(Index index) const {
  const Index height = tile() * stack_down(), width = tile() * stack_across();
  const Index row = index % rows() * height, col = index / rows() * width;
  return {region_.data + (row + col * region_.ld) * region_.element, std::min(height, region_.rows - row),
          std::min(width, region_.cols - col), region_.ld, region_.element};
}

Index Tiling::replica_ld() const { return aligned_ld(std::min(tile() * stack_down(), region_.rows), region_.element); }

Handle Tiling::handle(Index index) {
  if (handles_.empty()) handles_.resize(count());
  if (handles_[index] == nullptr) {
    const Region part = window(index);
    const TileCopy at_home{.data = part.data,
                           .pitch = part.ld * part.element,
                           .width = part.rows * part.element,
                           .cols = part.cols,
                           .pinned = location_.memory == Memory::pinned};
    handles_[index] = register_tile(at_home, home(), replica_ld() * region_.element);
  }
  return handles_[index];
}

}  // namespace tilery::runtime
