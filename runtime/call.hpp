// One call of a routine while it is in flight, and how it ended.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/failure.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/tiling.hpp"
#include "tilery/settings.hpp"

namespace tilery::runtime {

/// A tiling of one Status.
using StatusTile = std::shared_ptr<Tiling>;

StatusTile make_status_tile();

class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(const char* routine, std::shared_ptr<const Settings> settings);

  /// A call of the runtime's own, whose tasks only move tiles. submit(call) submits them.
  template <class Submit>
  static std::shared_ptr<Call> chore(Submit submit) {
    auto call = std::make_shared<Call>("wait", nullptr);
    try {
      submit(*call);
    } catch (...) {
      call->end_submission(nullptr, false);
      throw;
    }
    call->end_submission(nullptr, false);
    return call;
  }

  [[nodiscard]] const Settings& settings() const { return *settings_; }

  /// Keeps the workers awake until this call is done.
  void activate(Scheduler& scheduler, bool with_gpus) { activity_.emplace(scheduler, with_gpus); }
  void keep(std::shared_ptr<Tiling> tiling) { tilings_.push_back(std::move(tiling)); }

  /// This call is not done before `earlier`. If it `inherits`, it shares a failure of `earlier`; while that is
  /// undecided, the tile that will tell is returned.
  StatusTile follow(Call& earlier, bool inherits);

  /// The call is done when each expect() has had its arrive(), and end_submission() has been called.
  void expect() { ++outstanding_; }
  void arrive();
  /// `status` is what later calls must test. If the call has `decided` it, it will be at home by the end.
  void end_submission(StatusTile status, bool decided);

  /// The first failure counts.
  void fail(const Status& status, std::string_view machine_error = {});
  void fail(std::string_view machine_error) { fail({}, machine_error); }
  /// Whether a failure is already known on the host, so that the remaining tasks need do nothing.
  [[nodiscard]] bool doomed() const;

  [[nodiscard]] bool done() const { return done_; }
  void wait(bool polls = true) const;
  /// Null, or the failure. Final once the call is done.
  [[nodiscard]] Failure* failure() const { return doomed_ ? failure_.get() : nullptr; }

 private:
  struct Follower {
    std::shared_ptr<Call> call;
    bool inherits;
  };

  void adopt(const std::shared_ptr<Failure>& failure);
  std::vector<Follower> complete();

  const char* routine_;
  std::shared_ptr<const Settings> settings_;
  std::optional<Scheduler::Activity> activity_;
  std::vector<std::shared_ptr<Tiling>> tilings_;
  std::vector<Follower> followers_;
  StatusTile status_;
  bool decided_ = false;
  std::shared_ptr<Failure> failure_;
  std::atomic<Index> outstanding_ = 1;
  std::atomic<bool> doomed_ = false, done_ = false;
};

}  // namespace tilery::runtime
