// The CPU quota of the process's control group.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>

#include "runtime/cores.hpp"

int tilery::runtime::cores_in_quota(const std::filesystem::path& root) {
  double cores = std::numeric_limits<int>::max();
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, name;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, name);) {
    // Any group above ours may set one too. Version 1 has a tree for each controller, and two files.
    for (std::filesystem::path group = name; group.is_absolute(); group = group.parent_path()) {
      const auto folder = root / "sys/fs/cgroup" / controllers / group.relative_path();
      double quota = 0;
      double period = 0;
      std::ifstream(folder / (controllers.empty() ? "cpu.max" : "cpu.cfs_quota_us")) >> quota >> period;
      if (!controllers.empty()) std::ifstream(folder / "cpu.cfs_period_us") >> period;
      if (quota > 0 && period > 0) cores = std::min(cores, std::ceil(quota / period));
      if (!group.has_relative_path()) break;
    }
  }
  return static_cast<int>(cores);
}
