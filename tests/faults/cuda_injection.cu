// The linker routes the library's calls to CUDA through these.
#include <cublas_v2.h>

#include <array>
#include <atomic>
#include <string_view>
#include <utility>

#include "tests/faults/injection.hpp"

using tilery::test::Fault, tilery::test::strikes;

namespace {

__global__ void trap() { __trap(); }

bool launch_fails(cudaStream_t stream) {
  if (strikes(Fault::trap)) trap<<<1, 1, 0, stream>>>();
  return strikes(Fault::launch);
}

constexpr int slots = 24;  // for functions, and for their parameters
std::array<void*, slots> cublas_functions;

// cuBLAS takes only integers and pointers from us, so one list of parameters passes any call on.
template <class... Words>
struct StandIn {
  template <int SLOT>
  static cublasStatus_t call(Words... words) {
    if (strikes(Fault::cublas)) return CUBLAS_STATUS_EXECUTION_FAILED;
    return reinterpret_cast<cublasStatus_t (*)(Words...)>(cublas_functions[SLOT])(words...);
  }
};

template <long... I>
void* stand_in(void* function, std::integer_sequence<long, I...>) {
  using For = StandIn<typename std::integral_constant<long, I>::value_type...>;
  static std::atomic<int> used;
  const int slot = used++;
  cublas_functions.at(slot) = function;
  return std::array{reinterpret_cast<void*>(&For::template call<I>)...}[slot];
}

}  // namespace

#define WRAP(name, fails, error, parameters, ...)  \
  extern "C" cudaError_t __real_##name parameters; \
  extern "C" cudaError_t __wrap_##name parameters { return fails ? error : __real_##name(__VA_ARGS__); }

WRAP(cudaMalloc, strikes(Fault::device_memory), cudaErrorMemoryAllocation, (void** to, size_t bytes), to, bytes)
WRAP(cudaMallocHost, strikes(Fault::pinned_memory), cudaErrorMemoryAllocation, (void** to, size_t bytes), to, bytes)
WRAP(cudaMallocFromPoolAsync, strikes(Fault::device_memory), cudaErrorMemoryAllocation,
     (void** to, size_t bytes, cudaMemPool_t pool, cudaStream_t on), to, bytes, pool, on)
WRAP(cudaLaunchKernelExC, launch_fails(config->stream), cudaErrorLaunchOutOfResources,
     (const cudaLaunchConfig_t* config, const void* kernel, void** arguments), config, kernel, arguments)
WRAP(cudaMemsetAsync, strikes(Fault::copy), cudaErrorInvalidValue, (void* to, int value, size_t bytes, cudaStream_t on),
     to, value, bytes, on)
WRAP(cudaMemcpyAsync, strikes(Fault::copy), cudaErrorInvalidValue,
     (void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t on), to, from, bytes, kind, on)
WRAP(cudaMemcpy2DAsync, strikes(Fault::copy), cudaErrorInvalidValue,
     (void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind,
      cudaStream_t on),
     to, to_pitch, from, from_pitch, width, height, kind, on)

extern "C" void* __real_dlsym(void* library, const char* name);

extern "C" void* __wrap_dlsym(void* library, const char* name) {
  void* found = __real_dlsym(library, name);
  const std::string_view text = name;
  if (!text.starts_with("cublas") || text.starts_with("cublasDestroy")) return found;
  return stand_in(found, std::make_integer_sequence<long, slots>());
}
