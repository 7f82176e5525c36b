// Our StarPU scheduling policy. A ready task goes to the memory node where its analytic cost says that it will finish
// first. There, urgent tasks go first, and a GPU prefers tasks whose tiles have arrived. An idle GPU takes tasks that
// wait for CPUs. Idle workers sleep, which leaves their cores to the copy threads.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/gpu.hpp"
#include "runtime/shared_loop.hpp"
#include "runtime/sleepers.hpp"

struct starpu_conf;

namespace tilery::runtime {

struct Task;

inline constexpr unsigned host_node = 0;

/// A memory, and the workers that compute in it.
struct Node {
  unsigned id = 0;
  Gpu* gpu = nullptr;
  int workers = 0;
  double rate = 0;  // of gemm on one core, or on the whole GPU, in flop/s

  [[nodiscard]] double gemm_rate(const Settings& settings) const {
    const bool held = gpu != nullptr && settings.gemm_sms > 0 && settings.gemm_sms < gpu->card().sms;
    return held ? rate * static_cast<double>(settings.gemm_sms) / gpu->card().sms : rate;
  }
};

class Scheduler {
 public:
  /// Workers that move tiles stay awake while one of these exists; the GPUs' drivers only for one `with_gpus`.
  class Activity {
   public:
    Activity(Scheduler& scheduler, bool with_gpus);
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;
    ~Activity();

   private:
    Scheduler& scheduler_;
    bool with_gpus_;
  };

  /// While a call that CPUs and GPUs share is submitted, one more worker rests. The caller would else take the core
  /// of a driver or of a copy thread.
  class Submission {
   public:
    explicit Submission(Scheduler& scheduler);
    Submission(const Submission&) = delete;
    Submission& operator=(const Submission&) = delete;
    ~Submission();

   private:
    Scheduler& scheduler_;
  };

  /// With one of StarPU's own policies, this only pauses the workers between calls.
  explicit Scheduler(Policy chosen) : chosen_(chosen) {}

  [[nodiscard]] Policy chosen() const { return chosen_; }
  void install(starpu_conf& configuration);

  /// For a worker to call before it works. It binds its thread.
  void settle_in(int worker) const;

  /// Workers get no tasks before open(), and do not sleep after close().
  void open(std::vector<Node> nodes);
  void close();

  /// Until no Activity is left.
  void wait_until_idle();

  /// Runs the loop on the calling worker, and on those of its node that are or become free.
  void share(unsigned node, SharedLoop& loop);

  [[nodiscard]] bool cores_have_work() const { return queues_[host_node].stocked; }
  /// Whether most cores are busy with a call that they share with GPUs.
  [[nodiscard]] bool cores_are_helping() const;
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

 private:
  struct Sooner {
    bool operator()(const Task* a, const Task* b) const;
  };

  struct Queue {
    std::set<Task*, Sooner> tasks;
    double backlog = 0, urgent_backlog = 0;  // seconds of work, queued or running
    std::atomic<int> shared_tasks = 0;       // those of them that might have gone to another node
    std::vector<SharedLoop*> loops;
    std::atomic<bool> stocked = false;  // may be polled without the lock
    Sleepers sleepers;
    std::vector<Task*> running = std::vector<Task*>(Gpu::workers);  // on a GPU, by worker

    void account(const Task& task, int sign);
    void restock() { stocked = !tasks.empty() || !loops.empty(); }
  };

  void push(Task& task);
  void choose_node(Task& task);
  void take_turns(Queue& queue, SharedLoop& loop, Lock lock);
  void steal_for(const Node& node);
  Task* pop(int worker);
  Task* pop_on_cpu(const Node& node, int worker);
  Task* pop_on_gpu(const Node& node, int stream);
  void finished(const Task& task);

  Policy chosen_;
  std::vector<Node> nodes_;
  std::deque<Queue> queues_;
  std::vector<int> movers_;  // the CPU workers that carry out transfers between host memories
  int gpus_ = 0;
  std::mutex mutex_;
  std::condition_variable activity_began_, activity_ended_, gpu_activity_began_, cores_freed_;
  int activities_ = 0, gpu_activities_ = 0;
  std::atomic<bool> open_ = false, submitting_ = false;
};

}  // namespace tilery::runtime
