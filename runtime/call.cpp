#include "runtime/call.hpp"

#include <chrono>
#include <mutex>
#include <thread>

#include "runtime/insist.hpp"
#include "runtime/locks.hpp"

namespace tilery::runtime {
namespace {

// Waking a thread takes a good part of a short call's time, so a waiter polls at first.
constexpr auto polling_time = std::chrono::milliseconds(2);

}  // namespace

StatusTile make_status_tile() {
  auto status = std::make_shared<Status>();
  const Region region{reinterpret_cast<std::byte*>(status.get()), 1, 1, 1, sizeof(Status)};
  return std::make_shared<Tiling>(region, TileShape{}, Location{}, std::move(status));
}

Call::Call(const char* routine, std::shared_ptr<const Settings> settings)
    : routine_(routine), settings_(std::move(settings)) {}

StatusTile Call::follow(Call& earlier, bool inherits) {
  if (&earlier == this) return nullptr;
  const auto lock = lock_of(Guarded::links);
  if (const auto& known = earlier.failure_; inherits && known) {
    // A report cannot have spoken for a call that is made after it.
    adopt(known->reported && !failure_ ? make_failure(known->routine, known->status, known->machine_error) : known);
  }
  if (earlier.done_) return nullptr;
  earlier.followers_.push_back({shared_from_this(), inherits});
  expect();
  return inherits ? earlier.status_ : nullptr;
}

void Call::end_submission(StatusTile status, bool decided) {
  {
    const auto lock = lock_of(Guarded::links);
    status_ = std::move(status);
    decided_ = decided;
  }
  arrive();
}

// Passes the failure on at once to all that read this call's output. They may start before this call is done.
void Call::adopt(const std::shared_ptr<Failure>& failure) {
  for (auto calls = insist([&] { return std::vector{this}; }); !calls.empty();) {
    Call* call = calls.back();
    calls.pop_back();
    if (call->failure_) continue;
    call->failure_ = failure;
    call->doomed_ = true;
    for (const Follower& follower : call->followers_) {
      if (follower.inherits) insist([&] { calls.push_back(follower.call.get()); });
    }
  }
}

void Call::fail(const Status& status, std::string_view machine_error) {
  const auto lock = lock_of(Guarded::links);
  if (!failure_) adopt(make_failure(routine_, status, machine_error));
}

bool Call::doomed() const { return doomed_ || faulted(); }

std::vector<Call::Follower> Call::complete() {
  if (faulted() && settings_) {
    fail(insist(last_fault));
  } else if (decided_ && !doomed_) {
    const auto& status = *reinterpret_cast<const Status*>(status_->region().data);
    if (status.info != 0) fail(status);
  }
  tilings_.clear();
  const auto lock = lock_of(Guarded::links);
  status_.reset();
  activity_.reset();
  done_ = true;
  done_.notify_all();
  return std::move(followers_);
}

void Call::arrive() {
  if (--outstanding_ > 0) return;
  // A loop, not recursion: a long chain of calls may all end here.
  for (std::vector<Follower> waiting = complete(); !waiting.empty();) {
    const std::shared_ptr<Call> call = std::move(waiting.back().call);
    waiting.pop_back();
    if (--call->outstanding_ > 0) continue;
    for (Follower& follower : call->complete()) insist([&] { waiting.push_back(std::move(follower)); });
  }
}

void Call::wait(bool polls) const {
  const auto deadline = std::chrono::steady_clock::now() + polling_time;
  while (polls && !done_ && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  done_.wait(false);
}

}  // namespace tilery::runtime
