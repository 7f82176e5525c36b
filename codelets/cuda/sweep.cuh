// What trsm and the Cholesky tile share. Both solve X L^T = B for X, in blocks of 64 columns, in a single launch.
//
// A thread block draws a ticket for a block of X, subtracts from it the products of the blocks before it in its row as
// they become ready, substitutes with L's diagonal block, and counts up its row's progress. Tickets go out in an order
// in which every block follows those that it needs, so no wait can last.
//
// Each warp keeps whole rows of the block in mma fragments, negated. It substitutes on 8 columns by shuffles, and takes
// them out of the later columns on the tensor cores. So substitution needs no barrier, and nothing is inverted.
#pragma once

#include "codelets/cuda/divisor.cuh"
#include "codelets/cuda/product.cuh"

namespace tilery::codelets::cuda {

constexpr int sweep_threads = 128;
constexpr int sweep_block = 64;
constexpr int sweep_fragments = sweep_block / 8;

/// Cards before Ampere have no asynchronous copies, and only 64 KiB of shared memory.
#if __CUDA_ARCH__ >= 800
constexpr int sweep_stages = 3;
#else
constexpr int sweep_stages = 2;
#endif

/// One diagonal block of L: its 8 x 8 squares on and below the diagonal, each by rows.
template <class T>
struct alignas(128) DiagonalBlock {
  static constexpr int squares = sweep_fragments * (sweep_fragments + 1) / 2;
  T values[squares][8][8];
  Divisor<T> divisors[sweep_block];  // of the negated diagonal

  __device__ static int square(int row, int col) { return row * (row + 1) / 2 + col; }

  /// Loads the block of `size` at the corner of `l`, within an identity, and back to front if `flip` is 63.
  /// The caller then needs a barrier.
  __device__ void load(const Strided<T>& l, int size, int flip, Diag diag) {
    const int fast = threadIdx.x % 8, slow = threadIdx.x / 8 % 8;
    const int i = l.down == 1 ? fast : slow, j = l.down == 1 ? slow : fast;
    int row = threadIdx.x / 64, col = 0;
#pragma unroll
    for (int pass = 0; pass < squares / 2; ++pass) {
      const int r = 8 * row + i, c = 8 * col + j;
      const bool stored = r > c && (r ^ flip) < size && (c ^ flip) < size;
      copy_or_clear_async(&values[square(row, col)][i][j], &l(r ^ flip, c ^ flip), stored);
      col += 2;
      while (col > row) col -= ++row;
    }
    commit_copies();
    if (threadIdx.x < sweep_block) {
      const int position = threadIdx.x ^ flip;
      divisors[threadIdx.x] = Divisor<T>::of(diag == Diag::non_unit && position < size ? -l(position, position) : T{-1});
    }
    wait_for_copies<0>();
  }
};

/// The counters through which a launch's thread blocks wait for each other. Every function is for a whole block.
struct Progress : runtime::Signals {
  __device__ int draw_ticket(int tickets) const {
    return from_first_thread([&] { return atomicInc(ticket, tickets + gridDim.x - 1); });
  }

  /// Waits until more than `done` blocks are finished in both rows, and gives how many are.
  __device__ int wait(int row, int other_row, int done) const {
    return from_first_thread([&] {
      std::uint64_t least;
      do {
        least = min(peek(row), peek(other_row));
      } while (least <= base + done);
      acquire_release_fence();
      return least - base;
    });
  }

  __device__ void publish(int row, int done) const {
    __syncthreads();
    if (threadIdx.x == 0) {
      acquire_release_fence();
      *static_cast<volatile std::uint64_t*>(progress + row) = base + done;
    }
  }

 private:
  __device__ std::uint64_t peek(int row) const { return *static_cast<volatile std::uint64_t*>(progress + row); }
  __device__ static void acquire_release_fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

  template <class Compute>
  __device__ static int from_first_thread(Compute compute) {
    __shared__ int value;
    __syncthreads();
    if (threadIdx.x == 0) value = static_cast<int>(compute());
    __syncthreads();
    return value;
  }
};

/// A block of 64 M x 64 elements of X, in a thread block's registers.
template <class T, int M, bool X_DEEP, bool L_DEEP>
struct SweepBlock : WarpTile<T, M, sweep_fragments> {
  static constexpr int height = 64 * M;
  using Reader = Stage<T, height, sweep_block, X_DEEP, L_DEEP>;
  using WarpTile<T, M, sweep_fragments>::c;

  static int shared_bytes(const GpuWorker& on) {
    const auto bytes = [](int stages) { return int(sizeof(DiagonalBlock<T>) + stages * Reader::size * sizeof(T)); };
    return bytes(3) < on.card.shared_bytes ? bytes(3) : bytes(2);
  }
  __device__ static DiagonalBlock<T>& diagonal() { return *dynamic_shared<DiagonalBlock<T>>(); }
  __device__ static T* stages() { return reinterpret_cast<T*>(&diagonal() + 1); }

  __device__ static int warp_row() { return threadIdx.x / 32 * 16 * M; }
  __device__ static int row(int i, int r) { return warp_row() + 16 * i + 2 * lane_g() + r; }
  __device__ static int col(int j, int e) { return 8 * j + 2 * lane_t() + e; }

  /// Sets each element to value(row, column).
  template <class Value>
  __device__ void set(Value value) {
#pragma unroll
    for (int i = 0; i < M; ++i) {
#pragma unroll
      for (int j = 0; j < sweep_fragments; ++j) {
#pragma unroll
        for (int e = 0; e < 4; ++e) c[i][j].at[e / 2][e % 2] = value(row(i, e / 2), col(j, e % 2));
      }
    }
  }

  /// Adds X L^T, of `rows` x `depth` and `cols` x `depth` elements. The sum runs in the direction of the sweep, so it
  /// gives the same bits however its terms became ready.
  __device__ void add_product(const Strided<T>& x, const Strided<T>& l, int rows, int cols, int depth, bool forward, bool x_aligned, bool l_aligned) {
    const int slabs = divide_up(depth, slab_depth);
    int k = forward ? 0 : (slabs - 1) * slab_depth;
    this->template fetch_and_add<sweep_stages>(Reader(warp_row(), 0), stages(), slabs, [&](T* stage) {
      Reader::A::template fill<sweep_threads>(stage, &x(0, k), X_DEEP ? x.down : x.across, rows, depth - k, x_aligned);
      Reader::B::template fill<sweep_threads>(stage + Reader::A::size, &l(0, k), L_DEEP ? l.down : l.across, cols, depth - k, l_aligned);
      k += forward ? slab_depth : -slab_depth;
    });
  }

  /// Puts the columns back to front.
  __device__ void reverse() {
#pragma unroll
    for (int i = 0; i < M; ++i) {
#pragma unroll
      for (int j = 0; j < sweep_fragments; ++j) {
#pragma unroll
        for (int r = 0; r < 2; ++r) {
          T& one = c[i][j].at[r][0];
          T& other = c[i][sweep_fragments - 1 - j].at[r][1];
          const T moved = __shfl_xor_sync(all_lanes, one, 3);
          one = __shfl_xor_sync(all_lanes, other, 3);
          other = moved;
        }
      }
    }
  }

  /// Takes the first 8 columns, solved as `x`, out of the others, which move up to the front. So the loops over
  /// columns need not be unrolled. l(ahead) is the lane's part of L for the fragment that far ahead.
  template <class SquareOfL>
  __device__ void eliminate(const Fragment<T> (&x)[M], int fragments_left, SquareOfL l) {
#pragma unroll
    for (int ahead = 1; ahead < sweep_fragments; ++ahead) {
      if (ahead >= fragments_left) break;
      const Pair<T> right = l(ahead);
#pragma unroll
      for (int i = 0; i < M; ++i) c[i][ahead - 1] = mma(x[i], right, c[i][ahead]);
    }
  }

  /// Substitutes with diagonal(), and stores the `rows` x `cols` solution. `flip` is as for DiagonalBlock::load.
  __device__ void substitute(const Strided<T>& to, int rows, int cols, int flip) {
    const DiagonalBlock<T>& l = diagonal();
    const int t = lane_t();
#pragma unroll 1
    for (int q = 0; q < sweep_fragments; ++q) {
      const auto& square = l.values[l.square(q, q)];
      const Divisor<T> first = l.divisors[col(q, 0)], second = l.divisors[col(q, 1)];
      const T coupling = square[2 * t + 1][2 * t];
      Fragment<T> x[M];
#pragma unroll
      for (int turn = 0; turn < 4; ++turn) {  // the lanes with t = turn now have their two columns final
#pragma unroll
        for (int e = 0; e < 2 * M; ++e) {
          T(&rest)[2] = c[e / 2][0].at[e % 2];
          T(&solved)[2] = x[e / 2].at[e % 2];
          solved[0] = first.divide(rest[0]);
          solved[1] = second.divide(fma(solved[0], coupling, rest[1]));
          if (turn == 3) continue;
          const T x0 = __shfl_sync(all_lanes, solved[0], turn, 4), x1 = __shfl_sync(all_lanes, solved[1], turn, 4);
#pragma unroll
          for (int own = 0; own < 2; ++own) {
            const auto factors = *reinterpret_cast<const Pair<T>*>(&square[2 * t + own][2 * turn]);
            const T updated = fma(x1, factors.y, fma(x0, factors.x, rest[own]));
            rest[own] = t > turn ? updated : rest[own];
          }
        }
      }
      eliminate(x, sweep_fragments - q, [&](int ahead) {
        return *reinterpret_cast<const Pair<T>*>(&l.values[l.square(q + ahead, q)][lane_g()][2 * t]);
      });
#pragma unroll
      for (int e = 0; e < 4 * M; ++e) {
        const int r = row(e / 4, e / 2 % 2), k = col(q, e % 2) ^ flip;
        if (r < rows && k < cols) to(r, k) = x[e / 4].at[e / 2 % 2][e % 2];
      }
    }
  }
};

template <class T>
__device__ Strided<T> corner(const Strided<T>& a, int row, int col) {
  return {&a(row, col), a.down, a.across};
}

}  // namespace tilery::codelets::cuda
