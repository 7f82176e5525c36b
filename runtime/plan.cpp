#include "runtime/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/cores.hpp"

namespace tilery::runtime {
namespace {

constexpr double smallest_graph_flops = 2e7;  // below this, waking the workers takes as long as the work
constexpr Index smallest_graph_bytes = 8 << 20;
constexpr double smallest_gpu_flops = 2e8;
constexpr double smallest_gpu_intensity = 8;  // flops for each byte to upload
// A GPU this much faster than all cores gains more from their copying than from their arithmetic.
constexpr double gpu_alone_ratio = 12;

Index cpu_tile(const Problem& problem) {
  // Enough tiles to occupy the cores, but no smaller than OpenBLAS is fast on.
  const double tiles_a_side = 4 * std::sqrt(usable_cores());
  return std::clamp<Index>(round_up(static_cast<Index>(static_cast<double>(problem.order) / tiles_a_side), 32), 96,
                           384);
}

Index gpu_tile(const Problem& problem, const Situation& situation) {
  const Index order = problem.order;
  if (situation.on_device) {
    // With nothing to move, only look-ahead needs a graph, and only once updates take about as long as panels.
    if (problem.kind == Kind::cholesky) return order < 8192 ? 8192 : order < 16384 ? 1024 : 2048;
    if (problem.kind == Kind::lu && order <= 3072) return 4096;
    if (problem.kind != Kind::lu && problem.kind != Kind::inverse) return largest_tile;
  }
  return order <= 12288 ? 512 : 1024;
}

Index choose_tile(Index preferred, const Situation& situation, const Settings& settings) {
  const auto too_many = [&](Index tile) {
    return divide_up(situation.largest.rows, tile) * divide_up(situation.largest.cols, tile) > most_tiles;
  };
  if (settings.tile > 0) {
    if (too_many(settings.tile)) {
      throw InvalidSetting(
          fmt::format("TILERY_TILE is {}, but must be large enough to cut an operand into at most {} tiles",
                      settings.tile, most_tiles));
    }
    return settings.tile;
  }
  // Keeping an earlier call's tiles keeps the data where it is.
  Index tile = situation.tile >= preferred / 2 && situation.tile <= preferred * 2 ? situation.tile : preferred;
  while (too_many(tile) && tile * 2 <= largest_tile) tile *= 2;
  return tile;
}

void plan_for_cpus(Plan& plan, const Problem& problem, const Situation& situation, const Settings& settings) {
  plan.tile = choose_tile(cpu_tile(problem), situation, settings);
  plan.task_rows = plan.task_depth = 4;
  plan.task_cols = 1;
}

void plan_for_gpus(Plan& plan, const Problem& problem, const Situation& situation, const Settings& settings,
                   Index capacity) {
  plan.tile = choose_tile(gpu_tile(problem, situation), situation, settings);
  // From the host, narrower tasks start sooner. On the device, wider ones cost fewer handles and launches.
  const Index width = situation.on_device ? 4096 : 2048;
  plan.task_cols = std::clamp<Index>(width / plan.tile, 1, 8);
  plan.task_depth = std::clamp<Index>(4096 / plan.tile, 1, 8);
  plan.swap_batch = situation.on_device ? 8 : 2;  // rows that must go home should be final soon
  plan.prefetch = situation.host_bytes + situation.host_bytes / 4 <= capacity;
  plan.fuse = plan.prefetch;
  if (plan.prefetch) return;

  // Leave room for the tiles of a task on each stream.
  const Index tiles = capacity / Gpu::workers / (plan.tile * plan.tile * situation.largest.element);
  const Index side = std::max<Index>(1, static_cast<Index>(std::sqrt(static_cast<double>(tiles) / 3)));
  plan.task_depth = std::min(plan.task_depth, side);
  plan.task_cols =
      std::clamp<Index>(tiles / divide_up(situation.longest_side, plan.tile), 1, std::min(plan.task_cols, side));
  plan.task_rows = side / plan.task_cols * plan.task_cols;
}

}  // namespace

Site choose_site(const Problem& problem, const Situation& situation, const Settings& settings) {
  if (settings.devices == Devices::gpu) {
    if (!why_no_gpu().empty()) throw InvalidSetting("TILERY_DEVICES is 'gpu', but there is no GPU: " + why_no_gpu());
    return Site::gpus;
  }
  if (situation.device >= 0) return settings.devices == Devices::cpu ? Site::cpus : Site::gpus;

  const bool forced = settings.tile > 0 || settings.placement == Placement::alternate;
  if (!forced && !situation.tiled && problem.flops < smallest_graph_flops &&
      situation.host_bytes < smallest_graph_bytes) {
    return Site::caller;
  }
  const bool worth_moving = problem.flops >= smallest_gpu_flops &&
                            problem.flops >= smallest_gpu_intensity * static_cast<double>(situation.host_bytes);
  const bool wants_gpu = worth_moving || situation.resident || settings.placement == Placement::alternate;
  return settings.devices == Devices::all && wants_gpu && why_no_gpu().empty() ? Site::gpus : Site::cpus;
}

Plan make_plan(Site site, const Problem& problem, const Situation& situation, const Settings& settings,
               const std::vector<Node>& nodes) {
  Plan plan;
  if (site == Site::caller) {
    plan.tile = std::max<Index>(1, situation.longest_side);
    return plan;
  }

  double gpu_rate = 0;
  Index capacity = 0;
  for (const Node& node : nodes) {
    if (node.gpu == nullptr) {
      if (node.workers > 0) plan.cpu_nodes.push_back(node.id);
    } else if (site == Site::gpus && (!situation.on_device || node.gpu->device() == situation.device)) {
      // Asking takes longer than a small call on the device, whose few host operands will fit.
      if (situation.host_bytes > smallest_graph_bytes || node.gpu->cap() != settings.gpu_memory)
        node.gpu->measure_capacity(settings.gpu_memory);
      capacity = plan.gpu_nodes.empty() ? node.gpu->capacity() : std::min(capacity, node.gpu->capacity());
      gpu_rate += gemm_rate(node.gpu->card(), settings);
      plan.gpu_nodes.push_back(node.id);
    }
  }
  if (plan.gpu_nodes.empty() && settings.devices == Devices::gpu) {
    throw InvalidSetting(
        "TILERY_DEVICES is 'gpu', but no GPU could be opened: each is full, or held by another process");
  }

  const bool gpus_alone = settings.devices == Devices::gpu || situation.on_device ||
                          gpu_rate > gpu_alone_ratio * core_rate() * usable_cores();
  const bool shared = settings.devices == Devices::all && settings.placement == Placement::alternate;
  if (!plan.gpu_nodes.empty() && gpus_alone && !shared) {
    plan.cpu_nodes.clear();
    plan_for_gpus(plan, problem, situation, settings, capacity);
  } else {
    plan_for_cpus(plan, problem, situation, settings);
  }
  return plan;
}

}  // namespace tilery::runtime
