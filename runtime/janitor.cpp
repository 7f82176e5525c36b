#include "runtime/janitor.hpp"

#include <starpu.h>

#include <algorithm>

namespace tilery::runtime {
namespace {

bool touches_gpu(Handle handle, const std::vector<Node>& nodes) {
  return std::any_of(nodes.begin(), nodes.end(), [&](const Node& node) {
    int allocated = 0;
    int requested = 0;
    if (node.gpu != nullptr)
      starpu_data_query_status(handle, static_cast<int>(node.id), &allocated, nullptr, &requested);
    return allocated != 0 || requested != 0;
  });
}

}  // namespace

Janitor::Janitor(Scheduler& scheduler) : scheduler_(scheduler), thread_([this] { serve(); }) {}

Janitor::~Janitor() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Janitor::unregister(std::vector<Handle> handles, std::shared_ptr<void> owner) noexcept {
  const std::lock_guard lock(mutex_);
  insist([&] { jobs_.emplace_back(); });
  jobs_.back() = {std::move(handles), std::move(owner)};
  changed_.notify_one();
}

void Janitor::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    {
      // A transfer that StarPU began by itself must be able to end.
      const Scheduler::Activity awake(
          scheduler_,
          std::any_of(job.handles.begin(), job.handles.end(),
                      [&](Handle handle) { return handle != nullptr && touches_gpu(handle, scheduler_.nodes()); }) ||
              0);
      for (Handle handle : job.handles) {
        if (handle != nullptr) starpu_data_unregister_no_coherency(handle);
      }
    }
    job = {};
    lock.lock();
  }
}

}  // namespace tilery::runtime
