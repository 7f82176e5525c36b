#include "tilery/result.hpp"

#include "runtime/counters.hpp"
#include "runtime/process.hpp"

namespace tilery {
namespace {

const runtime::Failure* outcome(const std::shared_ptr<runtime::Call>& call) {
  runtime::Failure* failure = nullptr;
  if (call) {
    call->wait();
    failure = call->failure();
    if (failure != nullptr) failure->reported = failure->by_result = true;
  }
  runtime::Process& process = runtime::Process::instance();
  if (!process.hazards().empty()) {
    const auto held = process.lock();
    process.hazards().sweep(true);
  }
  return failure;
}

}  // namespace

Statistics statistics() {
  const runtime::Counters& counts = runtime::counters();
  return {counts.cpu_tasks, counts.gpu_tasks, counts.vendor_calls, counts.bytes_moved, counts.bytes_sent, counts.flops};
}

void wait_all() {
  runtime::Process::instance().wait_all();
  if (const auto failure = runtime::unreported_failure()) {
    failure->reported = failure->by_result = true;
    failure->raise();
  }
}

void Result::wait() const {
  if (const runtime::Failure* failure = outcome(call_)) failure->raise();
}

Index Result::info() const {
  const runtime::Failure* failure = outcome(call_);
  if (failure == nullptr) return 0;
  const runtime::Cause cause = failure->status.cause;
  if (cause != runtime::Cause::singular && cause != runtime::Cause::not_positive_definite) failure->raise();
  return failure->status.info;
}

}  // namespace tilery
