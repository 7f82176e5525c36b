#include "runtime/cores.hpp"

#include <hwloc.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "runtime/rates.hpp"

namespace tilery::runtime {
namespace {

using Mask = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

std::atomic<int> known_cores = 0;
std::atomic<Portion> server_portion = Portion{};

// The part of the machine that was in the process's mask at first use.
hwloc_topology_t whole_topology() {
  static hwloc_topology_t loaded = [] {
    hwloc_topology_t handle = nullptr;
    if (hwloc_topology_init(&handle) != 0 || hwloc_topology_load(handle) != 0) {
      throw MachineError("hwloc cannot read this machine's topology");
    }
    const Mask mask(hwloc_bitmap_alloc(), hwloc_bitmap_free);
    if (hwloc_get_cpubind(handle, mask.get(), HWLOC_CPUBIND_PROCESS) == 0) {
      hwloc_topology_restrict(handle, mask.get(), 0);
    }
    return handle;
  }();
  return loaded;
}

std::atomic<hwloc_topology_t> portion_of_topology = nullptr;

hwloc_topology_t topology() { return portion_of_topology != nullptr ? portion_of_topology.load() : whole_topology(); }

int core_depth() { return hwloc_get_type_or_below_depth(topology(), HWLOC_OBJ_CORE); }
int cores_in_mask() { return static_cast<int>(hwloc_get_nbobjs_by_depth(topology(), core_depth())); }
int first_core(int share, int shares) { return share * cores_in_mask() / shares; }

// Cuts the cores into `shares`, and gives those that are wanted.
template <class Wanted>
Mask mask_of(int shares, Wanted wanted) {
  Mask mask(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  for (int share = 0; share < shares; ++share) {
    for (int core = first_core(share, shares); wanted(share) && core < first_core(share + 1, shares); ++core) {
      hwloc_bitmap_or(mask.get(), mask.get(), hwloc_get_obj_by_depth(topology(), core_depth(), core)->cpuset);
    }
  }
  return mask;
}

// Keeps the calling thread to them. An unbound thread works too.
template <class Wanted>
void bind(int shares, Wanted wanted) {
  const Mask mask = shares <= cores_in_mask() ? mask_of(shares, wanted) : mask_of(1, [](int) { return true; });
  hwloc_set_cpubind(topology(), mask.get(), HWLOC_CPUBIND_THREAD);
}

// The shares go to the drivers, to each GPU's first copy thread, to its second, and so on. The last is the caller's.
int gpu_shares(int gpus) { return gpus * (1 + copy_threads_a_gpu(gpus)) + 1; }

}  // namespace

int usable_cores() {
  if (known_cores == 0) limit_cores(0);
  return known_cores;
}

void limit_cores(Index most) {
  static const int quota = cores_in_quota("/");
  const int cores = std::max(1, std::min(cores_in_mask(), quota / server_portion.load().count));
  known_cores = most > 0 && most < cores ? static_cast<int>(most) : cores;
}

void take_portion(Portion of_server, Portion of_mask) {
  hwloc_topology_t part = nullptr;
  if (hwloc_topology_dup(&part, whole_topology()) != 0) throw std::bad_alloc();
  if (hwloc_topology_t earlier = portion_of_topology.exchange(nullptr)) hwloc_topology_destroy(earlier);
  const int shares = std::min(of_mask.count, cores_in_mask());
  hwloc_topology_restrict(part, mask_of(shares, [&](int share) { return share == of_mask.index % shares; }).get(), 0);
  portion_of_topology = part;
  server_portion = of_server;
  limit_cores(0);
}

Portion portion_of_server() { return server_portion; }

std::string describe_mask() {
  std::string text(hwloc_bitmap_snprintf(nullptr, 0, hwloc_topology_get_topology_cpuset(whole_topology())) + 1, '\0');
  hwloc_bitmap_snprintf(text.data(), text.size(), hwloc_topology_get_topology_cpuset(whole_topology()));
  return text;
}

int copy_threads_a_gpu(int gpus) {
  constexpr int most = 14;  // these saturate the link and the memory in both directions
  return std::clamp((usable_cores() - 1 - gpus) / gpus, 1, most);
}

void bind_worker(int worker, int workers) {
  bind(workers, [&](int share) { return share == worker; });
}

void bind_driver(int gpus, bool crowded) {
  bind(gpu_shares(gpus), [&](int share) { return share < gpus || (!crowded && share == gpu_shares(gpus) - 1); });
}

void bind_copy_thread(int thread, int gpu, int gpus) {
  bind(gpu_shares(gpus), [&](int share) { return share == (1 + thread) * gpus + gpu; });
}

bool makes_way_for_gpus(int worker, int workers, int gpus, bool for_caller) {
  if (for_caller && workers >= 8 * gpus && worker == workers - 1) return true;
  const int threads = workers >= 8 * gpus ? 2 * gpus : workers > gpus ? gpus : 0;
  for (int share = 0; share < threads; ++share) {
    if (worker == share * workers / gpu_shares(gpus)) return true;
  }
  return false;
}

double core_rate() {
  static const double rate = [] {
    constexpr Index order = 192;
    constexpr double crowded = 0.6;  // when all cores work, and on tiles that come from memory
    std::vector<double> squares(2 * order * order);
    CpuWorker worker;
    return crowded * best_rate(order, [&] { run_sample(worker, order, squares.data()); });
  }();
  return rate;
}

}  // namespace tilery::runtime
