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

/// Complex blocks have half the side of real ones, and so the same flops.
template <class T>
constexpr int parts = is_complex<T> ? 2 : 1;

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
template <class T>
__device__ T load_if(bool valid, const T* from) {
#define LOAD_IF(type, constraint)                                                                    \
  asm volatile("{ .reg .pred valid; setp.ne.b32 valid, %1, 0; @valid ld.global." type " %0, [%2]; }" \
               : constraint(value)                                                                   \
               : "r"(int{valid}), "l"(from)                                                          \
               : "memory")
  T value{};
  if constexpr (is_complex<T>) value = {load_if(valid, &from->re), load_if(valid, &from->im)};
  if constexpr (std::is_same_v<T, double>) LOAD_IF("f64", "+d");
  if constexpr (std::is_same_v<T, float>) LOAD_IF("f32", "+f");
  return value;
#undef LOAD_IF
}

template <class T>
__device__ void store_if(bool valid, T* to, T value) {
#define STORE_IF(type, constraint)                                                    \
  asm volatile("{ .reg .pred valid; setp.ne.b32 valid, %0, 0; @valid st.global." type \
               " [%1], %2; }" ::"r"(int{valid}),                                      \
               "l"(to), constraint(value)                                             \
               : "memory")
  if constexpr (is_complex<T>) {
    store_if(valid, &to->re, value.re);
    store_if(valid, &to->im, value.im);
  }
  if constexpr (std::is_same_v<T, double>) STORE_IF("f64", "d");
  if constexpr (std::is_same_v<T, float>) STORE_IF("f32", "f");
#undef STORE_IF
}

/// The value of another lane.
template <class T>
__device__ T shuffle(T value, int lane) {
  if constexpr (is_complex<T>) {
    return {shuffle(value.re, lane), shuffle(value.im, lane)};
  } else {
    return __shfl_sync(all_lanes, value, lane);
  }
}

template <class T>
__device__ T shuffle_xor(T value, int mask) {
  if constexpr (is_complex<T>) {
    return {shuffle_xor(value.re, mask), shuffle_xor(value.im, mask)};
  } else {
    return __shfl_xor_sync(all_lanes, value, mask);
  }
}

template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(128) unsigned char bytes[];
  return reinterpret_cast<T*>(bytes);
}

}  // namespace tilery::codelets::cuda
