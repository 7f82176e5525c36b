// StarPU while it runs, with its memory nodes, GPUs and helper threads.
#pragma once

#include <csignal>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/gpu.hpp"
#include "runtime/janitor.hpp"
#include "runtime/scheduler.hpp"

namespace tilery::runtime {

/// Threads that are started meanwhile leave the application's signals to its own threads.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

class Machine {
 public:
  /// Null before start() and after stop().
  static Machine* running();
  static void start(GpuSet gpus, const Settings& settings);
  /// No call may be in flight, and no tiling left.
  static void stop();

  Machine(GpuSet gpus, const Settings& settings);
  ~Machine() { close(); }

  [[nodiscard]] bool suits(const Settings& settings) const {
    return settings.workers == workers_ && settings.policy == scheduler_.chosen();
  }

  /// Records in the trace what the GPUs have finished.
  void read_clocks() const;

  /// The GPUs that it was asked to open. Some may have refused.
  [[nodiscard]] GpuSet wanted_gpus() const { return wanted_gpus_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return scheduler_.nodes(); }
  [[nodiscard]] Gpu* gpu_of_node(unsigned node) const { return nodes()[node].gpu; }
  /// Null if none of them is open.
  [[nodiscard]] Gpu* first_gpu_of(GpuSet devices) const;
  /// For one that is open.
  [[nodiscard]] unsigned node_of_device(int device) const;
  /// Throws, saying why, if none of them is open. The next call then tries again.
  void require_one_of(GpuSet devices);

  Scheduler& scheduler() { return scheduler_; }
  Janitor& janitor() { return *janitor_; }

 private:
  void open();
  void close();

  Index workers_;
  GpuSet wanted_gpus_;
  std::string why_not_open_;
  std::vector<std::unique_ptr<Gpu>> gpus_;
  Scheduler scheduler_;
  std::optional<Janitor> janitor_;
};

}  // namespace tilery::runtime
