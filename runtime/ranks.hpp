// The ranks of a grid, what they decide together, and which of them holds a tile.
#pragma once

#include <functional>
#include <set>

#include "runtime/network.hpp"

namespace tilery::runtime {

class Ranks {
 public:
  /// Zeros choose.
  Ranks(std::unique_ptr<Network> opened, int height, int width, Index side);

  const std::unique_ptr<Network> network;
  const int me;
  const Index age;    // grids are made in one order on all ranks
  int collector = 0;  // gets the trace: the first of these ranks in MPI_COMM_WORLD
  Index matrices_made = 0;
  int rows = 0, cols = 0;
  Index block = 0;
  Index last_tag = 0;  // of the messages between any two ranks

  /// The routines that have been through agree(). No other may have distributed operands.
  std::set<std::string, std::less<>> agreed;

  /// Throws InvalidArgument on all ranks unless they describe their arguments alike.
  void agree(const char* routine, const std::string& arguments);

  /// If the action throws on one rank, this throws on all.
  void together(const std::function<void()>& action) const;

  [[nodiscard]] bool any(bool mine) const;

  /// The first rank's text that is not empty, if any.
  [[nodiscard]] std::string first(std::string_view mine) const;

 private:
  void meet_neighbours();
};

/// Along one side of a matrix, blocks go to `count` ranks in turn.
struct Cycle {
  Index block, count;

  [[nodiscard]] Index holder(Index global) const { return global / block % count; }
  [[nodiscard]] Index local(Index global) const { return global / block / count * block + global % block; }
  [[nodiscard]] Index global(Index local, Index place) const {
    return (local / block * count + place) * block + local % block;
  }
  /// How many of the first `extent` lie at a place.
  [[nodiscard]] Index share(Index extent, Index place) const {
    return extent / (block * count) * block + std::clamp<Index>(extent % (block * count) - place * block, 0, block);
  }
};

/// Whether the views share a byte; if one is distributed, on any rank.
inline bool overlap(const View& a, const View& b) {
  const bool here = a.region.overlaps(b.region);
  return a.layout || b.layout ? (a.layout ? a : b).layout->ranks->any(here) : here;
}

/// Makes a distributed matrix of this rank's share.
View distribute(View share, detail::Layout layout);

/// Zeros, with the same sizes and on the same ranks.
View allocate_like(const View& view);

}  // namespace tilery::runtime
