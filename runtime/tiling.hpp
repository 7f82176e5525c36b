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

/// Algorithms see square tiles. Along a very long side, a stack of them can share one handle.
struct TileShape {
  Index side = 1;
  Index stack = 1, long_side = 0;  // sides from this length on have stacks

  bool operator==(const TileShape&) const = default;
};

class Tiling {
 public:
  /// `owner` keeps the memory alive for as long as the handles need it.
  Tiling(const Region& region, const TileShape& shape, Location location = {}, std::shared_ptr<void> owner = nullptr);
  Tiling(const Tiling&) = delete;
  Tiling& operator=(const Tiling&) = delete;
  /// Does not wait, and writes nothing back.
  ~Tiling();

  [[nodiscard]] const Region& region() const { return region_; }
  [[nodiscard]] const TileShape& shape() const { return shape_; }
  [[nodiscard]] Index tile() const { return shape_.side; }
  /// The tiles in a handle, down and across.
  [[nodiscard]] Index stack_down() const { return region_.rows >= shape_.long_side ? shape_.stack : 1; }
  [[nodiscard]] Index stack_across() const { return region_.cols >= shape_.long_side ? shape_.stack : 1; }

  /// These count handles.
  [[nodiscard]] Index count() const { return rows() * divide_up(region_.cols, tile() * stack_across()); }
  [[nodiscard]] Index index(Index row, Index col) const { return row + col * rows(); }
  [[nodiscard]] Region window(Index index) const;

  /// The memory node that holds the region.
  [[nodiscard]] unsigned home() const;

  /// Registers the tile on first use, so that the first task need not wait for all of them.
  Handle handle(Index index);
  [[nodiscard]] bool registered(Index index) const { return !handles_.empty() && handles_[index] != nullptr; }

  /// The leading dimension of every copy of a tile away from home.
  [[nodiscard]] Index replica_ld() const;

 private:
  [[nodiscard]] Index rows() const { return divide_up(region_.rows, tile() * stack_down()); }

  Region region_;
  TileShape shape_;
  Location location_;
  std::shared_ptr<void> owner_;
  std::vector<Handle> handles_;
};

}  // namespace tilery::runtime
