// Launching kernels on a worker's stream, and the statuses that they test.
#pragma once

#include "codelets/bodies.hpp"
#include "runtime/cuda_handles.hpp"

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
inline void raise_limits(GpuWorker& on, const void* kernel, const Grid& grid) {
  if (grid.shared_bytes == 0 || on.prepared.contains(kernel)) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, grid.shared_bytes),
        "reserving shared memory");
  if (grid.cluster) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1), "allowing a large cluster");
  }
  on.prepared.insert(kernel);
}

/// Whether to use Hopper's features: the card has them, the build has code for them, and the user allows them.
bool use_hopper(const GpuWorker& on);

class LaunchConfig : public cudaLaunchConfig_t {
 public:
  LaunchConfig(GpuWorker& on, const void* kernel, const Grid& grid)
      : cudaLaunchConfig_t{grid.blocks, dim3(grid.threads), static_cast<std::size_t>(grid.shared_bytes),
                           on.stream,   attributes_,        0} {
    raise_limits(on, kernel, grid);
    if (grid.cluster) add(cudaLaunchAttributeClusterDimension).clusterDim = {grid.blocks.x, 1, 1};
    if (grid.cooperative) {
      add(cudaLaunchAttributeCooperative).cooperative = 1;
    } else if (use_hopper(on) && !on.gives_way) {
      add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
    }
  }
  LaunchConfig(const LaunchConfig&) = delete;

 private:
  cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) {
    attributes_[numAttrs].id = id;
    return attributes_[numAttrs++].val;
  }

  cudaLaunchAttribute attributes_[2] = {};
};

/// A kernel must always be launched with the same amount of shared memory.
template <class... Parameters, class... Arguments>
void launch(GpuWorker& on, void (*kernel)(Parameters...), const Grid& grid, const Arguments&... arguments) {
  const LaunchConfig config(on, reinterpret_cast<const void*>(kernel), grid);
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

/// Lets the stream's next kernel take its SMs now, so that it need not wait for other streams' blocks to end.
__device__ inline void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// Every kernel starts with this: it may have been admitted while the one before it is still running.
/// Says whether the kernel is to run.
__device__ inline bool enter(const Status* guard, bool admit_next = true) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  if (admit_next) admit_next_kernel();
  return guard == nullptr || guard->info == 0;
}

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

/// Keeps a value in a register, where the assembler would work it out again in each turn of a loop. For a whole warp.
template <class I>
__device__ I held(I value) {
  return __shfl_sync(all_lanes, value, threadIdx.x % 32);
}

/// The same for an address in shared memory.
template <class T>
__device__ T* held_shared(T* address) {
  return static_cast<T*>(__cvta_shared_to_generic(held(static_cast<unsigned>(__cvta_generic_to_shared(address)))));
}

/// Loads from global memory or else gives zero, without the branch that would hold up later loads.
__device__ inline double load_if(bool valid, const double* from) {
  double value = 0;
  asm volatile("{ .reg .pred valid; setp.ne.b32 valid, %1, 0; @valid ld.global.f64 %0, [%2]; }"
               : "+d"(value)
               : "r"(int{valid}), "l"(from)
               : "memory");
  return value;
}

__device__ inline void store_if(bool valid, double* to, double value) {
  asm volatile("{ .reg .pred valid; setp.ne.b32 valid, %0, 0; @valid st.global.f64 [%1], %2; }" ::"r"(int{valid}),
               "l"(to), "d"(value)
               : "memory");
}

template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(128) unsigned char bytes[];
  return reinterpret_cast<T*>(bytes);
}

}  // namespace tilery::codelets::cuda
