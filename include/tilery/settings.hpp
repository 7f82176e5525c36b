// Process-wide settings. Each starts from the environment variable named beside it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tilery/types.hpp"

namespace tilery {

enum class Devices { all, cpu, gpu };

enum class Kernels {
  tuned,   ///< the fastest form for the card
  plain,   ///< our kernels without Hopper's features
  cublas,  ///< as tuned, but gemm is cuBLAS's
};

enum class Placement {
  cost,       ///< a task goes where it should finish first
  alternate,  ///< tasks take turns over all memories; for testing
  columns,    ///< all memories own groups of tile columns in turn, as several GPUs do; for testing
};

/// Ours, and for experiments StarPU's own.
enum class Policy { tilery, eager, prio, lws, dmda, dmdas };

/// As in the environment.
TILERY_API const char* name_of(Devices devices);
TILERY_API const char* name_of(Policy policy);

struct TILERY_API Settings {
  Devices devices = Devices::all;         ///< TILERY_DEVICES: where compute tasks may run
  Index tile = 0;                         ///< TILERY_TILE: forces this tile size and a task graph; 0 chooses
  Index gpu_memory = 0;                   ///< TILERY_GPU_MEMORY: bytes of tiles on each GPU; 0 is no cap
  Kernels kernels = Kernels::tuned;       ///< TILERY_KERNELS
  Placement placement = Placement::cost;  ///< TILERY_PLACEMENT
  Index gemm_sms = 0;                     ///< TILERY_GEMM_SMS: holds our gemm to this many SMs; 0 is all
  Index workers = 0;                      ///< TILERY_WORKERS: the most cores to use; 0 is all
  Index lookahead = 1;  ///< TILERY_LOOKAHEAD: the tile columns that a factorization updates ahead of the rest
  Policy policy = Policy::tilery;  ///< TILERY_POLICY
  std::vector<int> gpus;           ///< TILERY_GPUS: those that work on host operands, by CUDA's numbers; none is all
  std::string trace;               ///< TILERY_TRACE: a file that gets the trace, at exit or when this changes
  bool stats = false;              ///< TILERY_STATS: prints the counts of tasks at exit

  /// Sets one value as its environment variable would: set("TILERY_GPU_MEMORY", "2GiB").
  void set(std::string_view name, std::string_view value);
};

TILERY_API Settings settings();

/// Applies to calls made from now on, on every thread.
TILERY_API void configure(const Settings& settings);

/// A call on pinned or device memory first waits for all work on its GPU. This narrows that, for the calling thread, to
/// one cudaStream_t. Null widens it again.
TILERY_API void use_stream(void* stream);

/// Waits for all calls, and gives back Tilery's GPU memory, pinned memory and threads. Owned matrices keep their
/// content, on the host. The next call starts again.
TILERY_API void release_memory();

}  // namespace tilery
