// A block on the diagonal of a triangle, in shared memory, and substitution with 8 x 8 squares of it.
#pragma once

#include "codelets/cuda/divisor.cuh"
#include "codelets/cuda/operand.cuh"
#include "codelets/cuda/slab.cuh"

namespace tilery::codelets::cuda {

template <class T>
constexpr int sweep_block = 64 / parts<T>;
template <class T>
constexpr int sweep_threads = 2 * sweep_block<T>;
template <class T>
constexpr int sweep_squares = sweep_block<T> / 8;

/// An upper triangle is solved as a lower one, with rows and columns back to front: at position ^ flip.
template <class T>
__device__ int flip_of(Uplo uplo) {
  return uplo == Uplo::lower ? 0 : sweep_block<T> - 1;
}

template <class T>
struct alignas(128) DiagonalBlock {
  using Square = T[8][8];  // by rows

  Square squares[sweep_squares<T> * (sweep_squares<T> + 1) / 2];  // by columns, the last one first
  Divisor<T> divisors[sweep_block<T>];                            // of the negated diagonal

  __device__ static constexpr int index(int row, int col) {
    return ((sweep_squares<T> - 1 - col) * (sweep_squares<T> - col) >> 1) + row - col;
  }

  /// Loads the block of `size` at the corner of `l`, within an identity. The caller then needs a barrier.
  __device__ void load(const Strided<T>& l, int size, int flip, Diag diag, bool conjugated) {
    constexpr int at_once = sweep_threads<T> / 64;  // squares
    const int position = threadIdx.x % sweep_block<T> ^ flip;
    const bool stored = diag == Diag::non_unit && position < size;
    const T element = conj_if(conjugated, load_if(stored, &l(position, position)));

    const int fast = threadIdx.x % 8, slow = threadIdx.x / 8 % 8, half = threadIdx.x / 64;
    const int i = l.down == 1 ? fast : slow, j = l.down == 1 ? slow : fast;
    const int first = flip == 0 ? 0 : sweep_block<T> - size;
    const Index down = flip == 0 ? 8 * l.down : -8 * l.down, across = flip == 0 ? 8 * l.across : -8 * l.across;
    const T* top = &l((8 * half + i) ^ flip, j ^ flip);
#pragma unroll
    for (int col = 0; col < sweep_squares<T>; ++col, top += down + across) {
      const T* from = top;
#pragma unroll
      for (int row = col; row < sweep_squares<T>; row += at_once, from += at_once * down) {
        const int r = 8 * (row + half) + i, c = 8 * col + j;
        if (row + half >= sweep_squares<T>) continue;
        T& to = squares[index(row, col) + half][i][j];
        const bool valid = (r > c) & (c >= first) & (r < first + size);
        if constexpr (is_complex<T>) {
          to = conj_if(conjugated, load_if(valid, from));
        } else {
          copy_or_clear_async(&to, from, valid);
        }
      }
    }
    commit_copies();
    if (threadIdx.x < sweep_block<T>) divisors[threadIdx.x] = Divisor<T>::of(stored ? -element : T{-1});
    wait_for_copies<0>();
  }

  /// Turns 8 negated right-hand elements into the solution, with square (q, q). For one thread.
  __device__ void solve(int q, T (&values)[8]) const {
    const auto& square = *static_cast<const Square*>(__builtin_assume_aligned(squares + index(q, q), 16));
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      values[j] = Divisor<T>(divisors[8 * q + j]).divide(values[j]);
#pragma unroll
      for (int i = j + 1; i < 8; ++i) values[i] = multiply_add(values[j], square[i][j], values[i]);
    }
  }
};

template <class T>
__device__ Strided<T> corner(const Strided<T>& a, int row, int col) {
  return {&a(row, col), a.down, a.across};
}

/// X L^T = alpha X, with a row of X for each right-hand side.
template <class T>
struct System {
  Cut rows;
  int order;
  Triangle triangle;
  T alpha;
  Strided<T> l;
  bool l_aligned, l_conjugated;
  const Status* guard;
  Operand<T> x;

  __host__ __device__ int steps() const { return divide_up(order, sweep_block<T>); }
  __device__ bool forward() const { return triangle.uplo == Uplo::lower; }
  /// The first unknown of the block that is solved at this step.
  __device__ int start(int step) const { return (forward() ? step : steps() - 1 - step) * sweep_block<T>; }
};

template <class T>
constexpr int most_thin_sides = sweep_threads<T> / 32;

template <class T>
void launch_thin_solve(GpuWorker& on, const System<T>& system);

}  // namespace tilery::codelets::cuda
