// A leaf of the LU panel at any height: a few columns that stay in memory, with one pass over them for each column.
#include "codelets/cuda/leaf.cuh"

namespace tilery::codelets::cuda {
namespace {

template <class T>
constexpr int blocks_an_sm = is_complex<T> ? 2 : 3;

template <class T>
__global__ void __launch_bounds__(team_threads, blocks_an_sm<T>) factor_streamed(const __grid_constant__ Leaf<T> leaf) {
  using Vote = Election<T, streamed_width, false>;
  using Row = typename Vote::Row;
  __shared__ typename Vote::Side sides[2];
  __shared__ int pivot_positions[streamed_width];
  __shared__ Row pivot;
  if (!leaf.begin()) return;
  const Vote election(sides, leaf.board);
  const int cols = leaf.a.cols.extent;
  const Index across = leaf.a.across();
  Divisor<T> divisor{};
  for (int column = 0; column <= cols; ++column) {  // a pass eliminates the column before it
    Row best{{}, retired};
    for (int row = blockIdx.x * team_threads + threadIdx.x; row < leaf.a.rows.extent; row += gridDim.x * team_threads) {
      T* at = &leaf.a(row, 0) + column * across;
      Row mine{{}, row, row};
      const T eliminated = load_if(column > 0, at - across);
#pragma unroll
      for (int c = 0; c < streamed_width; ++c) mine.values[c] = load_if(column + c < cols, at + c * across);
      for (int j = 0; j < column; ++j) mine.position = position_after(mine.position, pivot_positions[j], j);
      if (mine.position == retired) continue;
      if (column > 0) {
        const T multiplier = at[-across] = divisor.divide(eliminated);
#pragma unroll
        for (int c = 0; c + 1 < streamed_width; ++c) {
          mine.values[c] = multiply_add(-multiplier, pivot.values[c + 1], mine.values[c]);
          store_if(column + c < cols, at + c * across, mine.values[c]);
        }
      }
      if (best.rank(column).improve(mine.rank(column))) best = mine;
    }
    if (column == cols) return;
    best.key = key_of(best.values[0], best.position);
    if (lane_id() == best.rank(column).best_lane()) election.warp_offer(column) = best;
    election.send(column);
    const auto chosen = election.receive(column);
    if (threadIdx.x == 0) {
      pivot = chosen.row;
      pivot_positions[column] = pivot.position;
    }
    __syncthreads();
    divisor = chosen.divisor;
    if (blockIdx.x == 0 && threadIdx.x == 0) {
      leaf.record_pivot(column, pivot.position);
      if (pivot.values[0] == T{0}) leaf.record_zero(column);
    }
  }
}

}  // namespace

template <class T>
void launch_streamed(GpuWorker& on, Leaf<T> leaf) {
  const int blocks = blocks_an_sm<T> * on.card.sms;
  leaf.board = on.scratch<Offer<T, streamed_width>>(2 * blocks);
  launch(on, factor_streamed<T>, {.blocks = dim3(blocks), .threads = team_threads, .cooperative = true}, leaf);
}

#define INSTANTIATE(T) template decltype(launch_streamed<T>) launch_streamed<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets::cuda
