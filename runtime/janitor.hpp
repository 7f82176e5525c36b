// A thread that unregisters handles, which costs microseconds each, so that no call waits for that.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "runtime/scheduler.hpp"
#include "runtime/tiling.hpp"

namespace tilery::runtime {

class Janitor {
 public:
  explicit Janitor(Scheduler& scheduler);
  /// Finishes what is queued.
  ~Janitor();

  /// Null handles are passed over. `owner` is let go afterwards.
  void unregister(std::vector<Handle> handles, std::shared_ptr<void> owner) noexcept;

 private:
  struct Job {
    std::vector<Handle> handles;
    std::shared_ptr<void> owner;
  };

  void serve();

  Scheduler& scheduler_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace tilery::runtime
