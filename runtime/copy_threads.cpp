#include "runtime/copy_threads.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstring>

#include "runtime/cores.hpp"
#include "runtime/failure.hpp"
#include "runtime/trace.hpp"

namespace tilery::runtime {
namespace {

constexpr Index line_bytes = 64;

// The ring has the layout of the GPU's tile where it can, so that a chunk crosses the link in one piece.
Index ring_pitch(const Transfer& transfer) {
  const Index gpu_pitch = transfer.upload ? transfer.to_pitch : transfer.from_pitch;
  return gpu_pitch == transfer.width ? gpu_pitch : round_up(transfer.width, line_bytes);
}

void pack(std::byte* ring, const Transfer& chunk) {
  const TraceSpan span("pack", "pack");
  const Index pitch = ring_pitch(chunk);
  for (Index col = 0; col < chunk.cols; ++col) {
    std::memcpy(ring + col * pitch, chunk.from + col * chunk.from_pitch, chunk.width);
  }
}

// Whole cache lines are stored without being read first. memcpy does that only for far longer runs.
void unpack(const std::byte* ring, const Transfer& chunk) {
  const TraceSpan span("pack", "unpack");
  const Index pitch = ring_pitch(chunk);
  for (Index col = 0; col < chunk.cols; ++col) {
    std::byte* to = chunk.to + col * chunk.to_pitch;
    const std::byte* from = ring + col * pitch;
    Index done = 0;
#if defined(__SSE2__)
    done = std::min<Index>(chunk.width, static_cast<Index>(-reinterpret_cast<std::uintptr_t>(to) % line_bytes));
    std::memcpy(to, from, done);
    for (; done + line_bytes <= chunk.width; done += line_bytes) {
      const auto* source = reinterpret_cast<const __m128i*>(from + done);
      for (int i = 0; i < 4; ++i) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + done) + i, _mm_loadu_si128(source + i));
      }
    }
#endif
    std::memcpy(to + done, from + done, chunk.width - done);
  }
#if defined(__SSE2__)
  _mm_sfence();
#endif
}

void report(cudaError_t status) {
  if (status != cudaSuccess) fail_all_calls("copying a tile", cudaGetErrorString(status));
}

}  // namespace

CopyThreads::CopyThreads(int device, int rank, int gpus) : device_(device) {
  const int threads = copy_threads_a_gpu(gpus);
  const Index slots = Index{threads} * slots_per_thread;
  ring_ = make_pinned_memory(slots * chunk_bytes);
  for (Index slot = 0; slot < slots; ++slot) slots_.push_back({ring_.get() + slot * chunk_bytes, make_event()});
  try {
    for (int thread = 0; thread < threads; ++thread) {
      threads_.emplace_back([=, this] {
        bind_copy_thread(thread, rank, gpus);
        set_lane(Lane::copy_thread, thread * gpus + rank);
        serve(thread);
      });
    }
  } catch (...) {
    stop();
    throw;
  }
}

void CopyThreads::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    sleepers_.wake_all();
  }
  for (auto& thread : threads_) thread.join();
}

void CopyThreads::start(const Transfer& transfer, int* pending) {
  const Index step = chunk_bytes / ring_pitch(transfer);
  const Index chunks = divide_up(transfer.cols, step);
  const bool overtakes = transfer.width * transfer.cols <= small_bytes;  // a status or pivots, for which a task waits
  std::atomic_ref(*pending) += static_cast<int>(chunks);
  unfinished_ += chunks;
  Lock lock = lock_eagerly(mutex_);
  for (Index col = 0; col < transfer.cols; col += step) {
    Chunk chunk{transfer, pending};
    chunk.to += col * transfer.to_pitch;
    chunk.from += col * transfer.from_pitch;
    chunk.cols = std::min(step, transfer.cols - col);
    insist([&] { overtakes ? queue_.push_front(chunk) : queue_.push_back(chunk); });
  }
  crowded_ = transfer.crowded;
  if (crowded_ && !sleepers_.asleep(0)) return;
  sleepers_.wake(std::move(lock));  // waking threads is slow, so the one that launches kernels wakes only one
}

std::optional<CopyThreads::Chunk> CopyThreads::take(int thread, bool block) {
  Lock lock = lock_eagerly(mutex_);
  const auto has_work = [&] { return !queue_.empty() && (thread == 0 || !crowded_); };
  while (block && !stopping_ && !has_work()) sleepers_.sleep(lock, thread);
  if (!has_work()) return std::nullopt;
  const Chunk chunk = queue_.front();
  queue_.pop_front();
  sleepers_.wake(std::move(lock), crowded_ ? 0 : std::ssize(queue_));
  return chunk;
}

void CopyThreads::serve(int thread) {
  report(cudaSetDevice(device_));
  Slot* current = &slots_[static_cast<std::size_t>(thread) * slots_per_thread];
  for (Slot* previous = current + 1;; std::swap(current, previous)) {
    current->chunk = take(thread, !previous->chunk);
    if (!current->chunk && !previous->chunk) return;
    if (current->chunk) begin(*current);
    if (previous->chunk) finish(*previous);
  }
}

void CopyThreads::begin(Slot& slot) const {
  const Chunk& chunk = *slot.chunk;
  const Index pitch = ring_pitch(chunk);
  cudaStream_t stream = (chunk.upload ? up_ : down_).get();
  if (chunk.upload) {
    pack(slot.memory, chunk);
    report(copy_columns_async(chunk.to, chunk.to_pitch, slot.memory, pitch, chunk.width, chunk.cols, stream));
  } else {
    report(copy_columns_async(slot.memory, pitch, chunk.from, chunk.from_pitch, chunk.width, chunk.cols, stream));
  }
  slot.queued_at = tracing() ? trace_clock() : 0;
  report(cudaEventRecord(slot.crossed.get(), stream));
}

void CopyThreads::finish(Slot& slot) {
  const Chunk chunk = *std::exchange(slot.chunk, std::nullopt);
  const cudaError_t status = cudaEventSynchronize(slot.crossed.get());
  report(status);
  // A CUDA event for each chunk would slow the copies by a quarter.
  if (slot.queued_at != 0) record(copy_event(device_, chunk.upload, chunk.width * chunk.cols, slot.queued_at));
  if (!chunk.upload && status == cudaSuccess) unpack(slot.memory, chunk);
  --unfinished_;
  --std::atomic_ref(*chunk.pending);
}

}  // namespace tilery::runtime
