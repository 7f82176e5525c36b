// Threads that sleep until there is work, and the locking of their queues, both without stalls for the waker.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>

#include "runtime/insist.hpp"
#include "tilery/types.hpp"

namespace tilery::runtime {

using Lock = std::unique_lock<std::mutex>;

/// For a mutex that is held only briefly: sleeping on it would cost a hundred times the wait.
inline Lock lock_eagerly(std::mutex& mutex) {
  constexpr std::chrono::microseconds patience(30);
  if (mutex.try_lock()) return {mutex, std::adopt_lock};
  for (const auto end = std::chrono::steady_clock::now() + patience; std::chrono::steady_clock::now() < end;) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
  }
  return Lock(mutex);
}

/// Each thread has its own condition variable. Notifying a shared one can block until a thread that was notified
/// earlier has got a core, which takes milliseconds on a busy machine. All calls hold the lock of the work's queue.
class Sleepers {
 public:
  void sleep(Lock& lock, int rank) {
    insist([&] {
      beds_.try_emplace(rank);
      asleep_.insert(rank);
    });
    beds_[rank].wait(lock, [&] { return !asleep_.contains(rank); });
  }

  /// Unlocks, and wakes up to `count` threads, those of the lowest ranks, but no more than two.
  void wake(Lock lock, Index count = 1) {
    std::array<std::condition_variable*, 2> chosen{};
    for (std::condition_variable*& bed : chosen) {
      if (count-- > 0 && !asleep_.empty()) bed = &beds_[asleep_.extract(asleep_.begin()).value()];
    }
    lock.unlock();
    for (std::condition_variable* bed : chosen) {
      if (bed != nullptr) bed->notify_one();
    }
  }

  [[nodiscard]] bool asleep(int rank) const { return asleep_.contains(rank); }

  void wake_all() {
    asleep_.clear();
    for (auto& [rank, bed] : beds_) bed.notify_one();
  }

 private:
  std::set<int> asleep_;
  std::map<int, std::condition_variable> beds_;
};

}  // namespace tilery::runtime
