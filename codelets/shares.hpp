// Splitting a CPU body among the workers that are free.
#pragma once

#include <algorithm>

#include "runtime/cores.hpp"
#include "runtime/region.hpp"
#include "runtime/workers.hpp"

namespace tilery::codelets {

/// Calls work(alone, first, count) for shares of `extent` rows or columns, with a worker that shares no further.
template <class Work>
void in_shares(const runtime::CpuWorker& on, Index extent, Index flops_each, Work work) {
  constexpr Index fewest_flops = 1'500'000;  // take about as long as waking a helper
  const Index turns = Index{2} * runtime::usable_cores();
  const Index share =
      runtime::round_up(std::max(runtime::divide_up(extent, turns), fewest_flops / std::max<Index>(1, flops_each)), 32);
  on.share(runtime::divide_up(extent, share), [&](Index turn) {
    runtime::CpuWorker alone;
    work(alone, turn * share, std::min(share, extent - turn * share));
  });
}

}  // namespace tilery::codelets
