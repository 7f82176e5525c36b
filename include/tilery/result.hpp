// What an asynchronous call returns.
#pragma once

#include <memory>
#include <utility>

#include "tilery/types.hpp"

namespace tilery {
namespace runtime {
class Call;
}

/// Counts of work done.
struct Statistics {
  Index cpu_tasks = 0;
  Index gpu_tasks = 0;
  Index vendor_calls = 0;  ///< calls to cuBLAS
  Index bytes_moved = 0;   ///< between memories
  Index bytes_sent = 0;    ///< to other ranks
  double flops = 0;        ///< of the tasks of graphs that have ended, by their cost models
};

/// The counts of this process so far.
TILERY_API Statistics statistics();

/// The outcome of a call that may still be running. Dropping it neither waits for the call nor stops it.
/// Once either function has returned or thrown, the borrowed memory that the call wrote is current.
class TILERY_API Result {
 public:
  Result() = default;
  explicit Result(std::shared_ptr<runtime::Call> call) : call_(std::move(call)) {}

  /// Waits. Throws if this call failed, or one whose output it read.
  void wait() const;

  /// Waits, and gives LAPACK's info in place of a NumericalError: 0, or the first pivot that failed.
  [[nodiscard]] Index info() const;

 private:
  std::shared_ptr<runtime::Call> call_;
};

/// Waits for the calls of all threads, and throws the oldest failure that no Result and no matrix has reported, even
/// if both are gone. Each is thrown once.
TILERY_API void wait_all();

}  // namespace tilery
