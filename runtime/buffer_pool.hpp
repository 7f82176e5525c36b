// Host memory for copies of other ranks' tiles. It is used again, since fresh pages cost more than the copy.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/insist.hpp"

namespace tilery::runtime {

class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  explicit BufferPool(std::size_t most_spare_bytes) : room_(most_spare_bytes) {}

  std::shared_ptr<std::byte> take(std::size_t bytes) {
    const auto power = std::bit_width(bytes - 1);
    std::unique_ptr<std::byte[]> buffer;
    if (const std::lock_guard lock(mutex_); !spare_[power].empty()) {
      buffer = std::move(spare_[power].back());
      spare_[power].pop_back();
      room_ += std::size_t{1} << power;
    }
    if (!buffer) buffer.reset(new std::byte[std::size_t{1} << power]);
    return {buffer.release(), [pool = shared_from_this(), power](std::byte* memory) { pool->recycle(memory, power); }};
  }

 private:
  void recycle(std::byte* memory, std::size_t power) {
    std::unique_ptr<std::byte[]> buffer(memory);
    const std::lock_guard lock(mutex_);
    if (room_ >> power == 0) return;
    insist([&] { spare_[power].push_back(std::move(buffer)); });
    room_ -= std::size_t{1} << power;
  }

  std::size_t room_;
  std::mutex mutex_;
  std::array<std::vector<std::unique_ptr<std::byte[]>>, 64> spare_;  // by the power of two that is their size
};

}  // namespace tilery::runtime
