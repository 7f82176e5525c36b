// The GPU body of the row swaps. LAPACK's swaps are a sequence, so a first kernel turns each batch of them into moves
// that can be made at once: a thread follows one touched row back through the batch. In the second, a thread block
// owns a few columns; for each batch it loads all moved elements, passes a barrier, and stores them.
#include "codelets/cuda/operand.cuh"

namespace tilery::codelets {
namespace cuda {
namespace {

constexpr int batch = 512;
constexpr int moves_a_batch = 2 * batch;
constexpr int tracing_threads = 128;
constexpr int moving_threads = 256;
constexpr int moves_a_thread = moves_a_batch / moving_threads;
constexpr int columns_a_block = 4;

struct alignas(8) Move {
  int to, from;  // equal if there is nothing to do
};

__global__ void trace_swaps(const Status* guard, const __grid_constant__ Pieces<Index> pivots, Index first, Move* moves) {
  __shared__ __align__(16) int partners[batch];
  if (skipped(guard)) return;
  const int top = blockIdx.x * batch;
  const int count = min(batch, pivots.rows.extent - top);
  for (int i = threadIdx.x; i < batch; i += tracing_threads) {
    partners[i] = i < count ? static_cast<int>(pivots(top + i, 0) - 1 - first) : top + i;
  }
  __syncthreads();
  const int index = blockIdx.y * tracing_threads + threadIdx.x;
  const int to = index < batch ? top + index : partners[index - batch];
  int from = to;
  // A partner within the batch's own rows already has its move.
  if (index < batch || to < top || to >= top + batch) {
    for (int end = divide_up(count, 16) * 16; end > 0; end -= 16) {
#pragma unroll
      for (int i = end - 1; i >= end - 16; --i) from = from == top + i ? partners[i] : from == partners[i] ? top + i : from;
    }
  }
  moves[blockIdx.x * moves_a_batch + index] = {to, from};
}

template <class T>
__global__ void __launch_bounds__(moving_threads) move_rows(const Status* guard, const __grid_constant__ Pieces<T> a, const Move* moves, int batches, bool forward) {
  if (skipped(guard)) return;
  const Span cols = a.cols.template span<columns_a_block>(blockIdx.x);
  for (int step = 0; step < batches; ++step) {
    const Move* mine = moves + (forward ? step : batches - 1 - step) * moves_a_batch + threadIdx.x;
    T values[moves_a_thread][columns_a_block];
    T* targets[moves_a_thread];
#pragma unroll
    for (int i = 0; i < moves_a_thread; ++i) {
      const Move move = mine[i * moving_threads];
      targets[i] = nullptr;
      if (move.to == move.from) continue;
      const T* source = a.address(a.rows.at(forward ? move.from : move.to), cols);
      targets[i] = a.address(a.rows.at(forward ? move.to : move.from), cols);
#pragma unroll
      for (int j = 0; j < columns_a_block; ++j) {
        if (j < cols.size) values[i][j] = source[j * a.across()];
      }
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < moves_a_thread; ++i) {
#pragma unroll
      for (int j = 0; j < columns_a_block; ++j) {
        if (targets[i] != nullptr && j < cols.size) targets[i][j * a.across()] = values[i][j];
      }
    }
    __syncthreads();
  }
}

}  // namespace
}  // namespace cuda

template <class T>
void bodies::swap_rows(GpuWorker& on, Direction direction, Block<Index> pivots, Block<T> a, Index first) {
  using namespace cuda;
  const ScratchScope scope(on);
  const int batches = divide_up(static_cast<int>(pivots.rows), batch);
  Move* moves = on.scratch<Move>(Index{batches} * moves_a_batch);
  launch(on, trace_swaps, {dim3(batches, moves_a_batch / tracing_threads), tracing_threads}, on.statuses.guard, make_pieces(on, pivots), first, moves);
  const Pieces<T> rows = make_pieces(on, a);
  launch(on, move_rows<T>, {dim3(rows.cols.template spans<columns_a_block>()), moving_threads}, on.statuses.guard, rows, moves, batches, direction == Direction::forward);
}

template void bodies::swap_rows(GpuWorker&, Direction, Block<Index>, Block<double>, Index);

}  // namespace tilery::codelets
