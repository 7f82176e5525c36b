// Threads that move pageable memory to and from one GPU through a small pinned ring.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "runtime/cuda_handles.hpp"
#include "runtime/gpu.hpp"

namespace tilery::runtime {

class CopyThreads {
 public:
  /// Call with the device current.
  CopyThreads(int device, int threads);
  ~CopyThreads();

  /// Returns at once. `pending` rises, and is back at zero when the transfer is complete.
  void start(const Transfer& transfer, int* pending);

  [[nodiscard]] bool idle() const { return unfinished_ == 0; }

 private:
  // Larger chunks fall out of the caches between the two halves of a copy, which nearly halves the rate.
  static constexpr Index chunk_bytes = 1 << 20;
  // A thread packs or unpacks one slot while the link is busy with the other.
  static constexpr int slots_per_thread = 2;

  struct Chunk : Transfer {
    int* pending;
  };

  struct Slot {
    std::byte* memory;
    Event crossed;
    std::optional<Chunk> chunk;
  };

  void serve(int device, Slot* current, Slot* previous);
  std::optional<Chunk> take(bool block);
  void begin(Slot& slot) const;
  void finish(Slot& slot);

  PinnedMemory ring_;
  std::vector<Slot> slots_;
  Stream up_ = make_stream(), down_ = make_stream();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Chunk> queue_;
  std::atomic<Index> unfinished_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace tilery::runtime
