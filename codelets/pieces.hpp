// Cuts a product over tables of tiles, or on a triangle, into products that a BLAS can do.
#pragma once

#include "codelets/bodies.hpp"
#include "codelets/scratch.hpp"

namespace tilery::codelets::bodies {

/// Calls multiply(first, a, b, c) on pieces that lie together. `first` marks the first product of each piece of C.
template <class T, class Multiply>
void for_each_product(const Block<T>& a, const Block<T>& b, const Block<T>& c, Multiply multiply) {
  for (Index col = 0, width = 0; col < c.cols; col += width) {
    width = std::min(b.cols_together(col), c.cols_together(col));
    for (Index row = 0, height = 0; row < c.rows; row += height) {
      height = std::min(a.rows_together(row), c.rows_together(row));
      for (Index k = 0, depth = 0; k < a.cols; k += depth) {
        depth = std::min(a.cols_together(k), b.rows_together(k));
        multiply(k == 0, a.block(row, k, height, depth), b.block(k, col, depth, width),
                 c.block(row, col, height, width));
      }
    }
  }
}

/// The lower part of a product, by whole ones. Squares on the diagonal of up to `leaf` pass through scratch memory.
template <class Worker, class T>
void lower_by_halves(Worker& on, T alpha, Block<T> a, Block<T> b, T beta, Block<T> c, Index leaf) {
  if (c.rows <= leaf) {
    const Scratch<T> whole(on, c.rows, c.cols);
    gemm(on, Part::whole, alpha, a, b, T{0}, whole);
    return blend(on, adding(T{1}, beta, lower_band), whole, c);
  }
  const Index top = c.rows > c.cols ? c.cols : runtime::round_up(c.rows / 2, leaf / 2);
  const Index rest = c.rows - top;
  const auto left = b.block(0, 0, b.rows, top);
  const auto below = a.block(top, 0, rest, a.cols);
  lower_by_halves(on, alpha, a.block(0, 0, top, a.cols), left, beta, c.block(0, 0, top, top), leaf);
  gemm(on, Part::whole, alpha, below, left, beta, c.block(top, 0, rest, top));
  if (top == c.cols) return;
  lower_by_halves(on, alpha, below, b.block(0, top, b.rows, rest), beta, c.block(top, top, rest, rest), leaf);
}

}  // namespace tilery::codelets::bodies
