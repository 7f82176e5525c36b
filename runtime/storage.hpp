// The memory behind a Matrix and its views.
#pragma once

#include <memory>

#include "runtime/region.hpp"

namespace tilery::runtime {

/// Zeros. Large blocks are left untouched, so a matrix that stays on the GPU takes no host memory.
std::shared_ptr<void> allocate_on_host(Index bytes);

}  // namespace tilery::runtime

namespace tilery::detail {

class Storage {
 public:
  /// Without a buffer the region is borrowed.
  explicit Storage(const Region& region, std::shared_ptr<void> buffer = nullptr)
      : region_(region), buffer_(std::move(buffer)) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  /// Waits for the calls on borrowed memory. Owned memory lives on in the tasks that use it.
  ~Storage();

  [[nodiscard]] bool borrowed() const { return buffer_ == nullptr; }
  [[nodiscard]] const std::shared_ptr<void>& buffer() const { return buffer_; }

 private:
  Region region_;
  std::shared_ptr<void> buffer_;
};

}  // namespace tilery::detail
