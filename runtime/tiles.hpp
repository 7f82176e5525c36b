// An operand as an algorithm sees it: a range of tiles of a matrix, perhaps transposed or conjugated.
#pragma once

#include <algorithm>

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
  bool transposed = false, conjugated = false;
  bool lower = false;                                            // leaves out the tiles above the range's diagonal
  Index row_end = Range::unbounded, col_end = Range::unbounded;  // of the elements that it sees of the whole matrix

  [[nodiscard]] bool empty() const { return rows.size() == 0 || cols.size() == 0; }

  /// The position of the first element in the whole matrix, and the size in elements.
  [[nodiscard]] Index first_row() const { return rows.first * tiling->tile(); }
  [[nodiscard]] Index first_col() const { return cols.first * tiling->tile(); }
  [[nodiscard]] Index height() const { return extent(rows, transposed, row_end); }
  [[nodiscard]] Index width() const { return extent(cols, !transposed, col_end); }

  /// Whether it may leave out some elements of its handles.
  [[nodiscard]] bool trimmed() const {
    return row_end != Range::unbounded || col_end != Range::unbounded || stack_down() * stack_across() > 1;
  }

  /// The range in the user's memory.
  [[nodiscard]] RawBlock at_home() const {
    const Region& region = tiling->region();
    const Index offset = transposed ? first_col() + first_row() * region.ld : first_row() + first_col() * region.ld;
    std::byte* corner = empty() ? nullptr : region.data + offset * region.element;
    return {height(), width(), region.ld, transposed, conjugated, corner};
  }

  /// The tiles in a handle, as the view sees them, and the handles that it meets.
  [[nodiscard]] Index stack_down() const { return transposed ? tiling->stack_across() : tiling->stack_down(); }
  [[nodiscard]] Index stack_across() const { return transposed ? tiling->stack_down() : tiling->stack_across(); }
  [[nodiscard]] Range handle_rows() const { return {rows.first / stack_down(), divide_up(rows.last, stack_down())}; }
  [[nodiscard]] Range handle_cols() const {
    return {cols.first / stack_across(), divide_up(cols.last, stack_across())};
  }

  /// Calls visit(i, j, index) for each handle: its position among those, and its index in the tiling.
  template <class Visit>
  void for_each(Visit visit) const {
    const Range down = handle_rows(), across = handle_cols();
    for (Index j = 0; j < across.size() && !empty(); ++j) {
      for (Index i = lower ? j : 0; i < down.size(); ++i) {
        const Index row = down.first + i;
        const Index col = across.first + j;
        visit(i, j, transposed ? tiling->index(col, row) : tiling->index(row, col));
      }
    }
  }

 private:
  [[nodiscard]] Index extent(Range range, bool stored_as_columns, Index end) const {
    const Index whole = std::min(end, stored_as_columns ? tiling->region().cols : tiling->region().rows);
    return std::min(range.last * tiling->tile(), whole) - std::min(range.first * tiling->tile(), whole);
  }
};

template <class T>
struct Tiles : RawTiles {
  Tiles operator()(Range some_rows, Range some_cols) const {
    return {{tiling, rows.select(some_rows), cols.select(some_cols), transposed, conjugated, false, row_end, col_end}};
  }

  /// The first `height` x `width` elements, which may end within a tile.
  [[nodiscard]] Tiles leading(Index height, Index width) const {
    Tiles result = (*this)(before(divide_up(height, tiling->tile())), before(divide_up(width, tiling->tile())));
    if (height < result.height()) result.row_end = first_row() + height;
    if (width < result.width()) result.col_end = first_col() + width;
    return result;
  }
};

template <class T>
Tiles<T> transpose(const Tiles<T>& a) {
  return {{a.tiling, a.cols, a.rows, !a.transposed, a.conjugated, false, a.col_end, a.row_end}};
}

template <class T>
Tiles<T> conj(Tiles<T> a) {
  a.conjugated = is_complex<T> && !a.conjugated;
  return a;
}

template <class T>
Tiles<T> adjoint(const Tiles<T>& a) {
  return conj(transpose(a));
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
