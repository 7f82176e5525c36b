#include "runtime/scheduler.hpp"

#include <starpu.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <thread>

#include "runtime/cores.hpp"
#include "runtime/task.hpp"

namespace tilery::runtime {
namespace {

constexpr auto transfer_poll = std::chrono::microseconds(20);

// Waking a core takes as long as a small task, so one that has just worked polls for this long before it sleeps.
constexpr auto task_poll = std::chrono::microseconds(200);
// A tile that moves will probably have to move back, and it takes the time of the cores that copy it.
constexpr double transfer_weight = 12;

Scheduler* instance = nullptr;

Task& ours(starpu_task* task) { return *static_cast<Task*>(task->cl_arg); }

}  // namespace

Scheduler::Activity::Activity(Scheduler& scheduler, bool with_gpus) : scheduler_(scheduler), with_gpus_(with_gpus) {
  const std::lock_guard lock(scheduler_.mutex_);
  if (scheduler_.activities_++ == 0) {
    scheduler_.activity_began_.notify_all();
    if (scheduler_.chosen_ != Policy::tilery) starpu_resume();
  }
  if (with_gpus_ && scheduler_.gpu_activities_++ == 0) scheduler_.gpu_activity_began_.notify_all();
}

Scheduler::Activity::~Activity() {
  const std::lock_guard lock(scheduler_.mutex_);
  if (with_gpus_ && --scheduler_.gpu_activities_ == 0) scheduler_.cores_freed_.notify_all();
  if (--scheduler_.activities_ == 0) {
    if (scheduler_.chosen_ != Policy::tilery) starpu_pause();
    scheduler_.activity_ended_.notify_all();
  }
}

Scheduler::Submission::Submission(Scheduler& scheduler) : scheduler_(scheduler) {
  const std::lock_guard lock(scheduler_.mutex_);
  scheduler_.submitting_ = true;
}

Scheduler::Submission::~Submission() {
  const std::lock_guard lock(scheduler_.mutex_);
  scheduler_.submitting_ = false;
  scheduler_.cores_freed_.notify_all();
}

bool Scheduler::cores_are_helping() const { return 2 * queues_[host_node].shared_tasks > nodes_[host_node].workers; }

void Scheduler::wait_until_idle() {
  std::unique_lock lock(mutex_);
  activity_ended_.wait(lock, [&] { return activities_ == 0; });
}

bool Scheduler::Sooner::operator()(const Task* a, const Task* b) const {
  return std::tie(a->urgency, a->sequence) < std::tie(b->urgency, b->sequence);
}

void Scheduler::install(starpu_conf& configuration) {
  if (chosen_ != Policy::tilery) {
    configuration.sched_policy_name = name_of(chosen_);
    return;
  }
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
  configuration.sched_policy = &policy;
}

void Scheduler::open(std::vector<Node> nodes) {
  nodes_ = std::move(nodes);
  queues_.resize(nodes_.size());
  for (const Node& node : nodes_) gpus_ += node.gpu != nullptr ? 1 : 0;
  if (starpu_memory_nodes_get_numa_count() > 1) {
    movers_.assign(nodes_.size(), -1);
    for (unsigned worker = 0; worker < starpu_worker_get_count(); ++worker) {
      movers_[starpu_worker_get_memory_node(worker)] = static_cast<int>(worker);
    }
  }
  open_ = true;
  if (chosen_ != Policy::tilery) starpu_pause();
}

void Scheduler::close() {
  const std::lock_guard lock(mutex_);
  if (open_.exchange(false) && chosen_ != Policy::tilery) starpu_resume();
  activity_began_.notify_all();
  gpu_activity_began_.notify_all();
  cores_freed_.notify_all();
  for (Queue& queue : queues_) queue.sleepers.wake_all();
}

void Scheduler::Queue::account(const Task& task, int sign) {
  if (task.fetch_when_ready && task.candidates.size() > 1) shared_tasks += sign;
  backlog += sign * task.seconds;
  if (task.urgency == Urgency::urgent) urgent_backlog += sign * task.seconds;
}

void Scheduler::choose_node(Task& task) {
  double earliest = std::numeric_limits<double>::infinity();
  for (const unsigned id : task.candidates) {
    const double seconds = task.seconds_on(nodes_[id]);
    const double ahead = task.urgency == Urgency::urgent ? queues_[id].urgent_backlog : queues_[id].backlog;
    const double transfers = task.candidates.size() > 1 ? transfer_weight * task.seconds_to_fetch(id) : 0;
    const double finish = ahead / (nodes_[id].gpu != nullptr ? 1 : nodes_[id].workers) + seconds + transfers;
    if (finish < earliest) {
      earliest = finish;
      task.node = id;
      task.seconds = seconds;
    }
  }
  queues_[task.node].account(task, 1);
}

void Scheduler::push(Task& task) {
  Lock lock = lock_eagerly(mutex_);
  choose_node(task);
  if (task.fetch_when_ready) {
    lock.unlock();
    starpu_prefetch_task_input_on_node_prio(task.submitted, task.node, task.submitted->priority);
    lock = lock_eagerly(mutex_);
  }
  Queue& queue = queues_[task.node];
  insist([&] { queue.tasks.insert(&task); });
  queue.restock();
  queue.sleepers.wake(std::move(lock));
}

void CpuWorker::share(Index turns, const std::function<void(Index)>& turn) const {
  SharedLoop loop{turns, turn};
  turns > 1 ? scheduler->share(node, loop) : loop.take_turns();
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void Scheduler::share(unsigned node, SharedLoop& loop) {
  Queue& queue = queues_[node];
  Lock lock = lock_eagerly(mutex_);
  queue.loops.push_back(&loop);
  queue.restock();
  take_turns(queue, loop, std::move(lock));
  while (loop.helpers > 0) std::this_thread::yield();
}

// Until none is left. Each worker that joins wakes two more.
void Scheduler::take_turns(Queue& queue, SharedLoop& loop, Lock lock) {
  queue.sleepers.wake(std::move(lock), loop.turns - loop.next - 1);
  loop.take_turns();
  const Lock again = lock_eagerly(mutex_);
  std::erase(queue.loops, &loop);
  queue.restock();
}

void Scheduler::settle_in(int worker) const {
  thread_local bool settled = false;
  if (std::exchange(settled, true)) return;
  if (nodes_[starpu_worker_get_memory_node(worker)].gpu != nullptr) return bind_driver(gpus_, false);
  bind_worker(starpu_worker_get_devid(worker), static_cast<int>(starpu_cpu_worker_get_count()));
  set_lane(Lane::core, starpu_worker_get_devid(worker));
}

Task* Scheduler::pop(int worker) {
  if (!open_) return nullptr;
  const Node& node = nodes_[starpu_worker_get_memory_node(worker)];
  settle_in(worker);
  return node.gpu != nullptr ? pop_on_gpu(node, starpu_worker_get_subworkerid(worker)) : pop_on_cpu(node, worker);
}

Task* Scheduler::pop_on_cpu(const Node& node, int worker) {
  Queue& queue = queues_[node.id];
  const bool moves = !movers_.empty() && movers_[node.id] == worker;
  const auto deadline = std::chrono::steady_clock::now() + (moves ? transfer_poll : task_poll);
  while (!queue.stocked && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();

  Lock lock = lock_eagerly(mutex_);
  if (moves) {
    activity_began_.wait(lock, [&] { return !open_ || activities_ > 0; });
  } else if (std::chrono::steady_clock::now() >= deadline) {  // else another worker was quicker, and this one polls on
    while (open_ && !queue.stocked) queue.sleepers.sleep(lock, -worker);  // the first cores are wanted by GPUs
  }
  if (!queue.stocked) return nullptr;

  const auto rests = [&] {
    return open_ && gpu_activities_ > 0 && movers_.empty() &&
           makes_way_for_gpus(starpu_worker_get_devid(worker), node.workers, gpus_, submitting_);
  };
  if (rests()) {
    queue.sleepers.wake(std::move(lock));
    Lock resting(mutex_);
    cores_freed_.wait(resting, [&] { return !rests(); });
    return nullptr;
  }
  if (!queue.loops.empty()) {
    SharedLoop& loop = *queue.loops.front();
    ++loop.helpers;
    const TraceSpan span("help", "help");
    take_turns(queue, loop, std::move(lock));
    --loop.helpers;
    return nullptr;
  }
  Task* task = queue.tasks.extract(queue.tasks.begin()).value();
  queue.restock();
  return task;
}

// Moves to a GPU's queue the most pressing task that waits for CPUs, if it may run there.
void Scheduler::steal_for(const Node& node) {
  Queue& from = queues_[host_node];
  if (from.tasks.empty()) return;
  Task& task = **from.tasks.begin();
  if (task.candidates.back() != node.id) return;
  queues_[node.id].tasks.insert(from.tasks.extract(&task));
  from.account(task, -1);
  from.restock();
  task.node = node.id;
  task.seconds = task.seconds_on(node);
  queues_[node.id].account(task, 1);
}

// One thread serves all the streams of a GPU and its transfers, so it sleeps only when no call is in flight.
// A stream gets one task at a time: the others fill its gaps, and the choice is made as late as possible.
Task* Scheduler::pop_on_gpu(const Node& node, int stream) {
  thread_local bool was_crowded = false;
  const bool crowded = queues_[host_node].shared_tasks > 0 && !submitting_;
  if (crowded != std::exchange(was_crowded, crowded)) bind_driver(gpus_, crowded);

  Queue& queue = queues_[node.id];
  Lock lock = lock_eagerly(mutex_);
  gpu_activity_began_.wait(lock, [&] { return !open_ || gpu_activities_ > 0; });
  if (queue.running[stream] != nullptr) return nullptr;
  if (queue.tasks.empty() && stream > 0) steal_for(node);
  if (queue.tasks.empty()) return nullptr;

  Index claimed = 0;  // tasks that are still fetching, and cannot all fit, would wait for each other's memory
  bool busy = false;
  bool fetching = false;
  for (const Task* task : queue.running) {
    busy |= task != nullptr;
    if (task == nullptr || task->started) continue;
    claimed += task->footprint(node.id);
    fetching |= task->urgency != Urgency::urgent;
  }

  Task* chosen = nullptr;
  for (Task* task : queue.tasks) {
    if ((task->urgency == Urgency::urgent) != (stream == 0)) continue;
    if (claimed > 0 && claimed + task->footprint(node.id) > node.gpu->pool().capacity()) break;
    if (task->arrived(node.id)) {
      chosen = task;
      break;
    }
    if (chosen == nullptr && (stream == 0 || !fetching)) chosen = task;
  }
  if (chosen == nullptr) return nullptr;
  queue.tasks.erase(chosen);
  queue.restock();
  chosen->alone = !busy && queue.tasks.empty();
  return queue.running[stream] = chosen;
}

void Scheduler::finished(const Task& task) {
  const auto lock = lock_eagerly(mutex_);
  Queue& queue = queues_[task.node];
  queue.account(task, -1);
  for (Task*& running : queue.running) {
    if (running == &task) running = nullptr;
  }
}

}  // namespace tilery::runtime
