// How calls fail, and the record of failures that nobody has heard of.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "runtime/status.hpp"

namespace tilery::runtime {

/// Shared by the call that failed and the calls that were skipped because of it, until it has been reported.
struct Failure {
  const char* routine;
  Status status;
  std::string machine_error;
  std::atomic<bool> reported = false;
  std::atomic<bool> by_result = false;  // else only by a matrix, which does not speak for other owned ones

  [[noreturn]] void raise() const;
};

/// It is kept until it has been reported.
std::shared_ptr<Failure> make_failure(const char* routine, const Status& status, std::string_view machine_error);

/// The oldest that has not been reported, or null.
std::shared_ptr<Failure> unreported_failure();

/// For a fault that belongs to no one task, and may have spoilt any tile on a GPU. Every call in flight fails with it,
/// and the next one restarts the machine.
void fail_all_calls(const char* what, const char* why) noexcept;
bool faulted();
std::string last_fault();
void clear_fault();

/// What an exception says has failed, without a word on the operands.
std::string_view cause_of(const std::exception& error);

}  // namespace tilery::runtime
