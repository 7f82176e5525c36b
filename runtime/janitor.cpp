#include "runtime/janitor.hpp"

#include <starpu.h>

namespace tilery::runtime {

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
      const Scheduler::Activity awake(scheduler_, true);  // a transfer that StarPU began by itself must be able to end
      for (Handle handle : job.handles) {
        if (handle != nullptr) starpu_data_unregister_no_coherency(handle);
      }
    }
    job = {};
    lock.lock();
  }
}

}  // namespace tilery::runtime
