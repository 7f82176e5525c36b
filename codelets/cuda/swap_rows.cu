// The GPU body of the row swaps. LAPACK's swaps are a sequence, so a first kernel turns each batch of them into moves
// that can be made at once: a thread follows one touched row back through the batch. In the second, a thread block
// owns a few columns; for each batch it loads all moved elements, passes a barrier, and stores them.
//
// Each such move costs a whole sector of memory. So when many rows move, only a column of row numbers is swapped that
// way, and a third kernel then rewrites each column of the matrix in their order.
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
constexpr int gathering_threads = 1024;
constexpr Index rows_a_swap = 6;                // rewriting this many rows costs as much as one swap
constexpr Index fewest_gathered_columns = 256;  // to pay for two more launches
constexpr Index copies_bytes = 16 << 20;        // stay in the L2 cache

struct alignas(8) Move {
  int to, from;  // equal if there is nothing to do
};

__global__ void trace_swaps(const Status* guard, const __grid_constant__ Pieces<Index> pivots, Index first,
                            Move* moves) {
  __shared__ __align__(16) int partners[batch];
  if (!enter(guard)) return;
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
      for (int i = end - 1; i >= end - 16; --i) {
        from = from == top + i ? partners[i] : from == partners[i] ? top + i : from;
      }
    }
  }
  moves[blockIdx.x * moves_a_batch + index] = {to, from};
}

template <class T>
__global__ void __launch_bounds__(moving_threads)
    move_rows(const Status* guard, const __grid_constant__ Pieces<T> a, const Move* moves, int batches, bool forward) {
  if (!enter(guard)) return;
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

__global__ void number_rows(const Status* guard, int rows, int* sources) {
  const int row = blockIdx.x * moving_threads + threadIdx.x;
  if (enter(guard) && row < rows) sources[row] = row;
}

// A thread block takes one column at a time, and has scratch memory for a copy of it.
template <class T>
__global__ void __launch_bounds__(gathering_threads)
    gather_rows(const Status* guard, const __grid_constant__ Pieces<T> a, const int* sources, T* copies) {
  if (!enter(guard)) return;
  T* copy = copies + Index{blockIdx.x} * a.rows.extent;
  const auto pass = [&](auto load, auto store) {
    constexpr int at_once = 8 / parts<T>;
    for (int first = threadIdx.x; first < a.rows.extent; first += at_once * gathering_threads) {
      T values[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) values[i] = load(min(first + i * gathering_threads, a.rows.extent - 1));
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        if (first + i * gathering_threads < a.rows.extent) store(first + i * gathering_threads, values[i]);
      }
    }
    __syncthreads();
  };
  for (int col = blockIdx.x; col < a.cols.extent; col += gridDim.x) {
    pass([&](int row) { return a(row, col); }, [&](int row, T value) { copy[row] = value; });
    pass([&](int row) { return copy[sources[row]]; }, [&](int row, T value) { a(row, col) = value; });
  }
}

template <class T>
void launch_moves(GpuWorker& on, const Pieces<T>& a, const Move* moves, int batches, Direction direction) {
  launch(on, move_rows<T>, {dim3(a.cols.template spans<columns_a_block>()), moving_threads}, on.statuses.guard, a,
         moves, batches, direction == Direction::forward);
}

}  // namespace
}  // namespace cuda

template <class T>
void bodies::swap_rows(GpuWorker& on, Direction direction, Block<Index> pivots, Block<T> a, Index first) {
  using namespace cuda;
  const ScratchScope scope(on);
  const int batches = divide_up(static_cast<int>(pivots.rows), batch);
  Move* moves = on.scratch<Move>(Index{batches} * moves_a_batch);
  launch(on, trace_swaps, {dim3(batches, moves_a_batch / tracing_threads), tracing_threads}, on.statuses.guard,
         make_pieces(on, pivots), first, moves);
  const Index gatherers = std::min<Index>(on.card.sms, copies_bytes / (a.rows * Index{sizeof(T)}));
  const bool dense = !a.transposed && pivots.rows > batch && pivots.rows * rows_a_swap >= a.rows &&
                     a.cols >= fewest_gathered_columns && gatherers >= on.card.sms / 4;
  if (!dense) return launch_moves(on, make_pieces(on, a), moves, batches, direction);

  const int rows = static_cast<int>(a.rows);
  int* sources = on.scratch<int>(rows);
  launch(on, number_rows, {dim3(divide_up(rows, moving_threads)), moving_threads}, on.statuses.guard, rows, sources);
  launch_moves(on, make_pieces(on, Block<int>{{.rows = rows, .cols = 1, .ld = rows, .base = sources}}), moves, batches,
               direction);
  launch(on, gather_rows<T>, {dim3(gatherers), gathering_threads}, on.statuses.guard, make_pieces(on, a), sources,
         on.scratch<T>(gatherers * rows));
}

#define INSTANTIATE(T) template void bodies::swap_rows(GpuWorker&, Direction, Block<Index>, Block<T>, Index);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets
