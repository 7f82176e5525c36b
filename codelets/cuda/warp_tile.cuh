// The warp level of every matrix product: C += A B^T, from slabs in shared memory into registers.
#pragma once

#include <climits>

#include "codelets/cuda/mma.cuh"
#include "codelets/cuda/slab.cuh"

namespace tilery::codelets::cuda {

/// A slab of A followed by one of B, and one warp's reads of them.
///
/// The instruction wants a lane's two rows of A in neighbouring registers. If those are neighbours in memory, one load
/// gets both, and the lane takes depths 2t and 2t + 1. If A is deep they need a load each, and it takes t and t + 4.
/// Elements of 16 bytes always need a load each.
template <class T, int A_ROWS, int B_ROWS, bool A_DEEP, bool B_DEEP>
class Stage {
  static constexpr bool singly = sizeof(T) == 16;

 public:
  using A = Slab<T, A_ROWS, A_DEEP, 2>;
  using B = Slab<T, B_ROWS, B_DEEP, (B_DEEP || (A_DEEP && !singly)) ? 1 : 2>;
  static constexpr int size = A::size + B::size;

  /// The warp's first rows are multiples of 16.
  __device__ Stage(int a_row, int b_row, bool conjugate_a, bool conjugate_b)
      : a_sign_(conjugate_a ? INT_MIN : 0), b_sign_(conjugate_b ? INT_MIN : 0) {
    const int depth = A_DEEP && !singly ? lane_t() : 2 * lane_t();
    a_row += 2 * lane_g();
    b_row += lane_g();
    a_ = opaque(A_DEEP ? A::offset(a_row, depth) : A::offset(depth, a_row));
    b_ = opaque(A::size + (B_DEEP ? B::offset(b_row, depth) : B::offset(depth, b_row)));
  }

  /// Fragment i of the warp's rows of A, at depth k.
  __device__ Fragment<Sum<T>> a(const T* stage, int i, int k) const {
    return map(stored_a(stage, i, k), [&](T x) { return prepare(x, a_sign_); });
  }

  __device__ Pair<Sum<T>> b(const T* stage, int j, int k) const {
    const Pair<T> stored = stored_b(stage, j, k);
    return {prepare(stored.x, b_sign_), prepare(stored.y, b_sign_)};
  }

 private:
  __device__ Fragment<T> stored_a(const T* stage, int i, int k) const {
    if constexpr (A_DEEP) {
      const int left = (a_ ^ k) + 16 * i * slab_depth, right = (a_ ^ (k + (singly ? 1 : 4))) + 16 * i * slab_depth;
      return {
          {{one(stage + left), one(stage + right)}, {one(stage + left + slab_depth), one(stage + right + slab_depth)}}};
    } else {
      const Pair<T> left = pair(stage + 16 * i + k * A_ROWS, a_), right = pair(stage + 16 * i + (k + 1) * A_ROWS, a_);
      return {{{left.x, right.x}, {left.y, right.y}}};
    }
  }

  __device__ Pair<T> stored_b(const T* stage, int j, int k) const {
    if constexpr (!B_DEEP) {
      const T* first = stage + (b_ ^ j % 2 * 8) + j / 2 * 16 + k * B_ROWS;
      return {one(first), one(first + (A_DEEP && !singly ? 4 : 1) * B_ROWS)};
    } else if constexpr (A_DEEP && !singly) {
      return {one(stage + (b_ ^ k) + 8 * j * slab_depth), one(stage + (b_ ^ (k + 4)) + 8 * j * slab_depth)};
    } else {
      return pair(stage + 8 * j * slab_depth, b_ ^ k);
    }
  }

  __device__ static T one(const T* address) {
    struct alignas(sizeof(T)) Aligned {
      T value;
    };
    const Aligned element = *reinterpret_cast<const Aligned*>(address);
    return element.value;
  }

  // The neighbours in a line, of which the first lies at `offset`.
  __device__ static Pair<T> pair(const T* slab, int offset) {
    if constexpr (singly) {
      return {one(slab + offset), one(slab + (offset ^ 1))};
    } else {
      return *reinterpret_cast<const Pair<T>*>(slab + offset);
    }
  }

  // The sign is flipped by an integer instruction, which leaves the floating-point pipes free.
  __device__ static Sum<T> prepare(T x, int sign) {
    if constexpr (std::is_same_v<T, Complex<double>>) {
      x.im = __hiloint2double(__double2hiint(x.im) ^ sign, __double2loint(x.im));
    } else if constexpr (is_complex<T>) {
      x.im = __int_as_float(__float_as_int(x.im) ^ sign);
    }
    return convert<Sum<T>>(x);
  }

  int a_, b_;  // the lane's offsets in the first fragments
  int a_sign_, b_sign_;
};

/// A warp's 16 M x 8 N elements of C.
template <class T, int M, int N>
struct WarpTile {
  Fragment<Sum<T>> c[M][N] = {};

  /// Adds the products of `count` stages, at least one. Fragments are read ahead, across stages too, so that one warp
  /// alone keeps its tensor core busy. begin(index) is called as work on a stage begins. next(index) waits for a stage
  /// and gives it, when the one before has been read; next(count) must give something that may be read in vain.
  template <class Reader, class Next, class Begin>
  __device__ void add(const Reader& reader, int count, Next next, Begin begin) {
    // A step multiplies one fragment of the longer side with all of the shorter, which are held.
    constexpr bool holds_b = M >= N / 2 && M > 1 && N <= 4;
    constexpr int half = holds_b ? M : N;
    constexpr int steps = 2 * half;
    constexpr int ahead = holds_b ? (M + 1) / 2 : std::min(3, N);
    Fragment<Sum<T>> left[2][M];
    Pair<Sum<T>> right[2][N];
    const T* stage = next(0);
    const auto read = [&](int step) {
      const int side = step / half, position = step % half;
#pragma unroll
      for (int i = 0; i < M; ++i) {
        if (holds_b ? i == position : position == 0) left[side][i] = reader.a(stage, i, 8 * side);
      }
#pragma unroll
      for (int j = 0; j < N; ++j) {
        if (holds_b ? position == 0 : j == position) right[side][j] = reader.b(stage, j, 8 * side);
      }
    };
#pragma unroll
    for (int step = 0; step < ahead; ++step) read(step);
#pragma unroll 1
    for (int index = 0; index < count; ++index) {
      begin(index);
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        if (step + ahead == steps) stage = next(index + 1);
        read((step + ahead) % steps);
#pragma unroll
        for (int other = 0; other < M * N / half; ++other) {
          const int i = holds_b ? step % half : other, j = holds_b ? other : step % half;
          c[i][j] = mma(left[step / half][i], right[step / half][j], c[i][j]);
        }
      }
    }
  }

  /// The same, with all threads of the block fetching ahead through a ring of STAGES. fill(stage) starts the copies of
  /// the next one. The block may reuse the ring after its next barrier.
  template <int STAGES, class Reader, class Fill>
  __device__ void fetch_and_add(const Reader& reader, T* ring, int count, Fill fill) {
    const auto stage = [&](unsigned index) { return ring + index % STAGES * Reader::size; };
    const auto fetch = [&](int index) {
      if (index < count) fill(stage(index));
      commit_copies();
    };
#pragma unroll 1
    for (int index = 0; index < STAGES - 1; ++index) fetch(index);
    const auto next = [&](int index) {
      wait_for_copies<STAGES - 2>();
      __syncthreads();
      return stage(index);
    };
    add(reader, count, next, [&](int index) { fetch(index + STAGES - 1); });
  }
};

}  // namespace tilery::codelets::cuda
