// What the two kernels for a leaf of the LU panel share.
//
// A thread owns its rows throughout, and no row moves: the thread tracks where LAPACK's swaps would have put it, and
// the swap kernel moves all rows afterwards.
#pragma once

#include "codelets/cuda/election.cuh"
#include "codelets/cuda/operand.cuh"

namespace tilery::codelets::cuda {

template <class T>
struct Leaf {
  Pieces<T> a;
  Strided<Index> pivots;
  Index first;
  Statuses statuses;
  void* board;  // of the election

  /// Says whether the leaf is to be factored. It takes long, so the next kernel is not admitted yet.
  __device__ bool begin() const {
    const bool runs = enter(statuses.guard, false);
    if (blockIdx.x == 0 && threadIdx.x == 0) carry_forward(statuses);
    return runs;
  }

  __device__ void record_pivot(int column, int position) const { pivots(column, 0) = first + position + 1; }

  /// For the team's first thread, and for the columns in order.
  __device__ void record_zero(int column) const {
    if (statuses.after->info == 0) *statuses.after = {first + column + 1, Cause::singular};
  }
};

__device__ inline int position_after(int position, int pivot_position, int column) {
  return position == pivot_position ? retired : position == column ? pivot_position : position;
}

constexpr int streamed_width = 8;

/// For more rows than the card's registers hold.
template <class T>
void launch_streamed(GpuWorker& on, Leaf<T> leaf);

}  // namespace tilery::codelets::cuda
