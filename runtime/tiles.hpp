// An operand as an algorithm sees it: a range of tiles of a matrix, perhaps transposed.
#pragma once

#include <algorithm>
#include <concepts>

#include "runtime/block.hpp"
#include "runtime/tiling.hpp"

namespace tilery::runtime {

/// The tile indices first, ..., last - 1. Indexing a view with it cuts it to the view's size.
struct Range {
  static constexpr Index unbounded = Index{1} << 40;
  Index first, last;

  constexpr Range(Index first, Index last) : first(first), last(last) {}
  constexpr Range(Index only) : Range(only, only + 1) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] Index size() const { return last - first; }

  /// The part of this range at the positions `inner`.
  [[nodiscard]] Range select(Range inner) const {
    return {std::min(first + inner.first, last), std::min(first + inner.last, last)};
  }
};

inline constexpr Range all{0, Range::unbounded};
constexpr Range before(Index k) { return {0, k}; }
constexpr Range from(Index k) { return {k, Range::unbounded}; }
constexpr Range after(Index k) { return from(k + 1); }

struct RawTiles {
  Tiling* tiling = nullptr;
  Range rows{0, 0}, cols{0, 0};  // as the view sees them
  bool transposed = false;
  bool lower = false;  // leaves out the tiles above the range's diagonal

  [[nodiscard]] bool empty() const { return rows.size() == 0 || cols.size() == 0; }

  /// The position of the first element in the whole matrix, and the size in elements.
  [[nodiscard]] Index first_row() const { return rows.first * tiling->tile(); }
  [[nodiscard]] Index first_col() const { return cols.first * tiling->tile(); }
  [[nodiscard]] Index height() const { return extent(rows, transposed); }
  [[nodiscard]] Index width() const { return extent(cols, !transposed); }

  /// The range in the user's memory.
  [[nodiscard]] RawBlock at_home() const {
    const Region& region = tiling->region();
    const Index offset = transposed ? first_col() + first_row() * region.ld : first_row() + first_col() * region.ld;
    return {height(), width(), region.ld, transposed, empty() ? nullptr : region.data + offset * region.element};
  }

  /// Calls visit(i, j, index) for each tile: its position in the range, and its index in the tiling.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Index j = 0; j < cols.size(); ++j) {
      for (Index i = lower ? j : 0; i < rows.size(); ++i) {
        const Index row = rows.first + i;
        const Index col = cols.first + j;
        visit(i, j, transposed ? tiling->index(col, row) : tiling->index(row, col));
      }
    }
  }

 private:
  [[nodiscard]] Index extent(Range range, bool stored_as_columns) const {
    const Index whole = stored_as_columns ? tiling->region().cols : tiling->region().rows;
    return std::min(range.last * tiling->tile(), whole) - std::min(range.first * tiling->tile(), whole);
  }
};

template <class T>
struct Tiles : RawTiles {
  Tiles operator()(Range some_rows, Range some_cols) const {
    return {{tiling, rows.select(some_rows), cols.select(some_cols), transposed}};
  }
};

template <class T>
Tiles<T> transpose(const Tiles<T>& a) {
  return {{a.tiling, a.cols, a.rows, !a.transposed}};
}

template <std::floating_point T>
Tiles<T> adjoint(const Tiles<T>& a) {
  return transpose(a);
}

template <class T>
Tiles<T> apply(Op op, const Tiles<T>& a) {
  return op == Op::none ? a : op == Op::transpose ? transpose(a) : adjoint(a);
}

/// The tiles on and below the diagonal. Only they are moved between memories.
template <class T>
Tiles<T> lower_part(Tiles<T> a) {
  a.lower = true;
  return a;
}

}  // namespace tilery::runtime
