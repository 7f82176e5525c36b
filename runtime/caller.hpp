// Runs the bodies of a brief call at once, without tasks: on the calling thread, or on a GPU while it waits.
#pragma once

#include <optional>

#include "runtime/counters.hpp"
#include "runtime/hazards.hpp"

namespace tilery::runtime {

class Caller {
 public:
  Status status;  // the first failure
  bool stopped = false;

  /// Runs on the GPU or, without one, with the help of free workers. Call with the process's lock held; the machine
  /// then runs until finish().
  void use(Scheduler& scheduler, Gpu* gpu);

  /// Where the bodies find an operand. For a GPU, one on the host is copied there. Call without the lock.
  Region place(const Operand& operand, const Settings& settings);

  /// Memory for the bodies, until finish().
  std::shared_ptr<void> allocate(Index bytes);

  /// Calls visit(block) on the host, for a block of such memory.
  void visit(const RawBlock& block, Index element, Access access, const std::function<void(const RawBlock&)>& visit);

  /// Calls body(worker).
  template <class Body>
  void run(const char* name, bool fallible, const Body& body) {
    if (stopped) return;
    if (gpu_ == nullptr) {
      ++counters().cpu_tasks;
      CpuWorker worker{{.after = &status}, scheduler_, host_node, false, smallest_share};
      worker.ask_for_help();
      body(worker);
    } else if constexpr (with_cuda) {
      run_on_gpu(name, fallible, std::cref(body));
    }
  }

  /// Returns when the outputs are where they came from.
  void finish();

 private:
  static constexpr double smallest_share = 4e5;  // flops

  struct Output {
    Region home, copy;
  };

  void run_on_gpu(const char* name, bool fallible, const std::function<void(GpuWorker&)>& body);

  Scheduler* scheduler_ = nullptr;
  Gpu* gpu_ = nullptr;
  std::optional<Scheduler::Activity> activity_;
  std::unique_ptr<LentStream> stream_;
  std::vector<Output> outputs_;
};

}  // namespace tilery::runtime
