// Launching kernels on a worker's stream, and the statuses that they test.
#pragma once

#include <unordered_set>

#include "codelets/bodies.hpp"
#include "runtime/cuda_handles.hpp"
#include "runtime/tune.hpp"

namespace tilery::codelets::cuda {

using runtime::Block;
using runtime::Cause;
using runtime::check;
using runtime::GpuWorker;
using runtime::ScratchScope;
using runtime::Status;
using runtime::Statuses;

constexpr unsigned all_lanes = ~0U;

template <class I>
__host__ __device__ constexpr I divide_up(I value, I step) {
  return (value + step - 1) / step;
}

struct Grid {
  dim3 blocks;
  int threads;
  int shared_bytes = 0;
  bool cluster = false;      // all blocks form one cluster
  bool cooperative = false;  // all blocks run at once
};

/// Lets a kernel have more shared memory, and larger clusters, than the defaults allow.
inline void raise_limits(const void* kernel, const Grid& grid) {
  thread_local std::unordered_set<const void*> raised, clustered;  // a GPU has one launching thread
  if (grid.shared_bytes > 0 && raised.insert(kernel).second) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, grid.shared_bytes), "reserving shared memory");
  }
  if (grid.cluster && clustered.insert(kernel).second) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1), "allowing a large cluster");
  }
}

class LaunchConfig : public cudaLaunchConfig_t {
 public:
  LaunchConfig(const GpuWorker& on, const void* kernel, const Grid& grid)
      : cudaLaunchConfig_t{grid.blocks, dim3(grid.threads), static_cast<std::size_t>(grid.shared_bytes), on.stream, &attribute_, 1} {
    raise_limits(kernel, grid);
    if (grid.cluster) {
      attribute_.id = cudaLaunchAttributeClusterDimension;
      attribute_.val.clusterDim = {grid.blocks.x, 1, 1};
    } else {
      attribute_.id = cudaLaunchAttributeCooperative;
      attribute_.val.cooperative = grid.cooperative ? 1 : 0;
    }
  }
  LaunchConfig(const LaunchConfig&) = delete;

 private:
  cudaLaunchAttribute attribute_{};
};

/// A kernel must always be launched with the same amount of shared memory.
template <class... Parameters, class... Arguments>
void launch(const GpuWorker& on, void (*kernel)(Parameters...), const Grid& grid, const Arguments&... arguments) {
  const LaunchConfig config(on, reinterpret_cast<const void*>(kernel), grid);
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

/// Whether to use Hopper's features: the card has them, the build has code for them, and the user allows them.
bool use_hopper(const GpuWorker& on);

__device__ inline bool skipped(const Status* guard) { return guard != nullptr && guard->info != 0; }

/// Starts the new status as the old one. For one thread.
__device__ inline void carry_forward(const Statuses& statuses) {
  *statuses.after = statuses.before != nullptr ? *statuses.before : Status{};
}

/// Hides a value from the optimizer, which would otherwise work out all that follows from it ahead of a loop, and
/// spill registers to keep the results.
template <class I>
__device__ I opaque(I value) {
  if constexpr (sizeof(I) == 4) {
    asm volatile("" : "+r"(value));
  } else {
    asm volatile("" : "+l"(value));
  }
  return value;
}

template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(128) unsigned char bytes[];
  return reinterpret_cast<T*>(bytes);
}

}  // namespace tilery::codelets::cuda
