#include "runtime/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/cores.hpp"

namespace tilery::runtime {
namespace {

// On CPUs, a problem smaller than this runs on the calling thread.
constexpr double smallest_factor_graph_flops = 2e7;
constexpr double smallest_graph_flops = 2e8;   // a product or a solve splits without a graph
constexpr double smallest_helped_flops = 3e6;  // and from here on, workers take shares of it
constexpr Index smallest_graph_bytes = 8 << 20;

// On a GPU, the calling thread launches a problem smaller than this, and copies its operands.
constexpr double smallest_gpu_graph_flops = 5e10;    // a millisecond, of which a trip through StarPU is 3%
constexpr Index smallest_gpu_graph_bytes = 5 << 20;  // copy threads would not wake in time to help

// A problem on the host goes to a GPU from this size on.
constexpr double smallest_gpu_flops = 1e7;
constexpr double flops_to_start_cuda = 2e8;   // unless CUDA is running anyway
constexpr double smallest_gpu_intensity = 8;  // flops for each byte to upload

// Sharing work costs small tiles, transfers and cores. It does not pay if one kind is this much faster than the other.
constexpr double alone_ratio = 5;

constexpr Index streamed_columns = 2;  // pass a band at one time: one in use, and one coming
constexpr Index fewest_held_columns = 3 * streamed_columns;

bool factors(const Problem& problem) {
  return problem.kind == Kind::cholesky || problem.kind == Kind::lu || problem.kind == Kind::qr;
}

// In other problems the GPU waits so often for a core's task that the faster kind does better alone.
bool worth_sharing(const Problem& problem) {
  return (problem.kind == Kind::cholesky && problem.flops >= 2e11) ||
         (problem.kind == Kind::product && problem.flops >= 1e11);
}

// On CPUs, whether a step is one task for each column of tiles. Finer ones would take longer to submit than to run.
bool by_whole_columns(const Problem& problem) {
  return problem.kind == Kind::qr || (problem.kind == Kind::lu && problem.order < 10000);
}

Index cpu_tile(const Problem& problem, bool with_gpus) {
  // Enough tiles to occupy the cores, but no smaller than OpenBLAS is fast on.
  const double tiles_a_side = (with_gpus ? 4 : 8) * std::sqrt(usable_cores());
  const auto tile = static_cast<Index>(static_cast<double>(problem.order) / tiles_a_side);
  // A GPU needs whole blocks of 128, and longer tasks.
  if (with_gpus) return std::clamp<Index>(round_up(tile, 128), 256, 512);
  const Index smallest = by_whole_columns(problem) ? 64 : problem.order < 800 ? 96 : 128;
  return std::clamp<Index>(round_up(tile, 32), smallest, 384);
}

// With nothing to move, only look-ahead needs a graph, and only once updates take about as long as panels.
Index largest_single_tile(const Problem& problem) {
  const bool heavy = problem.flops > std::pow(problem.order, 3);  // complex or tall, so each step updates more
  switch (problem.kind) {
    case Kind::cholesky:
      return heavy ? 5500 : 8191;
    case Kind::lu:
      return heavy ? 3072 : 4096;
    case Kind::qr:
      return 512;
    case Kind::structured:
      return 3072;
    case Kind::solve:
      return largest_tile;
    default:
      return largest_dimension;
  }
}

Index gpu_tile(const Problem& problem, const Situation& situation) {
  const Index order = problem.order;
  if (!situation.on_device() || situation.host_bytes >= bytes(situation.largest)) {
    // A core copies short runs of pageable memory slowly.
    return order < 3000 ? 512 : order < (situation.largest.element == 4 || problem.mixed ? 14000 : 28000) ? 1024 : 2048;
  }
  if (order <= largest_single_tile(problem) || problem.kind == Kind::solve) return largest_tile;
  // Larger tiles make faster updates, and longer panels.
  if (problem.kind == Kind::qr) return order < 24000 ? 512 : 1024;
  if (problem.kind == Kind::lu) return order <= 12288 ? 512 : order < (problem.mixed ? 15000 : 24000) ? 1024 : 2048;
  return order < 16384 ? 1024 : 2048;
}

Index choose_tile(Index preferred, const Situation& situation, const Settings& settings) {
  const auto count = [&](Index tile) {
    return divide_up(situation.largest.rows, tile) * divide_up(situation.largest.cols, tile);
  };
  if (settings.tile > 0) {
    if (count(settings.tile) > most_tiles) {
      throw InvalidSetting(
          fmt::format("TILERY_TILE is {}, but must be large enough to cut an operand into at most {} tiles",
                      settings.tile, most_tiles));
    }
    return settings.tile;
  }
  // Keeping an earlier call's tiles keeps the data where it is.
  const Index leeway = situation.resident ? 4 : 2;
  const bool keeps = situation.tile >= preferred / leeway && situation.tile <= preferred * leeway;
  Index tile = keeps ? situation.tile : preferred;
  constexpr Index most_by_choice = 16384;  // their handles take 100 MB
  while (count(tile) > most_by_choice && tile * 2 <= largest_tile) tile *= 2;
  return tile;
}

void plan_for_cpus(Plan& plan, const Problem& problem, const Situation& situation, const Settings& settings) {
  const bool refills = problem.kind == Kind::fill && situation.resident;  // other tiles would first have to go home
  plan.fuse = plan.owners.empty() && by_whole_columns(problem);
  plan.tile = choose_tile(refills ? situation.tile : cpu_tile(problem, !plan.owners.empty()), situation, settings);
  if (!plan.fuse) {
    plan.task_rows = !plan.owners.empty() ? 1 : problem.order < 2000 ? 2 : 4;  // a GPU would wait for a long task
    plan.urgent_rows = 1;
  }
  plan.task_cols = 1;
  plan.task_depth = 4;
  plan.swap_batch = Range::unbounded;  // a column then passes through a core's cache once
}

// For operands larger than their owner's memory. A band of the output stays there, while other columns pass it.
void plan_bands(Plan& plan, const Problem& problem, const Situation& situation, const Settings& settings) {
  const auto tiles_held = [&](Index tile) { return plan.capacity / (tile * tile * situation.largest.element); };
  const auto columns_held = [&](Index tile) { return tiles_held(tile) / divide_up(situation.longest_side, tile); };
  Index tile = gpu_tile(problem, situation);
  while (tile > 256 && columns_held(tile) < fewest_held_columns) tile /= 2;
  plan.tile = choose_tile(tile, situation, settings);
  plan.swap_batch = Range::unbounded;

  const Index columns = columns_held(plan.tile);
  plan.fuse = columns >= fewest_held_columns;
  if (plan.fuse) {
    plan.task_cols = std::clamp<Index>(columns / 5, 1, 4);
    plan.task_depth = factors(problem) ? 1 : std::clamp<Index>(columns / 12, 1, 4);
    const Index height = divide_up(situation.longest_side, plan.tile);
    plan.band_tiles = tiles_held(plan.tile) - streamed_columns * plan.task_depth * height;
  } else {  // not even a few columns fit, so tasks take squares, with room for one on each stream
    const auto side = static_cast<Index>(std::sqrt(static_cast<double>(tiles_held(plan.tile)) / Gpu::workers / 3));
    plan.task_rows = plan.task_depth = std::max<Index>(1, side);
    plan.task_cols = 1;
  }
}

// Whether a tall, thin matrix is on its way from the host, and large enough to pay for narrow tiles.
bool comes_in_stacks(const Problem& problem, const Situation& situation, const Settings& settings) {
  const bool thin = problem.order > 0 && problem.width > 0 && situation.longest_side >= 16 * problem.width;
  const bool large = settings.tile > 0 || situation.host_bytes >= 128 << 20;
  return thin && large && situation.borrowed && !situation.on_device() && !situation.resident;
}

// Narrow columns of tiles are factored and go home while others arrive.
void plan_stacks(Plan& plan, const Problem& problem, const Situation& situation, const Settings& settings) {
  constexpr Index columns = 8;
  constexpr Index handle_bytes = 16 << 20;
  plan.tile =
      settings.tile > 0 ? settings.tile : std::min<Index>(1024, round_up(divide_up(problem.order, columns), 32));
  const Index rows = handle_bytes / (std::min(plan.tile, problem.order) * situation.largest.element);
  plan.long_side = situation.longest_side;
  plan.stack = divide_up(std::max(problem.width, std::min(rows, plan.long_side / 4)), plan.tile);
  plan.task_cols = plan.band_cols = 1;
  plan.fuse = true;
  plan.swap_batch = Range::unbounded;
}

void plan_for_owners(Plan& plan, const Problem& problem, const Situation& situation, const Settings& settings) {
  if (!plan.fits) return plan_bands(plan, problem, situation, settings);
  plan.tile = choose_tile(gpu_tile(problem, situation), situation, settings);
  if (comes_in_stacks(problem, situation, settings)) return plan_stacks(plan, problem, situation, settings);
  plan.fuse = true;
  if (situation.on_device() || (factors(problem) && situation.resident && !situation.borrowed)) {  // nothing moves
    constexpr Index width = 4096;  // wide tasks cost fewer handles and launches
    if (plan.tile < largest_tile) plan.task_cols = plan.task_depth = std::clamp<Index>(width / plan.tile, 1, 8);
    plan.swap_batch = 8;
    return;
  }
  // Narrow tasks start on the first tiles to arrive, and bands that are finished in turn go home while others work.
  plan.task_cols = std::clamp<Index>((factors(problem) ? 1024 : 2048) / plan.tile, 1, 8);
  plan.task_depth = std::clamp<Index>(4096 / plan.tile, 1, 8);
  if (!factors(problem) || problem.order >= 8192) plan.band_cols = plan.task_cols;
  plan.swap_urgency = Urgency::normal;
  // L goes home only during the last band, so that takes all that has arrived by the time the work gets there.
  if (problem.kind == Kind::lu && problem.order >= 12000) plan.banded_cols = 2 * problem.order / 3 / plan.tile;
}

// All ranks must cut the work alike, whatever workers they have. Neighbouring tiles lie on different ranks.
void plan_for_ranks(Plan& plan, const Problem& /*problem*/, const Situation& situation, const Settings& /*settings*/) {
  plan.tile = situation.block;
  if (const Index tiles = divide_up(situation.largest.rows, plan.tile) * divide_up(situation.largest.cols, plan.tile);
      tiles > most_tiles) {
    throw InvalidArgument("block", fmt::format("Grid: block is {}, but must leave a rank at most {} tiles of a matrix",
                                               plan.tile, most_tiles));
  }
  plan.task_rows = plan.task_cols = plan.task_depth = plan.urgent_rows = 1;
  plan.swap_batch = Range::unbounded;
}

Devices devices_for(const Problem& problem, const Settings& settings) {
  return problem.kind == Kind::fill ? Devices::cpu : settings.devices;
}

}  // namespace

GpuSet allowed_gpus(const Settings& settings) {
  GpuSet allowed;
  if (settings.devices == Devices::cpu) return allowed;
  const auto [rank, ranks] = portion_of_server();
  const int turns = std::min(ranks, gpu_count());
  for (int device = 0; device < gpu_count() && settings.gpus.empty(); ++device) {
    allowed.set(device, device % turns == rank % turns);
  }
  for (const int device : settings.gpus) {
    if (device >= gpu_count()) {
      throw InvalidSetting(fmt::format("TILERY_GPUS names GPU {}, but there are only {}", device, gpu_count()));
    }
    allowed.set(device);
  }
  return allowed;
}

Site choose_site(const Problem& problem, const Situation& situation, const Settings& settings) {
  const bool needs_graph =
      settings.tile > 0 || settings.placement != Placement::cost || situation.tiled || situation.block > 0;
  const auto on_gpus = [&](GpuSet gpus) {
    const bool one_copy = situation.copiable && situation.host_bytes < smallest_gpu_graph_bytes &&
                          (situation.devices & ~gpus).none() &&
                          (settings.gpu_memory == 0 || situation.host_bytes <= settings.gpu_memory);
    const bool brief = problem.flops < smallest_gpu_graph_flops && problem.order <= largest_single_tile(problem);
    const bool one_gpu = situation.devices.none() || gpus.count() == 1;
    return Site{one_copy && brief && one_gpu && !needs_graph, gpus};
  };
  const Devices devices = devices_for(problem, settings);
  if (situation.on_device() && devices != Devices::cpu) return on_gpus(GpuSet().set(situation.device));
  if (devices == Devices::gpu) {
    if (gpu_count() == 0) throw InvalidSetting("TILERY_DEVICES is 'gpu', but there is no GPU: " + why_no_gpu());
    return on_gpus(allowed_gpus(settings));
  }

  const bool worth_moving = problem.flops >= smallest_gpu_flops &&
                            problem.flops >= smallest_gpu_intensity * static_cast<double>(situation.host_bytes) &&
                            (problem.flops >= flops_to_start_cuda || cuda_started());
  const bool wants_gpu =
      worth_moving || situation.resident || situation.devices.any() || settings.placement != Placement::cost;
  if (devices == Devices::all && wants_gpu && gpu_count() > 0) return on_gpus(allowed_gpus(settings));

  const bool splits = problem.kind == Kind::product || problem.kind == Kind::solve;
  const bool small = problem.flops < (splits ? smallest_graph_flops : smallest_factor_graph_flops) &&
                     situation.host_bytes < smallest_graph_bytes;
  return {.on_caller = small && !needs_graph && situation.devices.none(),
          .helped = splits && problem.flops >= smallest_helped_flops};
}

Plan make_plan(const Site& site, const Problem& problem, const Situation& situation, const Settings& settings,
               const std::vector<Node>& nodes) {
  const bool gpus_only = devices_for(problem, settings) == Devices::gpu;
  Plan plan;
  double cpu_rate = 0;
  double gpu_rate = 0;
  Index capacity = settings.gpu_memory > 0 ? settings.gpu_memory : largest_span;
  for (const Node& node : nodes) {
    if (node.gpu == nullptr) {
      if (node.workers > 0) plan.open_nodes.push_back(node.id);
      cpu_rate += node.workers * node.rate;
    } else if (site.gpus.test(node.gpu->device())) {
      // Asking takes longer than a small call on the device, whose few host operands will fit.
      TilePool& pool = node.gpu->pool();
      const bool fits_easily =
          situation.host_bytes < smallest_graph_bytes && pool.capacity() > 2 * smallest_graph_bytes;
      if (!fits_easily || pool.cap() != settings.gpu_memory) pool.measure_capacity(settings.gpu_memory);
      capacity = std::min(capacity, pool.capacity());
      gpu_rate += node.gemm_rate(settings);
      plan.owners.push_back(node.id);
    }
  }
  plan.capacity = capacity - capacity / 32;  // planned evictions may end out of order
  plan.fits = situation.host_bytes + situation.host_bytes / 8 <= plan.capacity;

  if (settings.placement == Placement::columns) {
    if (!gpus_only) {
      plan.owners.insert(plan.owners.end(), plan.open_nodes.begin(), plan.open_nodes.end());
    }
    plan.open_nodes.clear();
  } else if (gpus_only) {
    plan.open_nodes.clear();
  } else if (settings.placement == Placement::cost && !plan.owners.empty()) {
    // Bands need to know in advance where each task runs, so only what fits is shared.
    const bool may_share = plan.fits && worth_sharing(problem);
    const double ratio = may_share ? alone_ratio : 1;
    if (situation.on_device() || gpu_rate >= ratio * cpu_rate) {
      plan.open_nodes.clear();
    } else if (cpu_rate > ratio * gpu_rate) {
      plan.owners.clear();
    }
  }
  if (settings.policy != Policy::tilery && site.gpus.any() && !plan.owners.empty() && !plan.fits) {
    throw InvalidSetting("TILERY_POLICY must be 'tilery' for operands that do not fit the GPU");  // the others may hang
  }
  plan.lookahead = std::min(settings.lookahead, Range::unbounded);
  (situation.block > 0       ? plan_for_ranks
   : plan.open_nodes.empty() ? plan_for_owners
                             : plan_for_cpus)(plan, problem, situation, settings);
  return plan;
}

}  // namespace tilery::runtime
