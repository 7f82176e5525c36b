// The answers of tilery/machine.hpp.
#include <fmt/format.h>

#include <cmath>

#include "runtime/cores.hpp"
#include "runtime/plan.hpp"
#include "runtime/process.hpp"
#include "tilery/machine.hpp"

namespace tilery {

using runtime::Process;

Hardware hardware() {
  const auto settings = runtime::current_settings();
  const runtime::GpuSet allowed = runtime::allowed_gpus(*settings);
  Hardware found{runtime::usable_cores(), runtime::core_rate()};
  if (!Process::instance().has_workers()) return found;
  const auto held = Process::instance().lock();
  for (const runtime::Node& node : Process::instance().machine(allowed, *settings).nodes()) {
    found.cores = runtime::usable_cores();
    if (node.gpu == nullptr || !allowed.test(node.gpu->device())) continue;
    node.gpu->pool().measure_capacity(settings->gpu_memory);
    found.gpus.push_back(
        {node.gpu->device(), node.gpu->name(), node.gpu->pool().capacity(), node.gemm_rate(*settings)});
  }
  return found;
}

PlanSummary plan_for_lu(Index n) {
  if (constexpr Index largest = 1 << 26; n < 1 || n > largest) {
    throw InvalidArgument("n", fmt::format("plan_for_lu: n is {}, but must be from 1 to {}", n, largest));
  }
  const auto settings = runtime::current_settings();
  const runtime::Region matrix{nullptr, n, n, n, sizeof(double)};
  const runtime::Problem problem{runtime::Kind::lu, n, 2 * std::pow(n, 3) / 3, n};
  const runtime::Situation situation{
      .largest = matrix, .longest_side = n, .host_bytes = runtime::bytes(matrix), .borrowed = true};
  const runtime::Site site = choose_site(problem, situation, *settings);
  if (!Process::instance().has_workers()) return {.on_cpus = true, .tile = n};
  if (site.on_caller) return {.on_cpus = site.gpus.none(), .on_gpus = site.gpus.any(), .tile = n};
  const auto held = Process::instance().lock();
  const runtime::Plan plan =
      make_plan(site, problem, situation, *settings, Process::instance().machine(site.gpus, *settings).nodes());
  const bool on_gpus = site.gpus.any() && !plan.owners.empty();
  return {true, !on_gpus || !plan.open_nodes.empty(), on_gpus, on_gpus && !plan.fits, plan.tile};
}

}  // namespace tilery
