// The GPU bodies of the checks. One thread block finds the first index that fails.
#include "codelets/cuda/operand.cuh"

namespace tilery::codelets {
namespace cuda {
namespace {

constexpr int threads = 256;

// test(i) gives the status of index i alone.
template <class Test>
__global__ void find_failure(const Statuses statuses, int count, const __grid_constant__ Test test) {
  __shared__ int first;
  const bool runs = enter(statuses.guard);
  if (threadIdx.x == 0) first = count;
  __syncthreads();
  for (int i = threadIdx.x; i < count && runs; i += threads) {
    if (test(i).info != 0) atomicMin(&first, i);
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  carry_forward(statuses);
  if (first < count && statuses.after->info == 0) *statuses.after = test(first);
}

template <class T>
struct ZeroOnDiagonal {
  Strided<T> a;
  Index first;
  __device__ Status operator()(int i) const {
    return a(i, i) == T{0} ? Status{first + i + 1, Cause::singular} : Status{};
  }
};

struct PivotOutOfRange {
  Pieces<Index> pivots;
  Index rows;
  __device__ Status operator()(int i) const {
    const Index pivot = pivots(i, 0);
    return pivot < 1 || pivot > rows ? Status{i + 1, Cause::bad_pivot, pivot, rows} : Status{};
  }
};

template <class Test>
void launch_check(GpuWorker& on, Index count, const Test& test) {
  launch(on, find_failure<Test>, {1, threads}, on.statuses, static_cast<int>(count), test);
}

}  // namespace
}  // namespace cuda

template <class T>
void bodies::check_diagonal(GpuWorker& on, Block<T> a, Index first) {
  cuda::launch_check(on, a.rows, cuda::ZeroOnDiagonal<T>{cuda::make_strided(a), first});
}

void bodies::check_pivots(GpuWorker& on, Block<Index> pivots, Index rows) {
  cuda::launch_check(on, pivots.rows, cuda::PivotOutOfRange{cuda::make_pieces(on, pivots), rows});
}

#define INSTANTIATE(T) template void bodies::check_diagonal(GpuWorker&, Block<T>, Index);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets
