// Finding a pivot among the rows of a team of thread blocks, and giving its row to all of them.
//
// Each warp's best row goes to shared memory. After a block barrier, the block's best goes to every block of the team.
// In a cluster that is a store into their shared memory, which they await on a barrier of their own. In the plain form
// it goes through global memory and a barrier of the whole grid. Buffers alternate between columns.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <climits>

#include "codelets/cuda/hopper.cuh"
#include "codelets/cuda/mma.cuh"

namespace tilery::codelets::cuda {

namespace cg = cooperative_groups;

constexpr int team_threads = 256;
constexpr int team_warps = team_threads / 32;
constexpr int largest_cluster = 16;  // smaller ones are powers of two as well

/// The position of a row that is already a pivot, or does not exist.
constexpr int retired = INT_MAX;

/// Ranks candidates as LAPACK does: the larger first, then the higher. A NaN wins on the diagonal, and only there.
struct Rank {
  std::uint64_t magnitude = 0;
  int position = retired;

  __device__ static Rank of(double value, int position, int diagonal) {
    const std::uint64_t bits = __double_as_longlong(value) & LLONG_MAX;
    const bool counts = position != retired && (bits <= 0x7ff0000000000000 || position == diagonal);
    return {counts ? bits : 0, position};
  }

  /// Becomes the other rank if that is better, and says so.
  __device__ bool improve(const Rank& other) {
    const bool better = (other.magnitude > magnitude) | ((other.magnitude == magnitude) & (other.position < position));
    if (better) {
      magnitude = other.magnitude;
      position = other.position;
    }
    return better;
  }

  /// For a whole warp. Lanes that are not `voters` must repeat the ranks of those that are.
  __device__ int best_lane(unsigned voters = all_lanes) const {
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    const auto high = static_cast<unsigned>(magnitude >> 32), low = static_cast<unsigned>(magnitude);
    bool best = high == cg::reduce(warp, high, cg::greater<unsigned>());
    unsigned lanes = warp.ballot(best) & voters;
    if ((lanes & (lanes - 1)) != 0) {  // seldom do the high words tie
      best &= low == cg::reduce(warp, best ? low : 0, cg::greater<unsigned>());
      best &= position == cg::reduce(warp, best ? position : int{retired}, cg::less<int>());
      lanes = warp.ballot(best) & voters;
    }
    return __ffs(lanes) - 1;
  }
};

/// A candidate row, from the current column on.
template <class T, int WIDTH>
struct alignas(16) Offer {
  static constexpr int words = (WIDTH * sizeof(T) + 16) / 16;

  T values[WIDTH];
  int position;  // where LAPACK's swaps would have put the row by now
  int row;       // where it is

  __device__ Rank rank(int diagonal) const { return Rank::of(values[0], position, diagonal); }
  __device__ uint4& word(int index) { return reinterpret_cast<uint4*>(this)[index]; }
};

/// Lives in shared memory. `board` has two offers for each block, and is null in a cluster.
template <class T, int WIDTH>
class Election {
 public:
  using Row = Offer<T, WIDTH>;

  __device__ void open(const Row* board) {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x < 2) arrived_[threadIdx.x].init(1);
#endif
    if (threadIdx.x < 2 * team_warps) of_warps_[threadIdx.x / team_warps][threadIdx.x % team_warps] = {{}, retired};
    sync(board);
  }

  __device__ static void sync(const Row* board) {
#if __CUDA_ARCH__ >= 900
    if (board == nullptr) return cg::this_cluster().sync();
#endif
    cg::this_grid().sync();
  }

  /// Where the best lane of a warp puts its row. A warp without rows need not.
  __device__ Row& warp_offer(int column) { return of_warps_[column % 2][threadIdx.x / 32]; }

  /// For all threads of the team. The winner stays valid until the next election has ended.
  __device__ const Row& decide(int column, Row* board) {
    const int lane = lane_id();
    const int side = column % 2;
    __syncthreads();
    FINE(9);
    Row& best = of_warps_[side][of_warps_[side][lane % team_warps].rank(column).best_lane((1U << team_warps) - 1)];
    Row* received = of_blocks_[side];
#if __CUDA_ARCH__ >= 900
    if (board == nullptr) {
      if (threadIdx.x == 0) arrived_[side].arrive_expecting(gridDim.x * sizeof(Row));
      if (lane < Row::words) {
        const uint4 word = best.word(lane);
#pragma unroll
        for (int first = 0; first < largest_cluster; first += team_warps) {
          const int block = first + threadIdx.x / 32;
          if (block < gridDim.x) send(block, &received[blockIdx.x].word(lane), word, arrived_[side]);
        }
      }
      FINE(10);
      arrived_[side].wait(column / 2 % 2);
      FINE(11);
      return received[received[lane & (gridDim.x - 1)].rank(column).best_lane((1U << gridDim.x) - 1)];
    }
#endif
    board += side * gridDim.x;
    if (threadIdx.x < Row::words) board[blockIdx.x].word(threadIdx.x) = best.word(threadIdx.x);
    cg::this_grid().sync();
    if (threadIdx.x < 32) {
      Rank rank;
      int winner = 0;
#pragma unroll 4
      for (int block = lane; block < gridDim.x; block += 32) {
        if (rank.improve(board[block].rank(column))) winner = block;
      }
      winner = __shfl_sync(all_lanes, winner, rank.best_lane());
      if (lane < Row::words) received->word(lane) = board[winner].word(lane);
    }
    __syncthreads();
    return *received;
  }

 private:
  Row of_warps_[2][team_warps];
  Row of_blocks_[2][largest_cluster];
#if __CUDA_ARCH__ >= 900
  Barrier arrived_[2];
#endif
};

}  // namespace tilery::codelets::cuda
