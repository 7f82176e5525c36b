#include "runtime/scheduler.hpp"

#include <starpu.h>

#include <algorithm>
#include <chrono>
#include <limits>

#include "runtime/task.hpp"

namespace tilery::runtime {
namespace {

constexpr auto transfer_poll = std::chrono::microseconds(50);

Scheduler* instance = nullptr;

Task& ours(starpu_task* task) { return *static_cast<Task*>(task->cl_arg); }

}  // namespace

Scheduler::Activity::Activity(Scheduler& scheduler) : scheduler_(scheduler) {
  const std::lock_guard lock(scheduler_.mutex_);
  if (scheduler_.activities_++ == 0) scheduler_.activity_began_.notify_all();
}

Scheduler::Activity::~Activity() {
  const std::lock_guard lock(scheduler_.mutex_);
  if (--scheduler_.activities_ == 0) scheduler_.activity_ended_.notify_all();
}

void Scheduler::wait_until_idle() {
  std::unique_lock lock(mutex_);
  activity_ended_.wait(lock, [&] { return activities_ == 0; });
}

bool Scheduler::Sooner::operator()(const Task* a, const Task* b) const {
  return std::tie(a->urgency, a->sequence) < std::tie(b->urgency, b->sequence);
}

starpu_sched_policy* Scheduler::policy() {
  instance = this;
  static starpu_sched_policy policy{
      .init_sched = [](unsigned) {},
      .deinit_sched = [](unsigned) {},
      .push_task =
          [](starpu_task* task) {
            starpu_push_task_end(task);
            instance->push(ours(task));
            return 0;
          },
      .pop_task = [](unsigned) -> starpu_task* {
        const Task* task = instance->pop(starpu_worker_get_id());
        return task != nullptr ? task->submitted : nullptr;
      },
      .post_exec_hook = [](starpu_task* task, unsigned) { instance->finished(ours(task)); },
      .prefetches = 1,  // StarPU's own prefetching can pin a capped memory full, and hang
      .policy_name = "tilery",
      .policy_description = "earliest finish, by urgency and arrival",
      .worker_type = STARPU_WORKER_LIST};
  return &policy;
}

void Scheduler::open(std::vector<Node> nodes) {
  nodes_ = std::move(nodes);
  queues_.resize(nodes_.size());
  if (starpu_memory_nodes_get_numa_count() > 1) {
    movers_.assign(nodes_.size(), -1);
    for (unsigned worker = 0; worker < starpu_worker_get_count(); ++worker) {
      movers_[starpu_worker_get_memory_node(worker)] = static_cast<int>(worker);
    }
  }
  open_ = true;
}

void Scheduler::close() {
  const std::lock_guard lock(mutex_);
  open_ = false;
  activity_began_.notify_all();
  for (Queue& queue : queues_) queue.changed.notify_all();
}

void Scheduler::push(Task& task) {
  const std::lock_guard lock(mutex_);
  double earliest = std::numeric_limits<double>::infinity();
  for (const unsigned id : task.candidates) {
    const Node& node = nodes_[id];
    const double seconds = task.seconds_on(node);
    const double wait = queues_[id].backlog / (node.gpu != nullptr ? 1 : node.workers);
    const double finish = wait + seconds + (task.candidates.size() > 1 ? task.seconds_to_fetch(id) : 0);
    if (finish < earliest) {
      earliest = finish;
      task.node = id;
      task.seconds = seconds;
    }
  }
  Queue& queue = queues_[task.node];
  queue.tasks.insert(&task);
  queue.backlog += task.seconds;
  queue.changed.notify_one();
}

Task* Scheduler::pop(int worker) {
  if (!open_) return nullptr;
  const Node& node = nodes_[starpu_worker_get_memory_node(worker)];
  return node.gpu != nullptr ? pop_on_gpu(node, starpu_worker_get_subworkerid(worker)) : pop_on_cpu(node, worker);
}

Task* Scheduler::pop_on_cpu(const Node& node, int worker) {
  Queue& queue = queues_[node.id];
  std::unique_lock lock(mutex_);
  const auto has_work = [&] { return !open_ || !queue.tasks.empty(); };
  if (!movers_.empty() && movers_[node.id] == worker) {
    activity_began_.wait(lock, [&] { return !open_ || activities_ > 0; });
    queue.changed.wait_for(lock, transfer_poll, has_work);
  } else {
    queue.changed.wait(lock, has_work);
  }
  return queue.tasks.empty() ? nullptr : queue.tasks.extract(queue.tasks.begin()).value();
}

// One thread serves all the streams of a GPU and its transfers, so it sleeps only when no call is in flight.
// A stream gets one task at a time: the others fill its gaps, and the choice is made as late as possible.
Task* Scheduler::pop_on_gpu(const Node& node, int stream) {
  Queue& queue = queues_[node.id];
  std::unique_lock lock(mutex_);
  activity_began_.wait(lock, [&] { return !open_ || activities_ > 0; });
  if (queue.tasks.empty() || queue.running[stream] != nullptr) return nullptr;

  Index room = node.gpu->capacity();  // tasks that cannot all fit would wait for each other's memory
  bool busy = false;
  bool fetching = false;
  for (const Task* task : queue.running) {
    if (task == nullptr) continue;
    room -= task->footprint(node.id);
    busy = true;
    fetching |= !task->started && task->urgency != Urgency::urgent;
  }

  Task* chosen = nullptr;
  for (Task* task : queue.tasks) {
    if ((task->urgency == Urgency::urgent) != (stream == 0)) continue;
    // A gemm that is held to a few SMs stands for a slow card, so it must not run on several streams.
    if (busy && (task->footprint(node.id) > room || task->call->settings().gemm_sms > 0)) break;
    if (task->arrived(node.id)) {
      chosen = task;
      break;
    }
    if (chosen == nullptr && (stream == 0 || !fetching)) chosen = task;
  }
  if (chosen == nullptr) return nullptr;
  queue.tasks.erase(chosen);
  chosen->alone = !busy && queue.tasks.empty();
  return queue.running[stream] = chosen;
}

void Scheduler::finished(const Task& task) {
  const std::lock_guard lock(mutex_);
  Queue& queue = queues_[task.node];
  queue.backlog -= task.seconds;
  for (Task*& running : queue.running) {
    if (running == &task) running = nullptr;
  }
}

}  // namespace tilery::runtime
