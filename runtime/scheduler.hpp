// Our StarPU scheduling policy. A ready task goes to the memory node where its analytic cost says that it will finish
// first. There, urgent tasks go first, and a GPU prefers tasks whose tiles have arrived. Idle workers sleep, which
// leaves their cores to the copy threads.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/gpu.hpp"

struct starpu_sched_policy;

namespace tilery::runtime {

struct Task;

/// A memory, and the workers that compute in it.
struct Node {
  unsigned id = 0;
  Gpu* gpu = nullptr;
  int workers = 0;
};

class Scheduler {
 public:
  /// Workers that move tiles stay awake while one of these exists.
  class Activity {
   public:
    explicit Activity(Scheduler& scheduler);
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;
    ~Activity();

   private:
    Scheduler& scheduler_;
  };

  starpu_sched_policy* policy();

  /// Workers get no tasks before open(), and do not sleep after close().
  void open(std::vector<Node> nodes);
  void close();

  /// Until no Activity is left.
  void wait_until_idle();

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

 private:
  struct Sooner {
    bool operator()(const Task* a, const Task* b) const;
  };

  struct Queue {
    std::set<Task*, Sooner> tasks;
    double backlog = 0;  // seconds of work, queued or running
    std::condition_variable changed;
    std::vector<Task*> running = std::vector<Task*>(Gpu::workers);  // on a GPU, by worker
  };

  void push(Task& task);
  Task* pop(int worker);
  Task* pop_on_cpu(const Node& node, int worker);
  Task* pop_on_gpu(const Node& node, int stream);
  void finished(const Task& task);

  std::vector<Node> nodes_;
  std::deque<Queue> queues_;
  std::vector<int> movers_;  // the CPU workers that carry out transfers between host memories
  std::mutex mutex_;
  std::condition_variable activity_began_, activity_ended_;
  int activities_ = 0;
  std::atomic<bool> open_ = false;
};

}  // namespace tilery::runtime
