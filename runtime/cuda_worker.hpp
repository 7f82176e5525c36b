// What a body on one CUDA stream has besides its operands: scratch memory, counters and cuBLAS.
#pragma once

#include <vector>

#include "runtime/cuda_handles.hpp"
#include "runtime/workers.hpp"

namespace tilery::runtime {

class CudaWorker final : public GpuWorker {
 public:
  /// Call with the device current.
  CudaWorker(const Card& of, cudaEvent_t shared_turn);

  /// Takes back all scratch memory. The stream is always the same one.
  void reset(cudaStream_t on);

  Signals signals() override;
  cublasContext* cublas() override;

 private:
  void* scratch_bytes(Index bytes) override;

  Index arena_bytes_ = 4 << 20;
  DeviceMemory counters_, arena_;
  std::vector<DeviceMemory> outgrown_;
  std::uint32_t launches_ = 0;
  std::shared_ptr<cublasContext> cublas_;
};

}  // namespace tilery::runtime
