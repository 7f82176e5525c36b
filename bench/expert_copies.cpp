#include "bench/expert_copies.hpp"

#include <algorithm>
#include <cstring>

namespace bench::nvidia {
namespace {

constexpr std::size_t chunk_bytes = 2 << 20;

int thread_count() { return std::clamp(static_cast<int>(std::thread::hardware_concurrency()) - 1, 1, 15); }

}  // namespace

ExpertCopies::ExpertCopies() : turn_(thread_count() + 1) {
  for (int i = 0; i < thread_count(); ++i) threads_.emplace_back([this] { serve(); });
}

ExpertCopies::~ExpertCopies() {
  stopping_ = true;
  turn_.arrive_and_wait();
}

void ExpertCopies::copy(const std::vector<Window>& windows, bool upload) {
  chunks_.clear();
  for (const Window& window : windows) {
    for (std::size_t offset = 0; offset < window.width; offset += chunk_bytes) {
      const std::size_t width = std::min(chunk_bytes, window.width - offset);
      for (std::size_t col = 0; col < window.cols; col += chunk_bytes / width) {
        const std::size_t start = offset + col * window.pitch;
        chunks_.push_back({window.host + start, window.device + start, window.pitch, width,
                           std::min(chunk_bytes / width, window.cols - col)});
      }
    }
  }
  upload_ = upload;
  next_ = 0;
  turn_.arrive_and_wait();
  turn_.arrive_and_wait();
}

void ExpertCopies::serve() {
  const auto buffer = tilery::runtime::make_pinned_memory(chunk_bytes);
  const auto stream = tilery::runtime::make_stream();
  for (turn_.arrive_and_wait(); !stopping_; turn_.arrive_and_wait()) {
    for (std::size_t index = next_++; index < chunks_.size(); index = next_++) {
      move(chunks_[index], buffer.get(), stream.get());
    }
    turn_.arrive_and_wait();
  }
}

void ExpertCopies::move(const Window& chunk, std::byte* buffer, cudaStream_t stream) const {
  const auto [host, device, pitch, width, cols] = chunk;
  for (std::size_t col = 0; upload_ && col < cols; ++col) std::memcpy(buffer + col * width, host + col * pitch, width);
  check(upload_ ? cudaMemcpy2DAsync(device, pitch, buffer, width, width, cols, cudaMemcpyHostToDevice, stream)
                : cudaMemcpy2DAsync(buffer, width, device, pitch, width, cols, cudaMemcpyDeviceToHost, stream),
        "cudaMemcpy2DAsync");
  check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  for (std::size_t col = 0; !upload_ && col < cols; ++col) std::memcpy(host + col * pitch, buffer + col * width, width);
}

}  // namespace bench::nvidia
