// Threads that move pageable memory to and from one GPU through a small pinned ring.
#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <thread>

#include "runtime/cuda_handles.hpp"
#include "runtime/gpu.hpp"
#include "runtime/sleepers.hpp"

namespace tilery::runtime {

class CopyThreads {
 public:
  /// Up to this size, copying takes less time than waking a thread.
  static constexpr Index small_bytes = 32 << 10;

  /// Call with the device current. It is number `rank` of the `gpus` that share the cores.
  CopyThreads(int device, int rank, int gpus);
  ~CopyThreads() { stop(); }

  /// Returns at once. `pending` rises, and is back at zero when the transfer is complete.
  void start(const Transfer& transfer, int* pending);

  [[nodiscard]] bool idle() const { return unfinished_ == 0; }

 private:
  // With smaller chunks the threads queue for CUDA's lock. Much larger ones fall out of the caches.
  static constexpr Index chunk_bytes = 2 << 20;
  // A thread packs or unpacks one slot while the link is busy with the other.
  static constexpr int slots_per_thread = 2;

  struct Chunk : Transfer {
    int* pending;
  };

  struct Slot {
    std::byte* memory;
    Event crossed;
    std::optional<Chunk> chunk;
    double queued_at = 0;  // for the trace
  };

  void stop();
  void serve(int thread);
  std::optional<Chunk> take(int thread, bool block);
  void begin(Slot& slot) const;
  void finish(Slot& slot);

  int device_;
  PinnedMemory ring_;
  std::vector<Slot> slots_;
  Stream up_ = make_stream(), down_ = make_stream();
  std::mutex mutex_;
  Sleepers sleepers_;
  std::deque<Chunk> queue_;
  std::atomic<Index> unfinished_ = 0;
  bool stopping_ = false;
  bool crowded_ = false;  // then the first thread works alone: another could lose its core while it holds CUDA's lock
  std::vector<std::thread> threads_;
};

}  // namespace tilery::runtime
