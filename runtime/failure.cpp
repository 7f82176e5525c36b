#include "runtime/failure.hpp"

#include <fmt/format.h>

#include <vector>

#include "runtime/insist.hpp"
#include "runtime/locks.hpp"

namespace tilery::runtime {
namespace {

constexpr std::size_t most_orphans = 1000;  // failures that only wait_all() can still report

struct Record {
  std::vector<std::shared_ptr<Failure>> failures;
  std::string fault;
};

Record& failure_record() {
  static auto& record = *new Record;
  return record;
}

std::atomic<bool> has_fault = false;

}  // namespace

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

std::shared_ptr<Failure> make_failure(const char* routine, const Status& status, std::string_view machine_error) {
  return insist([&] {
    auto& failures = failure_record().failures;
    const auto lock = lock_of(Guarded::failures);
    if (failures.size() == failures.capacity()) {
      std::size_t orphans = 0;
      std::erase_if(failures, [&](const auto& failure) {
        return failure->reported || (failure.use_count() == 1 && ++orphans > most_orphans);
      });
      failures.reserve(2 * failures.size());
    }
    return failures.emplace_back(std::shared_ptr<Failure>(new Failure{routine, status, std::string(machine_error)}));
  });
}

std::shared_ptr<Failure> unreported_failure() {
  const auto lock = lock_of(Guarded::failures);
  for (const auto& failure : failure_record().failures) {
    if (!failure->reported) return failure;
  }
  return nullptr;
}

void fail_all_calls(const char* what, const char* why) noexcept {
  insist([&] {
    const auto lock = lock_of(Guarded::failures);
    if (!has_fault) failure_record().fault = fmt::format("{}: {}", what, why);
    has_fault = true;
  });
}

bool faulted() { return has_fault; }

std::string last_fault() {
  const auto lock = lock_of(Guarded::failures);
  return failure_record().fault;
}

void clear_fault() { has_fault = false; }

std::string_view cause_of(const std::exception& error) {
  if (const auto* ours = dynamic_cast<const MachineError*>(&error)) return ours->cause();
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of host memory" : error.what();
}

}  // namespace tilery::runtime
