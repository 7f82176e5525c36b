#include "runtime/call.hpp"

#include <fmt/format.h>

#include <chrono>
#include <mutex>
#include <thread>

namespace tilery::runtime {
namespace {

// Waking a thread takes a good part of a short call's time, so a waiter polls at first.
constexpr auto polling_time = std::chrono::milliseconds(2);

std::mutex links;  // guards the failures and followers of all calls
std::atomic<Index> faults = 0;

std::string& last_fault() {
  static auto& text = *new std::string;
  return text;
}

}  // namespace

StatusTile make_status_tile() {
  auto status = std::make_shared<Status>();
  const Region region{reinterpret_cast<std::byte*>(status.get()), 1, 1, 1, sizeof(Status)};
  return std::make_shared<Tiling>(region, TileShape{}, Location{}, std::move(status));
}

void Failure::raise() const {
  switch (status.cause) {
    case Cause::not_positive_definite:
      throw NumericalError(
          fmt::format("{}: the leading minor of order {} is not positive definite", routine, status.info), status.info);
    case Cause::singular:
      throw NumericalError(fmt::format("{}: the matrix is singular: pivot {} is zero", routine, status.info),
                           status.info);
    case Cause::bad_pivot:
      throw InvalidArgument("pivots", fmt::format("{}: pivot {} is {}, but must be from 1 to {}", routine, status.info,
                                                  status.value, status.limit));
    case Cause::none:
      break;
  }
  throw MachineError(fmt::format("{}: {}", routine, machine_error));
}

Call::Call(const char* routine, std::shared_ptr<const Settings> settings)
    : routine_(routine), settings_(std::move(settings)), faults_at_start_(faults) {}

StatusTile Call::follow(Call& earlier, bool inherits) {
  if (&earlier == this) return nullptr;
  const std::lock_guard lock(links);
  if (const auto& known = earlier.failure_; inherits && known) {
    // A report cannot have spoken for a call that is made after it.
    adopt(known->reported ? std::shared_ptr<Failure>(new Failure{known->routine, known->status, known->machine_error})
                          : known);
  }
  if (earlier.done_) return nullptr;
  expect();
  earlier.followers_.push_back({shared_from_this(), inherits});
  return inherits ? earlier.status_ : nullptr;
}

void Call::end_submission(StatusTile status, bool decided) {
  {
    const std::lock_guard lock(links);
    status_ = std::move(status);
    decided_ = decided;
  }
  arrive();
}

// Passes the failure on at once to all that read this call's output. They may start before this call is done.
void Call::adopt(const std::shared_ptr<Failure>& failure) {
  for (std::vector<Call*> calls{this}; !calls.empty();) {
    Call* call = calls.back();
    calls.pop_back();
    if (call->failure_) continue;
    call->failure_ = failure;
    call->doomed_ = true;
    for (const Follower& follower : call->followers_) {
      if (follower.inherits) calls.push_back(follower.call.get());
    }
  }
}

void Call::fail(const Status& status) {
  const std::lock_guard lock(links);
  adopt(std::shared_ptr<Failure>(new Failure{routine_, status}));
}

void Call::fail(const std::string& machine_error) {
  const std::lock_guard lock(links);
  adopt(std::shared_ptr<Failure>(new Failure{routine_, {}, machine_error}));
}

bool Call::doomed() const { return doomed_ || faults != faults_at_start_; }

std::vector<Call::Follower> Call::complete() {
  if (faults != faults_at_start_) {
    fail((std::lock_guard(links), std::string(last_fault())));
  } else if (decided_ && !doomed_) {
    const auto& status = *reinterpret_cast<const Status*>(status_->region().data);
    if (status.info != 0) fail(status);
  }
  tilings_.clear();
  const std::lock_guard lock(links);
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
    for (Follower& follower : call->complete()) waiting.push_back(std::move(follower));
  }
}

void Call::wait() const {
  const auto deadline = std::chrono::steady_clock::now() + polling_time;
  while (!done_ && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  done_.wait(false);
}

void fail_all_calls(const std::string& machine_error) {
  const std::lock_guard lock(links);
  last_fault() = machine_error;
  ++faults;
}

}  // namespace tilery::runtime
