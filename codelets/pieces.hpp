// Cuts a product over tables of tiles into products that a BLAS can do.
#pragma once

#include "codelets/triangle.hpp"
#include "runtime/block.hpp"

namespace tilery::codelets {

/// Calls multiply(triangle, first, a, b, c) on pieces that lie together, for the whole of C or its lower part.
/// `triangle` marks a square on the diagonal, and `first` the first product of each piece of C.
template <class Block, class Multiply>
void for_each_product(Part part, const Block& a, const Block& b, const Block& c, Multiply multiply) {
  const bool lower = part == Part::lower;
  for (Index col = 0, width = 0; col < c.cols; col += width) {
    width = std::min({b.cols_together(col), c.cols_together(col), lower ? a.rows_together(col) : c.cols});
    for (Index row = lower ? col : 0, height = 0; row < c.rows; row += height) {
      const bool triangle = lower && row == col;
      height = triangle ? width : std::min(a.rows_together(row), c.rows_together(row));
      Index k = 0;
      do {
        const Index depth = std::min(a.cols_together(k), b.rows_together(k));
        multiply(triangle, k == 0, a.block(row, k, height, depth), b.block(k, col, depth, width),
                 c.block(row, col, height, width));
        k += depth;
      } while (k < a.cols);
    }
  }
}

}  // namespace tilery::codelets
