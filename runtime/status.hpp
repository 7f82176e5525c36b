// Failure as a value. A status is a tile: it travels between memories, and kernels test it.
#pragma once

#include "tilery/types.hpp"

namespace tilery::runtime {

enum class Cause : Index { none, not_positive_definite, singular, bad_pivot };

struct Status {
  Index info = 0;  // the first index that failed, counted from 1
  Cause cause = Cause::none;
  Index value = 0, limit = 0;  // for bad_pivot: what was found, and the most that is allowed
};

/// The statuses that one body sees, in its own memory. Any may be null.
struct Statuses {
  const Status* guard = nullptr;   // do nothing if this has failed
  const Status* before = nullptr;  // for a body that can fail: the status so far,
  Status* after = nullptr;         // and where the new one goes. The earlier failure wins.
};

}  // namespace tilery::runtime
