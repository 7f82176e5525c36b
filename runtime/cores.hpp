// The CPU cores that this process may use, and which of our threads runs on which.
#pragma once

#include <filesystem>
#include <string>

#include "tilery/types.hpp"

namespace tilery::runtime {

/// Physical cores within the process's affinity mask, or its cgroup's CPU quota if that is less.
int usable_cores();

/// One of the ranks that share something.
struct alignas(8) Portion {
  int index = 0, count = 1;
};

// These two lower usable_cores(), and need the machine to be stopped.
void limit_cores(Index most);
void take_portion(Portion of_server, Portion of_mask);

Portion portion_of_server();

/// The same text for the same affinity mask.
std::string describe_mask();

/// `root` holds proc/ and sys/.
int cores_in_quota(const std::filesystem::path& root);

/// A core is left to the caller, and one to each GPU's driver thread.
int copy_threads_a_gpu(int gpus);

// These keep the calling thread to its share of the cores: Linux often wakes an unbound thread on a busy core, where it
// waits for milliseconds. Drivers keep clear of copy threads and, when it is `crowded`, of workers.
void bind_worker(int worker, int workers);
void bind_driver(int gpus, bool crowded);
void bind_copy_thread(int thread, int gpu, int gpus);

/// Whether a worker must rest while GPUs work. Each driver needs a core, and so does its first copy thread.
/// `for_caller` asks for one more.
bool makes_way_for_gpus(int worker, int workers, int gpus, bool for_caller);

/// A core's rate in double-precision gemm, in flop/s, measured on first use.
double core_rate();

}  // namespace tilery::runtime
