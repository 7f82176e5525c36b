#include "runtime/copy_threads.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/call.hpp"
#include "runtime/trace.hpp"

namespace tilery::runtime {
namespace {

void copy_runs(std::byte* to, Index to_pitch, const std::byte* from, Index from_pitch, Index width, Index cols) {
  for (Index col = 0; col < cols; ++col) std::memcpy(to + col * to_pitch, from + col * from_pitch, width);
}

// The ring has the layout of the GPU's tile where it can, so that a chunk crosses the link in one piece.
Index ring_pitch(const Transfer& transfer) {
  const Index gpu_pitch = transfer.upload ? transfer.to_pitch : transfer.from_pitch;
  return gpu_pitch == transfer.width ? gpu_pitch : round_up(transfer.width, 64);
}

void report(cudaError_t status) {
  if (status != cudaSuccess) fail_all_calls(std::string("copying a tile: ") + cudaGetErrorString(status));
}

}  // namespace

CopyThreads::CopyThreads(int device, int threads) {
  const Index slots = Index{threads} * slots_per_thread;
  void* ring = nullptr;
  check(cudaMallocHost(&ring, slots * chunk_bytes), "allocating the pinned ring");
  ring_.reset(static_cast<std::byte*>(ring));
  for (Index slot = 0; slot < slots; ++slot) slots_.push_back({ring_.get() + slot * chunk_bytes, make_event()});
  for (Index slot = 0; slot < slots; slot += slots_per_thread) {
    threads_.emplace_back([=, this] { serve(device, &slots_[slot], &slots_[slot + 1]); });
  }
}

CopyThreads::~CopyThreads() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (auto& thread : threads_) thread.join();
}

void CopyThreads::start(const Transfer& transfer, int* pending) {
  const Index step = chunk_bytes / ring_pitch(transfer);
  const Index chunks = divide_up(transfer.cols, step);
  std::atomic_ref(*pending) += static_cast<int>(chunks);
  unfinished_ += chunks;
  {
    const std::lock_guard lock(mutex_);
    for (Index col = 0; col < transfer.cols; col += step) {
      Chunk chunk{transfer, pending};
      chunk.to += col * transfer.to_pitch;
      chunk.from += col * transfer.from_pitch;
      chunk.cols = std::min(step, transfer.cols - col);
      queue_.push_back(chunk);
    }
  }
  changed_.notify_one();
}

std::optional<CopyThreads::Chunk> CopyThreads::take(bool block) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !block || stopping_ || !queue_.empty(); });
  if (queue_.empty()) return std::nullopt;
  const Chunk chunk = queue_.front();
  queue_.pop_front();
  if (!queue_.empty())
    changed_.notify_one();  // waking threads is slow, so the one that launches kernels wakes only one
  return chunk;
}

void CopyThreads::serve(int device, Slot* current, Slot* previous) {
  report(cudaSetDevice(device));
  while (true) {
    current->chunk = take(!previous->chunk);
    if (!current->chunk && !previous->chunk) return;
    if (current->chunk) begin(*current);
    if (previous->chunk) finish(*previous);
    std::swap(current, previous);
  }
}

void CopyThreads::begin(Slot& slot) const {
  const Chunk& chunk = *slot.chunk;
  const Index pitch = ring_pitch(chunk);
  cudaStream_t stream = (chunk.upload ? up_ : down_).get();
  if (chunk.upload) {
    const TraceSpan span("pack");
    copy_runs(slot.memory, pitch, chunk.from, chunk.from_pitch, chunk.width, chunk.cols);
  }
  report(chunk.upload ? cudaMemcpy2DAsync(chunk.to, chunk.to_pitch, slot.memory, pitch, chunk.width, chunk.cols,
                                          cudaMemcpyHostToDevice, stream)
                      : cudaMemcpy2DAsync(slot.memory, pitch, chunk.from, chunk.from_pitch, chunk.width, chunk.cols,
                                          cudaMemcpyDeviceToHost, stream));
  report(cudaEventRecord(slot.crossed.get(), stream));
}

void CopyThreads::finish(Slot& slot) {
  const Chunk chunk = *std::exchange(slot.chunk, std::nullopt);
  const cudaError_t status = cudaEventSynchronize(slot.crossed.get());
  report(status);
  if (!chunk.upload && status == cudaSuccess) {
    const TraceSpan span("unpack");
    copy_runs(chunk.to, chunk.to_pitch, slot.memory, ring_pitch(chunk), chunk.width, chunk.cols);
  }
  --unfinished_;
  --std::atomic_ref(*chunk.pending);
}

}  // namespace tilery::runtime
