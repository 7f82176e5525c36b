// The StarPU data interface of a tile. StarPU decides when a tile is allocated and moved; this says how.
#pragma once

#include "runtime/tiling.hpp"

namespace tilery::runtime {

/// A tile in one memory node: `cols` runs of `width` bytes, `pitch` apart.
struct TileCopy {
  std::byte* data;
  Index pitch, width, cols;
  bool pinned;
  double message_start = 0;  // for the trace

  [[nodiscard]] Index allocation() const { return pitch * cols; }
};

int tile_interface_id();

Handle register_tile(const TileCopy& window, unsigned home, Index replica_pitch);

const TileCopy& tile_on(Handle handle, unsigned node);
bool valid_on(Handle handle, unsigned node);

/// Starts to bring a tile to a node, behind those asked for before.
void prefetch(Handle handle, unsigned node);

/// Frees a copy that is no longer valid. If the tile is busy, that is left to StarPU's own eviction.
void evict(Handle handle, unsigned node);

}  // namespace tilery::runtime
