// An operand as a codelet's body sees it: one rectangle of memory, or a table of tile addresses.
#pragma once

#include <algorithm>

#include "runtime/numbers.hpp"
#include "tilery/types.hpp"

namespace tilery::runtime {

inline constexpr Index largest_tile = 32768;

struct RawBlock {
  Index rows = 0, cols = 0;
  Index ld = 1;             // the same in all tiles
  bool transposed = false;  // rows are contiguous, not columns
  bool conjugated = false;  // the elements are the conjugates of what is stored

  void* base = nullptr;  // one rectangle; or else:
  void* const* table = nullptr;
  Index tile_rows = 0, tile_cols = 0;
  Index table_down = 0, table_across = 0;  // steps in the table
  Index row_offset = 0, col_offset = 0;    // of element (0, 0) in the table's first tile
};

template <class T>
struct Block : RawBlock {
  [[nodiscard]] Index down() const { return transposed ? ld : 1; }
  [[nodiscard]] Index across() const { return transposed ? 1 : ld; }

  [[nodiscard]] T* address(Index row, Index col) const {
    if (table == nullptr) return static_cast<T*>(base) + row * down() + col * across();
    row += row_offset;
    col += col_offset;
    T* corner = static_cast<T*>(table[row / tile_rows * table_down + col / tile_cols * table_across]);
    return corner == nullptr ? nullptr : corner + row % tile_rows * down() + col % tile_cols * across();
  }

  /// What is stored, and what it stands for.
  T& operator()(Index row, Index col) const { return *address(row, col); }
  [[nodiscard]] T value(Index row, Index col) const { return conj_if(conjugated, *address(row, col)); }

  /// How many rows, or columns, from this one on lie in one rectangle of memory.
  [[nodiscard]] Index rows_together(Index row) const {
    return table == nullptr ? rows - row : std::min(rows - row, tile_rows - (row + row_offset) % tile_rows);
  }
  [[nodiscard]] Index cols_together(Index col) const {
    return table == nullptr ? cols - col : std::min(cols - col, tile_cols - (col + col_offset) % tile_cols);
  }

  [[nodiscard]] Block block(Index row, Index col, Index height, Index width) const {
    Block result = *this;
    result.rows = height;
    result.cols = width;
    result.row_offset += row;
    result.col_offset += col;
    if (table == nullptr) result.base = address(row, col);
    return result;
  }
};

template <class T>
Block<T> transpose(Block<T> block) {
  std::swap(block.rows, block.cols);
  std::swap(block.tile_rows, block.tile_cols);
  std::swap(block.table_down, block.table_across);
  std::swap(block.row_offset, block.col_offset);
  block.transposed = !block.transposed;
  return block;
}

template <class T>
Block<T> conj(Block<T> block) {
  block.conjugated = is_complex<T> && !block.conjugated;
  return block;
}

template <class T>
Block<T> adjoint(const Block<T>& block) {
  return conj(transpose(block));
}

/// Calls visit(row, col, height, width) for each rectangle that lies together in both blocks, which have one shape.
template <class A, class B, class Visit>
void for_each_piece(const Block<A>& a, const Block<B>& b, Visit visit) {
  for (Index col = 0, width = 0; col < a.cols; col += width) {
    width = std::min(a.cols_together(col), b.cols_together(col));
    for (Index row = 0, height = 0; row < a.rows; row += height) {
      height = std::min(a.rows_together(row), b.rows_together(row));
      visit(row, col, height, width);
    }
  }
}

}  // namespace tilery::runtime
