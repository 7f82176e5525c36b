// Owners of CUDA's resources, and the one way that its statuses are checked.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <string>

#include "tilery/types.hpp"

namespace tilery::runtime {

inline void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // clears it, or StarPU would meet it next
  throw MachineError(std::string(what) + ": " + cudaGetErrorString(status));
}

template <auto destroy>
struct Destroy {
  template <class T>
  void operator()(T* resource) const {
    destroy(resource);
  }
};

using Stream = std::unique_ptr<CUstream_st, Destroy<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Destroy<cudaEventDestroy>>;
using Pool = std::unique_ptr<CUmemPoolHandle_st, Destroy<cudaMemPoolDestroy>>;
using PinnedMemory = std::unique_ptr<std::byte, Destroy<cudaFreeHost>>;
using DeviceMemory = std::unique_ptr<std::byte, Destroy<cudaFree>>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

inline Event make_event(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

inline DeviceMemory make_device_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating scratch memory");
  return DeviceMemory(static_cast<std::byte*>(memory));
}

inline PinnedMemory make_pinned_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocating pinned memory");
  return PinnedMemory(static_cast<std::byte*>(memory));
}

/// `cols` runs of `width` bytes, in either direction.
inline cudaError_t copy_columns_async(void* to, Index to_pitch, const void* from, Index from_pitch, Index width,
                                      Index cols, cudaStream_t stream) {
  const bool whole = cols == 1 || (to_pitch == width && from_pitch == width);
  return whole ? cudaMemcpyAsync(to, from, width * cols, cudaMemcpyDefault, stream)
               : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, cols, cudaMemcpyDefault, stream);
}

}  // namespace tilery::runtime
