// The instruction and warp levels of every matrix product.
//
// A lane is (g, t) = (lane / 4, lane % 4). Of a 16 x 8 fragment of C it holds rows 2g and 2g + 1 in columns 2t and
// 2t + 1, and of the depth of 8 it supplies 2t and 2t + 1. This renumbers the instruction's own rows and depth so that
// a lane's elements are neighbours, and so that a fragment of C can serve as one of A.
#pragma once

#include "codelets/cuda/launch.cuh"

namespace tilery::codelets::cuda {

__device__ inline int lane_id() { return threadIdx.x % 32; }
__device__ inline int lane_g() { return lane_id() / 4; }
__device__ inline int lane_t() { return lane_id() % 4; }

template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T x, y;
};

/// A lane's part of a fragment of A or C: [row][column].
template <class T>
struct Fragment {
  T at[2][2];
};

#if __CUDA_ARCH__ >= 900
__device__ inline Fragment<double> mma(const Fragment<double>& a, const Pair<double>& b, Fragment<double> c) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
      : "+d"(c.at[0][0]), "+d"(c.at[0][1]), "+d"(c.at[1][0]), "+d"(c.at[1][1])
      : "d"(a.at[0][0]), "d"(a.at[1][0]), "d"(a.at[0][1]), "d"(a.at[1][1]), "d"(b.x), "d"(b.y));
  return c;
}
#else
/// The plain form: the same product by shuffles.
template <class T>
__device__ Fragment<T> mma(const Fragment<T>& a, const Pair<T>& b, Fragment<T> c) {
#pragma unroll 1
  for (int t = 0; t < 4; ++t) {
    for (int k = 0; k < 2; ++k) {
      const T left[2] = {__shfl_sync(all_lanes, a.at[0][k], t, 4), __shfl_sync(all_lanes, a.at[1][k], t, 4)};
      for (int col = 0; col < 2; ++col) {
        const T right = __shfl_sync(all_lanes, k == 0 ? b.x : b.y, (2 * lane_t() + col) * 4 + t);
        for (int row = 0; row < 2; ++row) c.at[row][col] += left[row] * right;
      }
    }
  }
  return c;
}
#endif

/// Copies the first `valid` of WIDTH elements to shared memory, and zeros for the rest. Reads nothing else.
template <int WIDTH, class T>
__device__ void copy_async(T* to, const T* from, int valid) {
#if __CUDA_ARCH__ >= 800
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  const int bytes = valid * sizeof(T);
  if constexpr (WIDTH * sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(from), "r"(bytes) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared), "l"(from), "r"(bytes), "n"(sizeof(T)) : "memory");
  }
#else
  for (int i = 0; i < WIDTH; ++i) to[i] = i < valid ? from[i] : T{};
#endif
}

__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all of this thread's groups of copies but the last PENDING.
template <int PENDING>
__device__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

constexpr int slab_depth = 16;

/// ROWS x 16 elements of an operand in shared memory, laid out as they are in global memory: in lines along the depth
/// if DEEP, else along the rows. Positions in a line are permuted so that no read of a fragment has a bank conflict.
template <class T, int ROWS, bool DEEP>
struct Slab {
  static constexpr int size = ROWS * slab_depth;
  static constexpr int lines = DEEP ? ROWS : slab_depth;
  static constexpr int length = DEEP ? slab_depth : ROWS;

  __device__ static int offset(int line, int position) {
    const int flip = DEEP ? ((line ^ line >> 1) & 1) << 3 : (line >> 1 & 3) << 2;
    return line * length + (position ^ flip);
  }

  /// Starts to fill the slab from `rows` x `depth` elements, and with zeros beyond them. For THREADS threads together.
  template <int THREADS>
  __device__ static void fill(T* slab, const T* from, Index ld, int rows, int depth, bool aligned) {
    if (aligned) {
      fill_by<THREADS, 2>(slab, from, ld, DEEP ? rows : depth, DEEP ? depth : rows);
    } else {
      fill_by<THREADS, 1>(slab, from, ld, DEEP ? rows : depth, DEEP ? depth : rows);
    }
  }

  /// The rows from a multiple of 16 on. The permutation repeats there, so a lane's offsets are the same in all of them.
  __device__ static const T* rows_from(const T* slab, int row) { return slab + row * (DEEP ? slab_depth : 1); }

  /// A lane's part of the 16 x 8 fragment at (0, k).
  __device__ static Fragment<T> as_a(const T* slab, int k) {
    const int row = 2 * lane_g(), depth = 2 * lane_t();
    if constexpr (DEEP) {
      const auto top = pair(slab, row, k + depth), bottom = pair(slab, row + 1, k + depth);
      return {{{top.x, top.y}, {bottom.x, bottom.y}}};
    } else {
      const auto left = pair(slab + k * ROWS, depth, row), right = pair(slab + (k + 1) * ROWS, depth, row);
      return {{{left.x, right.x}, {left.y, right.y}}};
    }
  }

  /// A lane's part of the 8 x 8 fragment at (row, k), transposed, for row 0 or 8.
  __device__ static Pair<T> as_b(const T* slab, int row, int k) {
    const int depth = 2 * lane_t();
    if constexpr (DEEP) {
      return pair(rows_from(slab, row), lane_g(), k + depth);
    } else {
      const T* first = slab + k * ROWS + offset(depth, row + lane_g());
      return {first[0], first[ROWS]};
    }
  }

 private:
  __device__ static Pair<T> pair(const T* slab, int line, int position) {
    return *reinterpret_cast<const Pair<T>*>(slab + offset(line, position));
  }

  template <int THREADS, int WIDTH>
  __device__ static void fill_by(T* slab, const T* from, Index ld, int valid_lines, int valid_length) {
    constexpr int threads_a_line = length / WIDTH;
    constexpr int step = THREADS / threads_a_line;
    const int position = threadIdx.x % threads_a_line * WIDTH;
    const int first = threadIdx.x % THREADS / threads_a_line;
    const int valid = max(0, min(WIDTH, valid_length - position));
    ld = opaque(ld);
    from += first * ld + position;
#pragma unroll
    for (int line = 0; line < lines; line += step, from += step * ld) {
      copy_async<WIDTH>(slab + offset(first + line, position), from, first + line < valid_lines ? valid : 0);
    }
  }
};

/// A warp's 16 M x 8 N elements of C.
template <class T, int M, int N>
struct WarpTile {
  Fragment<T> c[M][N] = {};

  /// C += A B^T, from rows `a_row` on of one slab and `b_row` on of another.
  template <class SlabA, class SlabB>
  __device__ void add(const T* a, int a_row, const T* b, int b_row) {
#pragma unroll
    for (int k = 0; k < slab_depth; k += 8) {
      Fragment<T> left[M];
#pragma unroll
      for (int i = 0; i < M; ++i) left[i] = SlabA::as_a(SlabA::rows_from(a, a_row + 16 * i), k);
#pragma unroll
      for (int j = 0; j < N; ++j) {
        const Pair<T> right = SlabB::as_b(SlabB::rows_from(b, b_row + j / 2 * 16), j % 2 * 8, k);
#pragma unroll
        for (int i = 0; i < M; ++i) c[i][j] = mma(left[i], right, c[i][j]);
      }
    }
  }

  /// The same for `count` pairs of slabs, which all threads of the block fetch STAGES - 1 ahead through `stages`.
  /// fill(index, a, b) starts the copies of one pair. The block may reuse `stages` after its next barrier.
  template <class SlabA, class SlabB, int STAGES, class Fill>
  __device__ void add_all(T* stages, int count, int a_row, int b_row, Fill fill) {
    const auto stage = [&](int index) { return stages + index % STAGES * (SlabA::size + SlabB::size); };
#pragma unroll 1
    for (int index = 1 - STAGES; index < count; ++index) {
      if (index >= 0) {
        wait_for_copies<STAGES - 2>();
        __syncthreads();
      }
      const int ahead = index + STAGES - 1;
      if (ahead < count) fill(ahead, stage(ahead), stage(ahead) + SlabA::size);
      commit_copies();
      if (index >= 0) add<SlabA, SlabB>(stage(index), a_row, stage(index) + SlabA::size, b_row);
    }
  }
};

/// Divides by multiplying. A divisor whose reciprocal would overflow or lose bits is first scaled by a power of two.
template <class T>
struct Divisor {
  T scale, reciprocal;

  __device__ static Divisor of(T divisor) {
    const T magnitude = fabs(divisor);
    const T scale = magnitude < T{0x1p-1000} ? T{0x1p600} : magnitude > T{0x1p1000} ? T{0x1p-600} : T{1};
    return {scale, T{1} / (divisor * scale)};
  }

  /// Adding zero turns -0 into 0.
  __device__ T divide(T value) const { return fma(value * scale, reciprocal, T{0}); }
};

}  // namespace tilery::codelets::cuda
