// The library's state in this process: settings, the regions in use, and the life of the machine.
#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "runtime/hazards.hpp"
#include "runtime/machine.hpp"

namespace tilery::runtime {

/// Reads the environment on first use.
std::shared_ptr<const Settings> current_settings();

/// Knows whether the calling thread holds it.
class ProcessMutex {
 public:
  void lock() {
    mutex_.lock();
    holder_ = std::this_thread::get_id();
  }
  void unlock() {
    holder_ = std::thread::id();
    mutex_.unlock();
  }
  [[nodiscard]] bool mine() const { return holder_ == std::this_thread::get_id(); }

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
};

class Process {
 public:
  /// Never destroyed, so that matrices with static lifetime can still reach it.
  static Process& instance();

  /// Guards hazards() and machine(). A call holds it while it submits, so calls have one order.
  std::unique_lock<ProcessMutex> lock() { return std::unique_lock(mutex_); }

  Hazards& hazards() { return hazards_; }

  /// Starts StarPU on first use, and again when other workers are wanted: no context is made before it is needed.
  Machine& machine(GpuSet gpus, const Settings& settings);

  /// Waits for all calls, brings all tiles home, and stops StarPU if it runs, and then does something. Takes the lock.
  void while_stopped(const std::function<void()>& action);

  /// Stops it if a fault has happened.
  void recover();

  /// Takes the lock.
  void wait_all();

  /// False during exit, when there are no workers and calls run on the calling thread.
  [[nodiscard]] bool has_workers() const { return has_workers_; }

  /// Waits for the calls on the region and brings it home. See Hazards::hand_back.
  std::shared_ptr<Call> settle(const Region& region, const detail::Storage* lender);

 private:
  std::shared_ptr<Call> gather(const Region& region);
  void stop_machine();
  static void at_exit();
  static void before_fork();
  static void after_fork();
  /// As in a signal handler or a callback, where waiting for the calls would never end.
  [[nodiscard]] bool inside_a_call() const;

  static const int fork_handlers;
  ProcessMutex mutex_;
  Hazards hazards_;
  std::atomic<bool> has_workers_ = true;
};

}  // namespace tilery::runtime
