// The memory for tiles on one GPU.
#pragma once

#include <atomic>
#include <chrono>

#include "runtime/cuda_handles.hpp"
#include "runtime/gpu.hpp"

namespace tilery::runtime {

class CudaTilePool final : public TilePool {
 public:
  /// Call with the device current.
  explicit CudaTilePool(int device);

  void measure_capacity(Index cap) override;
  [[nodiscard]] Index cap() const override { return cap_; }
  [[nodiscard]] Index capacity() const override { return capacity_ - lent_; }

  std::byte* allocate(Index bytes) override;
  void release(std::byte* memory, Index bytes) noexcept override;
  std::shared_ptr<void> lend(Index bytes) override;

 private:
  using Clock = std::chrono::steady_clock;

  std::byte* take(Index bytes, cudaError_t& status);
  std::byte* refuse(cudaError_t status);

  int device_;
  Pool pool_;
  Stream stream_ = make_stream();
  Index cap_ = 0;
  std::atomic<Index> capacity_ = 0, used_ = 0, lent_ = 0;
  std::atomic<Clock::time_point> refusing_since_ = Clock::time_point::max();
};

}  // namespace tilery::runtime
