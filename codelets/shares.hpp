// Splitting a CPU body among the workers that are free.
#pragma once

#include <algorithm>

#include "runtime/cores.hpp"
#include "runtime/numbers.hpp"
#include "runtime/region.hpp"
#include "runtime/workers.hpp"

namespace tilery::codelets {

/// Of `extent` rows or columns.
template <class T>
Index share_size(const runtime::CpuWorker& on, Index extent, Index flops_each) {
  const auto fewest_flops = static_cast<Index>(on.smallest_share / flop_weight<T>);
  const Index turns = Index{2} * runtime::usable_cores();
  return runtime::round_up(std::max(runtime::divide_up(extent, turns), fewest_flops / std::max<Index>(1, flops_each)),
                           32);
}

/// Calls work(alone, first, count) for the shares, with a worker that shares no further.
template <class T, class Work>
void in_shares(const runtime::CpuWorker& on, Index extent, Index flops_each, Work work) {
  const Index share = share_size<T>(on, extent, flops_each);
  on.share(runtime::divide_up(extent, share), [&](Index turn) {
    runtime::CpuWorker alone;
    work(alone, turn * share, std::min(share, extent - turn * share));
  });
}

}  // namespace tilery::codelets
