// What trsm and the Cholesky tile share. Both solve X L^T = B for X, in blocks of 64 x 64, or 32 x 32 complex numbers,
// in a single launch.
//
// A thread block draws a ticket for a block of X, subtracts from it the products of the blocks before it in its row as
// they become ready, substitutes with L's diagonal block, and counts up its row's progress.
//
// Each warp keeps 16 whole rows of the block in mma fragments, negated. It lays 8 columns out in shared memory, a lane
// substitutes on each row of them, and the tensor cores take them out of the later columns. So substitution needs no
// block barrier, and nothing is inverted.
#pragma once

#include "codelets/cuda/diagonal_block.cuh"
#include "codelets/cuda/product.cuh"
#include "codelets/cuda/progress.cuh"

namespace tilery::codelets::cuda {

/// Cards before Ampere have no asynchronous copies, and only 64 KiB of shared memory.
#if __CUDA_ARCH__ >= 800
constexpr int sweep_stages = 3;
#else
constexpr int sweep_stages = 2;
#endif

/// 8 columns of a block, before and after substitution. The padding spreads them over the banks.
template <class T>
struct alignas(16) Strip {
  using Row = T[8 + 2];
  using Column = T[sweep_block<T> + 2];
  Row given[sweep_block<T>];
  Column solved[8];

  __device__ static Pair<T>& pair(T& first) { return reinterpret_cast<Pair<T>&>(first); }
};

/// A block of X, in a thread block's registers.
template <class T, bool X_DEEP, bool L_DEEP>
class SweepBlock : WarpTile<T, 1, sweep_squares<T>> {
  using Reader = Stage<T, sweep_block<T>, sweep_block<T>, X_DEEP, L_DEEP>;
  using WarpTile<T, 1, sweep_squares<T>>::c;
  static constexpr int column_pitch = std::extent_v<typename Strip<T>::Column>;

 public:
  static int shared_bytes(const GpuWorker& on) {
    const auto bytes = [](int stages) { return int(sizeof(DiagonalBlock<T>) + stages * Reader::size * sizeof(T)); };
    return bytes(3) < on.card.shared_bytes ? bytes(3) : bytes(2);
  }
  __device__ static DiagonalBlock<T>& diagonal() { return *dynamic_shared<DiagonalBlock<T>>(); }
  /// Takes the place of the stages, after a barrier.
  __device__ static Strip<T>& strip() { return *reinterpret_cast<Strip<T>*>(stages()); }

  __device__ static int warp_row() { return threadIdx.x / 32 * 16; }

  /// Starts to load `rows` x `cols` elements, or those on and below the diagonal, and clears the others.
  __device__ void load(const Strided<T>& from, int rows, int cols, bool lower) {
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const int row = warp_row() + 2 * lane_g() + r;
      const int valid = (row >= rows ? 0 : lower ? row + 1 : cols) - 2 * lane_t();
      const T* at = &from(row, 2 * lane_t());
#pragma unroll
      for (int j = 0; j < sweep_squares<T>; ++j, at += 8 * from.across) {
        c[0][j].at[r][0] = convert<Sum<T>>(load_if(8 * j < valid, at));
        c[0][j].at[r][1] = convert<Sum<T>>(load_if(8 * j + 1 < valid, at + from.across));
      }
    }
  }

  __device__ void scale(T factor) {
#pragma unroll
    for (auto& part : c[0]) part = map(part, [&](Sum<T> x) { return scaled(convert<Sum<T>>(factor), x); });
  }

  /// Adds X L^T, of `rows` x `depth` and `cols` x `depth` elements. The sum runs in the direction of the sweep, so it
  /// gives the same bits however its terms became ready.
  __device__ void add_product(const Strided<T>& x, const Strided<T>& l, int rows, int cols, int depth, bool forward,
                              bool x_aligned, bool l_aligned, bool l_conjugated) {
    const int slabs = divide_up(depth, slab_depth);
    int k = forward ? 0 : (slabs - 1) * slab_depth;
    this->template fetch_and_add<sweep_stages>(
        Reader(warp_row(), 0, false, l_conjugated), stages(), slabs, [&](T* stage) {
          Reader::A::template fill<sweep_threads<T>>(stage, &x(0, k), X_DEEP ? x.down : x.across, rows, depth - k,
                                                     x_aligned);
          Reader::B::template fill<sweep_threads<T>>(stage + Reader::A::size, &l(0, k), L_DEEP ? l.down : l.across,
                                                     cols, depth - k, l_aligned);
          k += forward ? slab_depth : -slab_depth;
        });
  }

  /// Puts the columns back to front.
  __device__ void reverse() {
#pragma unroll
    for (int e = 0; e < 2 * sweep_squares<T>; ++e) {
      auto& one = c[0][e / 2].at[e % 2][0];
      auto& other = c[0][sweep_squares<T> - 1 - e / 2].at[e % 2][1];
      const auto moved = shuffle_xor(one, 3);
      one = shuffle_xor(other, 3);
      other = moved;
    }
  }

  /// Solves the block 8 columns at a time, and stores its `rows` x `cols` elements, or those below the diagonal.
  /// solve(q) takes the strip from `given` to `solved`. factors(q, ahead) is the lane's part of L's square
  /// (q + ahead, q), and is also asked for squares past the end. Only the warp's first `needed` strips are updated.
  template <class Solve, class Factors>
  __device__ void sweep(const Strided<T>& to, int rows, int cols, int flip, bool below, int needed, Solve solve,
                        Factors factors) {
    const int row = held(warp_row() + 2 * lane_g());
    T* const given = held_shared(&strip().given[row][2 * lane_t()]);
    T* const solved = held_shared(&strip().solved[2 * lane_t()][row]);
    const Index across = held(flip == 0 ? to.across : -to.across);
    int col = held(2 * lane_t());
    T* at = &to(row, col ^ flip);
    const auto end = [&](int r) { return held(r >= rows ? 0 : below ? r : cols); };
    const int ends[2] = {end(row), end(row + 1)};
#pragma unroll 1
    for (int q = 0; q < sweep_squares<T>; ++q, col += 8, at += 8 * across) {
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        Strip<T>::pair(given[r * std::extent_v<typename Strip<T>::Row>]) = {convert<T>(c[0][0].at[r][0]),
                                                                            convert<T>(c[0][0].at[r][1])};
      }
      solve(q);
      const Pair<T> first = Strip<T>::pair(solved[0]), second = Strip<T>::pair(solved[column_pitch]);
      const Fragment<T> x{{{first.x, second.x}, {first.y, second.y}}};
      Pair<T> right[sweep_squares<T>];
#pragma unroll
      for (int ahead = 1; ahead < sweep_squares<T>; ++ahead) right[ahead] = factors(q, ahead);
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        store_if(((col + e % 2) ^ flip) < ends[e / 2], at + e / 2 * to.down + e % 2 * across, x.at[e / 2][e % 2]);
      }
      // The later columns move up to the front, so this loop need not be unrolled.
#pragma unroll
      for (int ahead = 1; ahead < sweep_squares<T>; ++ahead) {
        if (ahead % 2 == 0 && q + ahead >= needed) break;
        c[0][ahead - 1] = mma(convert_all<Sum<T>>(x), convert_all<Sum<T>>(right[ahead]), c[0][ahead]);
      }
    }
  }

  /// Substitutes with diagonal().
  __device__ void substitute(const Strided<T>& to, int rows, int cols, int flip) {
    const DiagonalBlock<T>& l = *held_shared(&diagonal());
    T* const given = held_shared(strip().given[warp_row() + lane_id() % 16]);
    T* const solved = held_shared(&strip().solved[0][warp_row() + lane_id() % 16]);
    const bool writes = held(lane_id()) < 16;
    const T* const own_factors = held_shared(&diagonal().squares[0][lane_g()][2 * lane_t()]);
    const auto solve = [&](int q) {
      __syncwarp();
      T values[8];
#pragma unroll
      for (int j = 0; j < 8; j += 2) {
        const Pair<T> pair = Strip<T>::pair(given[j]);
        values[j] = pair.x;
        values[j + 1] = pair.y;
      }
      l.solve(q, values);
#pragma unroll
      for (int j = 0; j < 8; ++j) {
        if (writes) solved[j * column_pitch] = values[j];
      }
      __syncwarp();
    };
    sweep(to, rows, cols, flip, false, sweep_squares<T>, solve, [&](int q, int ahead) {
      return *reinterpret_cast<const Pair<T>*>(own_factors + 64 * (l.index(q, q) + ahead));
    });
  }

 private:
  __device__ static T* stages() { return reinterpret_cast<T*>(&diagonal() + 1); }
};

}  // namespace tilery::codelets::cuda
