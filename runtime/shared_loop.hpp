// A loop within one task, whose turns other workers may take when they are free. Nobody waits for helpers to come.
#pragma once

#include <atomic>
#include <functional>

#include "tilery/types.hpp"

namespace tilery::runtime {

struct SharedLoop {
  Index turns;
  const std::function<void(Index)>& body;  // must not throw
  std::atomic<Index> next = 0;
  std::atomic<int> helpers = 0;

  void take_turns() {
    for (Index turn = next++; turn < turns; turn = next++) body(turn);
  }
};

}  // namespace tilery::runtime
