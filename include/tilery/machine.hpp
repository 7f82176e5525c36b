// What Tilery finds on this machine, and how it would use it.
#pragma once

#include <string>
#include <vector>

#include "tilery/types.hpp"

namespace tilery {

struct Hardware {
  struct Gpu {
    int number;  ///< CUDA's
    std::string name;
    Index memory;  ///< bytes that tiles may take now
    double rate;   ///< of double-precision gemm, in flop/s
  };

  int cores = 0;
  double core_rate = 0;
  std::vector<Gpu> gpus;  ///< those that the settings allow
};

/// Starts the workers and CUDA, and measures them.
TILERY_API Hardware hardware();

struct PlanSummary {
  bool graph = false;  ///< else the calling thread runs it at once
  bool on_cpus = false, on_gpus = false;
  bool in_bands = false;  ///< the matrix does not fit the GPU, and passes through it
  Index tile = 0;
};

/// For dgetrf of order n, from pageable memory.
TILERY_API PlanSummary plan_for_lu(Index n);

}  // namespace tilery
