// The weights with which reflectors are taken from columns. A warp has a column, and each lane every 32nd of its
// weights. They pass between lanes by shuffles, so nothing else synchronises.
#include "codelets/cuda/operand.cuh"

namespace tilery::codelets {
namespace cuda {
namespace {

constexpr int warps = 4;

template <class T>
struct Weights {
  int count;
  Strided<T> values;
  const Status* guard;
  Pieces<T> c;
};

// Forward substitution, 32 rows at a time.
template <class T>
__device__ void substitute(const Strided<T>& tau, const Strided<T>& overlaps, T* weights, int count) {
  const int lane = threadIdx.x % 32;
  for (int top = 0; top < count; top += 32) {
    const int row = top + lane;
    const bool valid = row < count;
    const T factor = conjugate(load_if(valid, &tau(row, 0)));
    T rest = load_if(valid, weights + row);
    for (int first = 0; first <= top; first += 32) {
      const T earlier = load_if(first < top, weights + first + lane);
      T with[32];
#pragma unroll
      for (int k = 0; k < 32; ++k) with[k] = load_if(valid & (first + k < row), &overlaps(row, first + k));
#pragma unroll
      for (int k = 0; k < 32; ++k) {
        const T weight = shuffle(first < top ? earlier : factor * rest, k);
        if (first + k < row) rest = multiply_add(-with[k], weight, rest);
      }
    }
    store_if(valid, weights + row, factor * rest);
  }
}

// Without tau, the weights are solved already.
template <class T>
__global__ void __launch_bounds__(32 * warps)
    settle_weights(const __grid_constant__ Weights<T> all, const Strided<T> tau, const Strided<T> overlaps) {
  const int col = blockIdx.x * warps + threadIdx.x / 32;
  if (!enter(all.guard) || col >= all.c.cols.extent) return;
  T* const weights = &all.values(0, col);
  if (tau.data != nullptr) substitute(tau, overlaps, weights, all.count);
  __syncwarp();
  if (threadIdx.x % 32 != 0) return;
  confine_weights(
      Line<T>{weights, 1}, all.count, [&](Index row) -> T& { return all.c(row, col); }, all.c.rows.extent);
}

template <class T>
void settle(GpuWorker& on, Strided<T> tau, Strided<T> overlaps, const Block<T>& weights, const Block<T>& c) {
  const ScratchScope scope(on);
  const Weights<T> all{static_cast<int>(weights.rows), make_strided(weights), on.statuses.guard, make_pieces(on, c)};
  launch(on, settle_weights<T>, {dim3(divide_up<Index>(c.cols, warps)), 32 * warps}, all, tau, overlaps);
}

}  // namespace
}  // namespace cuda

template <class T>
void bodies::confine(GpuWorker& on, Block<T> weights, Block<T> c) {
  cuda::settle<T>(on, {}, {}, weights, c);
}

template <class T>
void bodies::solve_and_confine(GpuWorker& on, Block<T> tau, Block<T> overlaps, Block<T> weights, Block<T> c) {
  cuda::settle(on, cuda::make_strided(tau), cuda::make_strided(overlaps), weights, c);
}

#define INSTANTIATE(T)                                           \
  template void bodies::confine(GpuWorker&, Block<T>, Block<T>); \
  template void bodies::solve_and_confine(GpuWorker&, Block<T>, Block<T>, Block<T>, Block<T>);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets
