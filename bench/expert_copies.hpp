// The copy threads that an expert would write around cuSOLVER: each moves chunks through its own pinned buffer.
#pragma once

#include <barrier>
#include <thread>
#include <vector>

#include "bench/cuda_support.hpp"

namespace bench::nvidia {

/// `cols` runs of `width` bytes, `pitch` apart on both sides.
struct Window {
  std::byte *host, *device;
  std::size_t pitch, width, cols;
};

class ExpertCopies {
 public:
  ExpertCopies();
  ~ExpertCopies();

  /// Returns when all has arrived.
  void copy(const std::vector<Window>& windows, bool upload);

 private:
  void serve();
  void move(const Window& chunk, std::byte* buffer, cudaStream_t stream) const;

  std::vector<Window> chunks_;
  std::atomic<std::size_t> next_ = 0;
  bool upload_ = true, stopping_ = false;
  std::barrier<> turn_;
  std::vector<std::jthread> threads_;
};

}  // namespace bench::nvidia
