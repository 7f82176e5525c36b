// StarPU while it runs, with its memory nodes, GPUs and helper threads.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/gpu.hpp"
#include "runtime/janitor.hpp"
#include "runtime/scheduler.hpp"

namespace tilery::runtime {

class Machine {
 public:
  /// Null before start() and after stop().
  static Machine* running();
  static void start(GpuSet gpus);
  /// No call may be in flight, and no tiling left.
  static void stop();

  explicit Machine(GpuSet gpus);
  ~Machine();

  /// The GPUs that it was asked to open. Some may have refused.
  [[nodiscard]] GpuSet wanted_gpus() const { return wanted_gpus_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return scheduler_.nodes(); }
  [[nodiscard]] Gpu* gpu_of_node(unsigned node) const { return nodes()[node].gpu; }
  /// Null if none of them is open.
  [[nodiscard]] Gpu* first_gpu_of(GpuSet devices) const;
  [[nodiscard]] unsigned node_of_device(int device) const;

  Scheduler& scheduler() { return scheduler_; }
  Janitor& janitor() { return *janitor_; }

 private:
  GpuSet wanted_gpus_;
  std::vector<std::unique_ptr<Gpu>> gpus_;
  Scheduler scheduler_;
  std::optional<Janitor> janitor_;
};

}  // namespace tilery::runtime
