// The StarPU data interface of a tile. StarPU decides when a tile is allocated and moved; this says how.
#pragma once

#include "runtime/tiling.hpp"

namespace tilery::runtime {

/// A tile in one memory node: `cols` runs of `width` bytes, `pitch` apart.
struct TileCopy {
  std::byte* data;
  Index pitch, width, cols;
  bool pinned;

  [[nodiscard]] Index allocation() const { return pitch * cols; }
};

Handle register_tile(const TileCopy& window, unsigned home, Index replica_pitch);

const TileCopy& tile_on(Handle handle, unsigned node);
bool valid_on(Handle handle, unsigned node);

}  // namespace tilery::runtime
