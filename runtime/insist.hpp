// For small allocations where a failure cannot be reported: in destructors, and in what StarPU calls.
#pragma once

#include <chrono>
#include <new>
#include <thread>

namespace tilery::runtime {

/// Repeats an action for as long as it runs out of memory, which tasks free as they end. After a minute the process
/// ends, as it does when StarPU cannot allocate.
template <class Action>
auto insist(Action action) noexcept {  // NOLINT(bugprone-exception-escape)
  constexpr int most_attempts = 60'000;
  for (int attempt = 1; attempt < most_attempts; ++attempt) {
    try {
      return action();
    } catch (const std::bad_alloc&) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  return action();
}

}  // namespace tilery::runtime
