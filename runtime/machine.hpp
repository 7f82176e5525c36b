// StarPU while it runs, with its memory nodes, GPUs and helper threads.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/gpu.hpp"
#include "runtime/janitor.hpp"
#include "runtime/scheduler.hpp"

namespace tilery::runtime {

inline constexpr unsigned host_node = 0;

class Machine {
 public:
  /// Null before start() and after stop().
  static Machine* running();
  static void start(bool with_gpus);
  /// No call may be in flight, and no tiling left.
  static void stop();

  explicit Machine(bool with_gpus);
  ~Machine();

  [[nodiscard]] bool looked_for_gpus() const { return looked_for_gpus_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return scheduler_.nodes(); }
  [[nodiscard]] Gpu* gpu_of_node(unsigned node) const { return nodes()[node].gpu; }
  [[nodiscard]] unsigned node_of_device(int device) const;

  Scheduler& scheduler() { return scheduler_; }
  Janitor& janitor() { return *janitor_; }

 private:
  bool looked_for_gpus_;
  std::vector<std::unique_ptr<Gpu>> gpus_;
  Scheduler scheduler_;
  std::optional<Janitor> janitor_;
};

}  // namespace tilery::runtime
