// The counts behind tilery::statistics().
#pragma once

#include <atomic>

#include "tilery/types.hpp"

namespace tilery::runtime {

struct Counters {
  std::atomic<Index> cpu_tasks, gpu_tasks, vendor_calls, bytes_moved, bytes_sent;
  std::atomic<double> flops;
};

inline Counters& counters() {
  static Counters instance;
  return instance;
}

}  // namespace tilery::runtime
