// Using a GPU from a thread that is not ours.
#pragma once

#include <exception>

#include "runtime/cuda_handles.hpp"
#include "runtime/failure.hpp"
#include "runtime/gpu.hpp"

namespace tilery::runtime {

/// Makes a device current, and afterwards the context that the thread had. If an error in between has poisoned the
/// device's context, all calls fail.
class OnDevice : KeptContext {
 public:
  explicit OnDevice(int device) { check(cudaSetDevice(device), "choosing the GPU"); }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

  ~OnDevice() {
    if (std::uncaught_exceptions() == exceptions_) return;
    if (const cudaError_t status = cudaStreamQuery(cudaStreamPerThread);
        status != cudaSuccess && status != cudaErrorNotReady) {
      fail_all_calls("the GPU failed", cudaGetErrorString(status));
    }
  }

 private:
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace tilery::runtime
