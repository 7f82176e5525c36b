// Times the trace's events on one GPU, with CUDA events.
#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "runtime/cuda_handles.hpp"
#include "runtime/insist.hpp"
#include "runtime/trace.hpp"

namespace tilery::runtime {

/// Call all with the device current.
class CudaClock {
 public:
  explicit CudaClock(int device) : device_(device) {}

  /// Marks the moment at which the stream reaches this point.
  Event mark(cudaStream_t stream) {
    Event event;
    if (const std::lock_guard lock(mutex_); !spare_.empty()) {
      event = std::move(spare_.back());
      spare_.pop_back();
    }
    if (!event) event = make_event(cudaEventDefault);
    check(cudaEventRecord(event.get(), stream), "timing for the trace");
    return event;
  }

  /// The event ends when the stream reaches this point. It starts at the mark, if there is one.
  void finish(TraceEvent event, Event start, cudaStream_t stream) {
    Event end = mark(stream);
    const std::lock_guard lock(mutex_);
    pending_.push_back({std::move(event), std::move(start), std::move(end)});
  }

  /// For a copy that has just been put on the stream. A failure leaves it out.
  void finish_copy(bool upload, Index bytes, cudaStream_t stream) noexcept try {
    finish(copy_event(device_, upload, bytes, trace_clock()), nullptr, stream);
  } catch (const std::exception&) {
  }

  /// Records those that have ended, if at least `fewest` have gathered. Others may add more meanwhile.
  void read(std::size_t fewest) {
    std::list<Pending> taken;
    if (const std::lock_guard lock(mutex_); pending_.size() >= fewest) taken.swap(pending_);
    if (taken.empty()) return;
    const std::lock_guard reading(origin_mutex_);
    if (!origin_ || trace_clock() - origin_time_ > 1e7) {  // CUDA's differences are in single precision
      origin_ = make_event(cudaEventDefault);
      check(cudaEventRecord(origin_.get(), idle_.get()), "timing for the trace");
      check(cudaEventSynchronize(origin_.get()), "timing for the trace");
      origin_time_ = trace_clock();
    }
    taken.remove_if([&](Pending& pending) {
      if (cudaEventQuery(pending.end.get()) != cudaSuccess) return false;
      if (pending.start) pending.event.start = time_of(std::move(pending.start));
      pending.event.end = time_of(std::move(pending.end));
      record(std::move(pending.event));
      return true;
    });
    const std::lock_guard lock(mutex_);
    pending_.splice(pending_.begin(), taken);
  }

 private:
  struct Pending {
    TraceEvent event;
    Event start, end;
  };

  double time_of(Event event) {
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, origin_.get(), event.get());
    const std::lock_guard lock(mutex_);
    insist([&] { spare_.push_back(std::move(event)); });
    return origin_time_ + 1000.0 * milliseconds;
  }

  int device_;
  std::mutex mutex_, origin_mutex_;
  Stream idle_ = make_stream();
  Event origin_;
  double origin_time_ = 0;
  std::list<Pending> pending_;
  std::vector<Event> spare_;
};

}  // namespace tilery::runtime
