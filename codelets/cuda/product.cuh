// What the forms of gemm share: their arguments, the order of their blocks, and how a block of C is stored.
#pragma once

#include "codelets/cuda/operand.cuh"
#include "codelets/cuda/warp_tile.cuh"

namespace tilery::codelets::cuda {

/// C = alpha A B^T + beta C, on a part of C, which is neither transposed nor conjugated.
template <class T>
struct Product {
  Cut rows, cols, depth;
  Part part;
  T alpha, beta;
  const Status* guard;
  Operand<T> a, b, c;
};

/// Numbers the ROWS x COLS blocks of C that hold some of its part. They go down bands of a few columns, so that blocks
/// that run together share their operands in the L2 cache. An upper part is numbered as its transpose.
/// A triangle has square blocks.
template <int ROWS, int COLS = ROWS>
class BlockOrder {
 public:
  template <class T>
  __host__ __device__ explicit BlockOrder(const Product<T>& product)
      : mirrored_(product.part == Part::upper),
        triangular_(product.part != Part::whole),
        rows_((mirrored_ ? product.cols : product.rows).template spans<ROWS>()),
        cols_((mirrored_ ? product.rows : product.cols).template spans<COLS>()) {}

  __host__ __device__ int count() const {
    return triangular_ ? rows_ * cols_ - cols_ * (cols_ - 1) / 2 : rows_ * cols_;
  }

  /// (row, column).
  __device__ int2 operator[](int index) const {
    int first = triangular_ ? 0 : index / (rows_ * band) * band;
    index -= first * rows_;
    int row = 0;
    if (triangular_) {
      for (int size = band * rows_ - band * (band - 1) / 2; first + band < cols_ && index >= size;
           size -= band * band) {
        index -= size;
        first += band;
      }
      row = first;
    }
    const int width = min(band, cols_ - first);
    for (int length = 1; triangular_ && length < width && index >= length; ++length, ++row) index -= length;
    const int2 block{row + index / width, first + index % width};
    return mirrored_ ? int2{block.y, block.x} : block;
  }

 private:
  static constexpr int band = 12;  // about the square root of the number of SMs
  bool mirrored_, triangular_;
  int rows_, cols_;
};

/// Where a block of C goes.
template <class T>
struct Target {
  T* data;
  Index ld;
  int rows, cols;
  Part part;  // of this block
  bool aligned;
  T alpha, beta;

  /// The new value of an element.
  __device__ T result(Sum<T> product, T old) const {
    return convert<T>(scaled(convert<Sum<T>>(alpha), product) + convert<Sum<T>>(scaled(beta, old)));
  }

  __device__ bool holds(int row, int col) const {
    const int first = part == Part::lower ? col : 0;
    const int end = col >= cols ? 0 : part == Part::upper ? min(rows, col + 1) : rows;
    return (row >= first) & (row < end);  // without branches
  }
};

template <class T>
__device__ Target<T> target_of(const Product<T>& product, const Span& rows, const Span& cols) {
  return {product.c.address(rows, cols),
          product.c.ld,
          rows.size,
          cols.size,
          rows.start == cols.start ? product.part : Part::whole,
          product.c.aligned,
          product.alpha,
          product.beta};
}

/// Starts to bring a block of up to ROWS rows into the L2 cache. For THREADS threads together.
template <int THREADS, int ROWS, class T>
__device__ void prefetch(const Target<T>& to) {
  constexpr int step = 64 / sizeof(T), threads_a_column = ROWS / step;
  const int thread = threadIdx.x % THREADS;
  const int row = thread % threads_a_column * step;
#pragma unroll 1
  for (int col = thread / threads_a_column; col < to.cols && row < to.rows; col += THREADS / threads_a_column) {
    prefetch_to_l2(to.data + row + col * to.ld);
  }
}

/// Stores a warp's tile, whose corner is (row, col) in the block. Loads go in batches, to pay their latency seldom.
template <class T, int M, int N>
__device__ void store(const WarpTile<T, M, N>& tile, int row, int col, const Target<T>& to) {
  const bool in_pairs = to.aligned && to.part == Part::whole && row + 16 * M <= to.rows && col + 8 * N <= to.cols;
  const bool reads = to.beta != T{0};
  const Index ld = opaque(to.ld);
  row = opaque(row + 2 * lane_g());
  col = opaque(col + 2 * lane_t());
  T* corner = to.data + row + col * ld;
#pragma unroll
  for (int j = 0; j < N; ++j) {
    Pair<T> old[2][M] = {};
    const auto for_each = [&](auto visit) {
#pragma unroll
      for (int e = 0; e < 2; ++e) {
#pragma unroll
        for (int i = 0; i < M; ++i) visit(old[e][i], corner + 16 * i + (8 * j + e) * ld, i, e);
      }
    };
    const auto combine = [&](Pair<T>& value, T*, int i, int e) {
      value = {to.result(tile.c[i][j].at[0][e], value.x), to.result(tile.c[i][j].at[1][e], value.y)};
    };
    if (in_pairs) {
      if (reads) for_each([](Pair<T>& value, T* at, int, int) { value = *reinterpret_cast<Pair<T>*>(at); });
      for_each(combine);
      for_each([](Pair<T>& value, T* at, int, int) { *reinterpret_cast<Pair<T>*>(at) = value; });
    } else {
      for_each([&](Pair<T>& value, T* at, int i, int e) {
        if (reads & to.holds(row + 16 * i, col + 8 * j + e)) value.x = at[0];
        if (reads & to.holds(row + 16 * i + 1, col + 8 * j + e)) value.y = at[1];
      });
      for_each(combine);
      for_each([&](Pair<T>& value, T* at, int i, int e) {
        if (to.holds(row + 16 * i, col + 8 * j + e)) at[0] = value.x;
        if (to.holds(row + 16 * i + 1, col + 8 * j + e)) at[1] = value.y;
      });
    }
  }
}

/// Walks along the depth for one block of C, from a given slab on.
template <class T, class Stage>
class Feeder {
 public:
  __device__ Feeder(const Product<T>& product, const Span& rows, const Span& cols, int slab)
      : product_(product), rows_(rows), cols_(cols), slab_(slab) {}

  /// Starts to fill a stage with the next slabs. For THREADS threads together.
  template <int THREADS>
  __device__ void fill(T* stage) {
    const auto& [rows, cols, depth, part, alpha, beta, guard, a, b, c] = product_;
    if (left_ <= 0) {
      const Span next = depth.template span<slab_depth>(slab_);
      a_ = a.address(rows_, next);
      b_ = b.address(cols_, next);
      left_ = min((next.piece == 0 ? depth.first : depth.tile) - next.offset, depth.extent - next.start);
    }
    Stage::A::template fill<THREADS>(stage, a_, a.ld, rows_.size, left_, a.aligned);
    Stage::B::template fill<THREADS>(stage + Stage::A::size, b_, b.ld, cols_.size, left_, b.aligned);
    a_ += slab_depth * (Stage::A::deep ? 1 : a.ld);
    b_ += slab_depth * (Stage::B::deep ? 1 : b.ld);
    left_ -= slab_depth;
    ++slab_;
  }

 private:
  const Product<T>& product_;
  Span rows_, cols_;
  int slab_;
  int left_ = 0;  // of the current piece's depth
  const T *a_ = nullptr, *b_ = nullptr;
};

/// Calls use(x, y) with two flags as compile-time constants.
template <class Use>
void with_flags(bool x, bool y, Use use) {
  const auto with_y = [&](auto fixed_x) { y ? use(fixed_x, std::true_type{}) : use(fixed_x, std::false_type{}); };
  x ? with_y(std::true_type{}) : with_y(std::false_type{});
}

template <class T>
constexpr int large_block = 128 / parts<T>;
template <class T>
constexpr int small_block = large_block<T> / 2;

/// Computes the first `count` large blocks.
template <class T>
void launch_large_blocks(GpuWorker& on, const Product<T>& product, int count);
/// Computes, in small blocks, what follows the first `large_done` large ones.
template <class T>
void launch_small_blocks(GpuWorker& on, const Product<T>& product, int large_done);

}  // namespace tilery::codelets::cuda
