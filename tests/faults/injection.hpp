// Makes one of the library's allocations, launches, copies or calls to cuBLAS fail.
#pragma once

#include <cstdint>

namespace tilery::test {

enum class Fault {
  none,
  host_memory,
  pinned_memory,
  device_memory,
  launch,
  copy,
  cublas,
  trap,  // a launch that poisons the context
};

/// The fault strikes after this many operations of its kind, in any thread.
void arm(Fault fault, std::int64_t skipped);

/// Says whether it struck.
bool disarm();

/// Counts one operation.
bool strikes(Fault fault);

}  // namespace tilery::test
