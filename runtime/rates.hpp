// Measuring how fast a kind of worker multiplies, for the cost model.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>

#include "runtime/workers.hpp"

namespace tilery::runtime {

/// C = A A^T, for two squares that follow each other in memory. The gemm codelet defines these.
void run_sample(CpuWorker& on, Index order, double* squares);
void run_sample(GpuWorker& on, Index order, double* squares);

/// In flop/s. The first run loads code, and any may be interrupted.
template <class Run>
double best_rate(Index order, Run run) {
  double best = 0;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    run();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, 2 * std::pow(order, 3) / time.count());
  }
  return best;
}

}  // namespace tilery::runtime
