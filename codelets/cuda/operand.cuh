// Operands as kernels see them: a table of the addresses of pieces, each of which lies together in memory. A thread
// block's work never crosses a piece, so one kernel serves every tile size.
#pragma once

#include <vector>

#include "codelets/cuda/launch.cuh"

namespace tilery::codelets::cuda {

/// A run of rows or columns within one piece.
struct Span {
  int piece, offset;  // where it starts
  int size;
  int start;  // in the whole operand
};

/// How one dimension falls into pieces: `first`, then `tile` each, up to `extent`.
struct Cut {
  int extent, first, tile;

  /// Each piece is cut again, into spans of at most SIZE.
  template <int SIZE>
  __host__ __device__ int spans() const {
    const int rest = extent - first;
    return divide_up(first, SIZE) + rest / tile * divide_up(tile, SIZE) + divide_up(rest % tile, SIZE);
  }

  template <int SIZE>
  __device__ Span span(int index) const {
    const int in_first = divide_up(first, SIZE);
    if (index < in_first) return {0, index * SIZE, min(SIZE, first - index * SIZE), index * SIZE};
    const unsigned later = index - in_first;
    const unsigned in_tile = divide_up(tile, SIZE);
    const int piece = later / in_tile;
    const int offset = later % in_tile * SIZE;
    const int start = first + piece * tile + offset;
    return {piece + 1, offset, min(SIZE, min(tile - offset, extent - start)), start};
  }

  __device__ Span at(int position) const { return span<1>(position); }
};

template <class T>
Cut row_cut(const Block<T>& a) {
  const int extent = static_cast<int>(a.rows);
  const int first = static_cast<int>(a.rows_together(0));
  return {extent, first, first == extent ? std::max(extent, 1) : static_cast<int>(a.tile_rows)};
}

template <class T>
Cut column_cut(const Block<T>& a) {
  return row_cut(transpose(a));
}

/// Operands of a call share their tile size, so two cuts of one dimension agree unless one is whole.
inline Cut finer(const Cut& a, const Cut& b) { return a.first <= b.first ? a : b; }

/// For two dimensions that start together: the first, cut wherever the second is.
inline Cut cut_like(const Cut& cut, const Cut& other) {
  return other.first < std::min(other.extent, cut.first) ? Cut{cut.extent, other.first, other.tile} : cut;
}

template <class T>
struct Operand {
  static constexpr int inline_pieces = 128;  // three operands stay within 4 KiB of kernel parameters

  Index ld;
  T* const* far_table;  // in GPU memory, if there are more pieces than fit here
  int row_pieces;
  bool transposed, conjugated;
  bool aligned;  // every line of every piece starts on 16 bytes
  T* table[inline_pieces];

  __device__ Index down() const { return transposed ? ld : 1; }
  __device__ Index across() const { return transposed ? 1 : ld; }

  __device__ T* address(const Span& row, const Span& col) const {
    const int piece = row.piece + col.piece * row_pieces;
    return (far_table != nullptr ? far_table[piece] : table[piece]) + row.offset * down() + col.offset * across();
  }
};

template <class T>
bool aligned(const T* address, Index ld) {
  return reinterpret_cast<std::uintptr_t>(address) % 16 == 0 && ld * sizeof(T) % 16 == 0;
}

template <class T>
Operand<T> make_operand(GpuWorker& on, const Block<T>& a, const Cut& rows, const Cut& cols) {
  Operand<T> operand{.ld = a.ld,
                     .far_table = nullptr,
                     .row_pieces = 0,
                     .transposed = a.transposed,
                     .conjugated = a.conjugated,
                     .aligned = true};
  std::vector<T*> pieces;
  for (Index col = 0; col < cols.extent; col += col == 0 ? cols.first : cols.tile) {
    for (Index row = 0; row < rows.extent; row += row == 0 ? rows.first : rows.tile) {
      pieces.push_back(a.address(row, col));
      operand.aligned &= aligned(pieces.back(), a.ld);
      operand.row_pieces += col == 0 ? 1 : 0;
    }
  }
  if (pieces.size() <= Operand<T>::inline_pieces) {
    std::copy(pieces.begin(), pieces.end(), operand.table);
  } else {
    T** table = on.scratch<T*>(pieces.size());
    // CUDA has staged pageable memory by the time that this returns.
    check(cudaMemcpyAsync(table, pieces.data(), pieces.size() * sizeof(T*), cudaMemcpyHostToDevice, on.stream),
          "sending a table of tiles");
    operand.far_table = table;
  }
  return operand;
}

/// An operand with its own cuts.
template <class T>
struct Pieces : Operand<T> {
  Cut rows, cols;

  __device__ T& operator()(int row, int col) const { return *this->address(rows.at(row), cols.at(col)); }
};

template <class T>
Pieces<T> make_pieces(GpuWorker& on, const Block<T>& a) {
  return {make_operand(on, a, row_cut(a), column_cut(a)), row_cut(a), column_cut(a)};
}

/// An operand that lies in one piece.
template <class T>
struct Strided {
  T* data;
  Index down, across;

  __device__ T& operator()(int row, int col) const { return data[row * down + col * across]; }
};

template <class T>
Strided<T> make_strided(const Block<T>& a) {
  return {a.address(0, 0), a.down(), a.across()};
}

}  // namespace tilery::codelets::cuda
