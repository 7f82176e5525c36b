// Rectangles of memory, and whether they share a byte.
#pragma once

#include "tilery/matrix.hpp"

namespace tilery::runtime {

using detail::Region;
using detail::View;

constexpr Index divide_up(Index value, Index step) { return (value + step - 1) / step; }
constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

inline bool empty(const Region& region) { return region.rows == 0 || region.cols == 0; }
inline Index bytes(const Region& region) { return region.rows * region.cols * region.element; }

/// For a copy of ours: columns start on 32-byte sectors, which also suits the kernels' 16-byte loads.
constexpr Index aligned_ld(Index rows, Index element) { return round_up(rows, divide_up(32, element)); }

/// Whether `inner` is a block of `outer`.
bool contains(const Region& outer, const Region& inner);

}  // namespace tilery::runtime
