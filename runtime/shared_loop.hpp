// A loop within one task, whose turns other workers may take when they are free. Nobody waits for helpers to come.
#pragma once

#include <atomic>
#include <exception>
#include <functional>

#include "tilery/types.hpp"

namespace tilery::runtime {

struct SharedLoop {
  Index turns;
  const std::function<void(Index)>& body;
  std::atomic<Index> next = 0;
  std::atomic<int> helpers = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure{};  // the first

  void take_turns() noexcept {
    try {
      for (Index turn = next++; turn < turns; turn = next++) body(turn);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
};

}  // namespace tilery::runtime
