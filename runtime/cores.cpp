#include "runtime/cores.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <memory>

#include "tilery/types.hpp"

namespace tilery::runtime {
namespace {

int cores_in_mask() {
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) throw MachineError("hwloc cannot start");
  const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> topology(handle, hwloc_topology_destroy);
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> mask(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_topology_load(handle) != 0) throw MachineError("hwloc cannot read this machine's topology");
  if (hwloc_get_cpubind(handle, mask.get(), HWLOC_CPUBIND_PROCESS) == 0) hwloc_topology_restrict(handle, mask.get(), 0);
  return static_cast<int>(hwloc_get_nbobjs_by_depth(handle, hwloc_get_type_or_below_depth(handle, HWLOC_OBJ_CORE)));
}

int cores_in_quota() {
  double quota = 0;
  double period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period) return static_cast<int>(std::ceil(quota / period));
  return std::numeric_limits<int>::max();
}

}  // namespace

int usable_cores() {
  static const int cores = std::max(1, std::min(cores_in_mask(), cores_in_quota()));
  return cores;
}

double core_rate() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return 50e9;
#endif
  return 30e9;
}

}  // namespace tilery::runtime
