// The CPU cores that this process may use.
#pragma once

namespace tilery::runtime {

/// Physical cores within the process's affinity mask, or its cgroup's CPU quota if that is less.
int usable_cores();

/// A core's rate in double-precision gemm, in flop/s, from the width of its vectors.
double core_rate();

}  // namespace tilery::runtime
