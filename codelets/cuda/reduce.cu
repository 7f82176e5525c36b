// The GPU body of the reductions. A thread block takes one column or, if rows lie together, a few. Its threads
// share out the rows, and combine their results in a fixed order.
#include "codelets/cuda/operand.cuh"

namespace tilery::codelets {
namespace cuda {
namespace {

constexpr int threads = 256;
constexpr int few = 8;
constexpr int at_once = 8;  // loads

template <class T>
struct Columns {
  Cut rows, cols;
  Reduction how;
  const Status* guard;
  Operand<T> a, b;
  Pieces<Wide<T>> results;
};

template <class T, int WIDTH>
__global__ void __launch_bounds__(threads) reduce_columns(const __grid_constant__ Columns<T> all) {
  constexpr int step = threads / WIDTH;
  __shared__ Wide<T> sums[threads];
  if (!enter(all.guard)) return;
  const Reduction& how = all.how;
  const Span cols = all.cols.template span<WIDTH>(blockIdx.x);
  const int j = threadIdx.x % WIDTH, col = cols.start + j;
  const Index top = how.band.top(col), bottom = j < cols.size ? how.band.bottom(col, all.rows.extent) : 0;
  Wide<T> sum{};
  for (int index = 0; index < all.rows.template spans<at_once * step>(); ++index) {
    const Span rows = all.rows.template span<at_once * step>(index);
    if (rows.start + rows.size <= top || rows.start >= bottom) continue;
    const T* x = all.a.address(rows, cols) + j * all.a.across();
    const T* y = all.b.address(rows, cols) + j * all.b.across();
    T a[at_once], b[at_once];
#pragma unroll
    for (int e = 0; e < at_once; ++e) {
      const int i = threadIdx.x / WIDTH + e * step;
      const bool valid = (i < rows.size) & (rows.start + i >= top) & (rows.start + i < bottom);
      a[e] = load_if(valid, x + i * all.a.down());
      b[e] = load_if(valid & (how.kind == Reduction::products), y + i * all.b.down());
    }
#pragma unroll
    for (int e = 0; e < at_once; ++e) sum = how.combine(sum, how.term(a[e], b[e]));
  }
  for (int half = threads / 2; half >= WIDTH; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < half) sum = how.combine(sum, sums[threadIdx.x + half]);
  }
  if (threadIdx.x < cols.size) all.results(col, 0) = how.combine(all.results(col, 0), sum);
}

}  // namespace
}  // namespace cuda

template <class T>
void bodies::reduce(GpuWorker& on, Reduction how, Block<T> a, Block<T> b, Block<Wide<T>> results) {
  using namespace cuda;
  const ScratchScope scope(on);
  const Cut rows = finer(row_cut(a), row_cut(b)), cols = finer(column_cut(a), column_cut(b));
  const Columns<T> all{rows,
                       cols,
                       how,
                       on.statuses.guard,
                       make_operand(on, a, rows, cols),
                       make_operand(on, b, rows, cols),
                       make_pieces(on, results)};
  launch(on, a.transposed ? reduce_columns<T, few> : reduce_columns<T, 1>,
         {dim3(a.transposed ? cols.spans<few>() : cols.extent), threads}, all);
}

#define INSTANTIATE(T) template void bodies::reduce(GpuWorker&, Reduction, Block<T>, Block<T>, Block<Wide<T>>);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets
