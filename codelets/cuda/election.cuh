// Finding a pivot among the rows of a team of thread blocks, and giving its row to all of them.
//
// Each warp's best row goes to shared memory. After a block barrier, the block's best goes to every block of the team.
// In a cluster that is a store into their shared memory, which they await on a barrier of their own. In a grid it goes
// through global memory and a barrier of the whole grid. Buffers alternate between columns.
//
// Every instruction here is on LU's critical path. So rows compete by a 32-bit key, and only on a tie by their Rank.
#pragma once

#include <climits>

#include "codelets/cuda/divisor.cuh"
#include "codelets/cuda/hopper.cuh"
#include "codelets/cuda/mma.cuh"
#include "codelets/cuda/team.cuh"

namespace tilery::codelets::cuda {

constexpr int team_threads = 256;
constexpr int team_warps = team_threads / 32;

/// The position of a row that is already a pivot, or does not exist.
constexpr int retired = INT_MAX;

__device__ inline unsigned warp_max(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(all_lanes, value);
#else
  for (int distance = 16; distance > 0; distance /= 2) value = max(value, __shfl_xor_sync(all_lanes, value, distance));
  return value;
#endif
}

/// A candidate's magnitude, but for its sign.
template <class T>
__device__ double size_of(T value) {
  return is_complex<T> ? abs1(value) : real(value);
}

/// The leading bits of that.
template <class T>
__device__ unsigned key_of(T value, int position) {
  return position == retired ? 0 : __double2hiint(size_of(value)) & INT_MAX;
}

/// Whether the largest key decides, given the lanes that hold it. Infinities and NaNs need their Rank.
__device__ inline bool decisive(unsigned largest, unsigned lanes) {
  return ((lanes & (lanes - 1)) == 0) & (largest < 0x7ff00000);
}

__device__ inline int last_lane(unsigned lanes) { return 31 - __clz(static_cast<int>(lanes)); }

/// Ranks candidates as LAPACK does: the larger first, then the higher. A NaN wins on the diagonal, and only there.
struct Rank {
  std::uint64_t magnitude = 0;
  int position = retired;

  template <class T>
  __device__ static Rank of(T value, int position, int diagonal) {
    const std::uint64_t bits = __double_as_longlong(size_of(value)) & LLONG_MAX;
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

  /// The first lane of the warp with the best rank.
  __device__ int best_lane() const {
    bool best = true;
    for (const unsigned word : {unsigned(magnitude >> 32), unsigned(magnitude), unsigned(retired - position)}) {
      best &= word == warp_max(best ? word : 0);
    }
    return __ffs(static_cast<int>(__ballot_sync(all_lanes, best))) - 1;
  }
};

/// A candidate row, from the current column on.
template <class T, int WIDTH>
struct alignas(16) Offer {
  static constexpr int words = (WIDTH * sizeof(T) + 16) / 16;

  T values[WIDTH];
  int position;  // where LAPACK's swaps would have put the row by now
  int row;       // where it is
  unsigned key;

  __device__ Rank rank(int diagonal) const { return Rank::of(values[0], position, diagonal); }
  __device__ uint4& word(int index) { return reinterpret_cast<uint4*>(this)[index]; }
};

/// One thread's part in the elections. All threads of the team make the same calls.
template <class T, int WIDTH, bool CLUSTER>
class Election {
 public:
  using Row = Offer<T, WIDTH>;

  /// In shared memory.
  struct Side {
    Row of_warps[team_warps];
    Row of_blocks[CLUSTER ? largest_cluster : 1];
    Barrier arrived;
  };

  /// The row stays valid until the next send().
  struct Pivot {
    const Row& row;
    Divisor<T> divisor;
  };

  /// A grid needs a `board` of two offers for each block.
  __device__ Election(Side (&sides)[2], void* board)
      : sides_(held_shared(sides)),
        board_(static_cast<Row*>(board)),
        lane_(held(lane_id())),
        warp_(held<int>(threadIdx.x / 32)),
        block_(held<int>(blockIdx.x)),
        blocks_(held<int>(gridDim.x)) {
    if (lane_ < 2) sides[lane_].of_warps[warp_] = {{}, retired};
    if (CLUSTER && threadIdx.x == 0) {
      for (Side& side : sides) side.arrived.init(1);
    }
    sync();
  }

  __device__ static void sync() { sync_team<CLUSTER>(); }

  /// Where the best lane of a warp puts its row. A warp without rows need not.
  __device__ Row& warp_offer(int column) const { return sides_[column & 1].of_warps[warp_]; }

  __device__ void send(int column) const {
    Side& side = sides_[column & 1];
    __syncthreads();
    const int best = choose(side.of_warps[lane_ & (team_warps - 1)], lane_ < team_warps, column);
    const uint4 word = side.of_warps[best].word(min(lane_, Row::words - 1));
    if constexpr (CLUSTER) {
#pragma unroll
      for (int first = 0; first < largest_cluster; first += team_warps) {
        send_if((lane_ < Row::words) & (first + warp_ < blocks_), first + warp_, &side.of_blocks[block_].word(lane_),
                word, side.arrived);
      }
      if ((warp_ | lane_) == 0) side.arrived.arrive_expecting(blocks_ * sizeof(Row));
    } else if (threadIdx.x < Row::words) {
      board_[(column & 1) * blocks_ + block_].word(lane_) = word;
    }
  }

  __device__ Pivot receive(int column) const {
    Side& side = sides_[column & 1];
    if constexpr (CLUSTER) {
      side.arrived.wait(column >> 1 & 1);
      // Each lane inverts its candidate while the warp chooses.
      const Row& candidate = side.of_blocks[min(lane_, blocks_ - 1)];
      const Divisor<T> divisor = divisor_of(candidate.values[0]);
      const int best = choose(candidate, lane_ < blocks_, column);
      return {side.of_blocks[best], {shuffle(divisor.reciprocal, best), shuffle(divisor.scale, best)}};
    } else {
      sync();
      if (warp_ == 0) fetch_best(board_ + (column & 1) * blocks_, column, side.of_blocks[0]);
      __syncthreads();
      return {side.of_blocks[0], divisor_of(side.of_blocks[0].values[0])};
    }
  }

 private:
  // LAPACK leaves the column below a zero pivot as it is.
  __device__ static Divisor<T> divisor_of(T pivot) { return Divisor<T>::of(pivot == T{0} ? T{1} : pivot); }

  // The lane with the best offer. Lanes that do not vote repeat the offer of an earlier lane.
  __device__ static int choose(const Row& offer, bool votes, int column) {
    const unsigned key = offer.key;
    const unsigned largest = warp_max(key);
    const unsigned lanes = __ballot_sync(all_lanes, votes & (key == largest));
    if (decisive(largest, lanes)) [[likely]]
      return last_lane(lanes);
    return offer.rank(column).best_lane();
  }

  __device__ void fetch_best(Row* offers, int column, Row& to) const {
    Rank rank;
    int winner = 0;
#pragma unroll 4
    for (int block = lane_; block < blocks_; block += 32) {
      if (rank.improve(offers[block].rank(column))) winner = block;
    }
    winner = __shfl_sync(all_lanes, winner, rank.best_lane());
    if (lane_ < Row::words) to.word(lane_) = offers[winner].word(lane_);
  }

  Side* sides_;
  Row* board_;
  int lane_, warp_, block_, blocks_;
};

}  // namespace tilery::codelets::cuda
