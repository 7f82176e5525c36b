// A region cut into tiles, each a StarPU handle whose home is its window into the region.
#pragma once

#include <memory>
#include <vector>

#include "runtime/region.hpp"

struct _starpu_data_state;  // NOLINT(bugprone-reserved-identifier): StarPU's name

namespace tilery::runtime {

using Handle = _starpu_data_state*;

enum class Memory { pageable, pinned, device };

struct Location {
  Memory memory = Memory::pageable;
  int device = -1;
};

class Tiling {
 public:
  /// `owner` keeps the memory alive for as long as the handles need it.
  Tiling(const Region& region, Index tile, Location location = {}, std::shared_ptr<void> owner = nullptr);
  Tiling(const Tiling&) = delete;
  Tiling& operator=(const Tiling&) = delete;
  /// Does not wait, and writes nothing back.
  ~Tiling();

  [[nodiscard]] const Region& region() const { return region_; }
  [[nodiscard]] Index tile() const { return tile_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index count() const { return rows_ * cols_; }
  [[nodiscard]] Index index(Index row, Index col) const { return row + col * rows_; }

  /// The memory node that holds the region.
  [[nodiscard]] unsigned home() const;

  /// Registers the tile on first use, so that the first task need not wait for all of them.
  Handle handle(Index index);
  [[nodiscard]] bool registered(Index index) const { return !handles_.empty() && handles_[index] != nullptr; }

  /// The leading dimension of every copy of a tile away from home.
  [[nodiscard]] Index replica_ld() const;

 private:
  Region region_;
  Index tile_, rows_, cols_;
  Location location_;
  std::shared_ptr<void> owner_;
  std::vector<Handle> handles_;
};

}  // namespace tilery::runtime
