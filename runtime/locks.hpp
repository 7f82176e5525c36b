// The short locks that a calling thread may hold. A fork waits for them, so that its child finds them free.
#pragma once

#include <array>
#include <mutex>

#include "runtime/sleepers.hpp"

namespace tilery::runtime {

/// In the order in which they may be nested.
enum class Guarded {
  driver_search,
  settings,
  links,  // the failures and followers of all calls
  failures,
  trace,
  blas_buffers,
  count
};

inline constinit std::array<std::mutex, static_cast<int>(Guarded::count)> short_locks;

inline std::unique_lock<std::mutex> lock_of(Guarded what) { return lock_eagerly(short_locks[static_cast<int>(what)]); }

}  // namespace tilery::runtime
