// The stream that a GPU lends to calling threads, one at a time.
#pragma once

#include <mutex>

#include "runtime/counters.hpp"
#include "runtime/cuda_worker.hpp"
#include "runtime/on_device.hpp"

namespace tilery::runtime {

class CudaLentStream final : public LentStream {
 public:
  /// What the GPU keeps between loans.
  struct Parts {
    CudaWorker worker;
    Stream stream = make_stream();
    PinnedMemory status = make_pinned_memory(sizeof(Status));
    std::mutex mutex{};
  };

  CudaLentStream(Parts& parts, int device, const Settings& settings)
      : lock_(parts.mutex), current_(device), worker_(parts.worker), status_(new (parts.status.get()) Status) {
    worker_.reset(parts.stream.get());
    worker_.settings = &settings;
  }

  ~CudaLentStream() override {
    if (busy_) cudaStreamSynchronize(worker_.stream);  // after an exception, the operands are the caller's again
  }

  GpuWorker& begin_body() override {
    busy_ = true;
    worker_.statuses = {.after = status_};
    return worker_;
  }

  std::byte* allocate(Index bytes) override { return worker_.scratch<std::byte>(bytes); }

  void copy(const Region& to, const Region& from) override {
    busy_ = true;
    counters().bytes_moved += bytes(from);
    check(copy_columns_async(to.data, to.ld * to.element, from.data, from.ld * from.element, from.rows * from.element,
                             from.cols, worker_.stream),
          "copying an operand");
  }

  Status wait() override {
    if (std::exchange(busy_, false)) check(cudaStreamSynchronize(worker_.stream), "running on the GPU");
    return *status_;
  }

 private:
  std::lock_guard<std::mutex> lock_;
  OnDevice current_;
  CudaWorker& worker_;
  Status* status_;
  bool busy_ = false;
};

}  // namespace tilery::runtime
