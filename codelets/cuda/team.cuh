// The thread blocks of a panel's leaf, which all run at once: a cluster, or else a cooperative grid.
#pragma once

#include <cooperative_groups.h>

#include "codelets/cuda/hopper.cuh"
#include "codelets/cuda/launch.cuh"

namespace tilery::codelets::cuda {

constexpr int largest_cluster = 16;

template <bool CLUSTER>
__device__ void sync_team() {
  CLUSTER ? sync_cluster() : cooperative_groups::this_grid().sync();
}

/// Whether the card can run a cluster of this size at all.
inline bool fits_cluster(GpuWorker& on, const void* kernel, const Grid& grid) {
  const LaunchConfig config(on, kernel, grid);
  int clusters = 0;
  check(cudaOccupancyMaxActiveClusters(&clusters, kernel, &config), "sizing a cluster");
  return clusters > 0;
}

}  // namespace tilery::codelets::cuda
