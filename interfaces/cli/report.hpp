// What the commands report, and in which words.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "interfaces/cli/dense.hpp"

namespace tilery::cli {

struct Report {
  std::string method;
  Index rows = 0, cols = 0;
  bool complex = false;
  Index info = 0;
  bool overflowed = false;         // the factors are not finite
  std::optional<double> rcond;     // of the equilibrated matrix; for QR, of its triangle
  std::optional<double> residual;  // the largest |B - A X| / (|A| |X| + |B|) of a column, in the infinity norm
  std::optional<LogDeterminant<Complex>> determinant;
  double seconds = 0;  // of factoring and solving, with start-up, copies and a failed Cholesky
  Statistics tasks;
  int ranks = 1;  // that did the work

  /// Waits for the call, and records its info, time and tasks.
  void run(const char* name, const std::function<Result()>& call);

  template <class T>
  void set_determinant(const LogDeterminant<T>& found) {
    if (std::isfinite(std::abs(found.sign))) determinant = {found.sign, found.log_abs};
  }

  /// Why the matrix is of no use, or nothing.
  [[nodiscard]] std::string fault() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

/// The workers and memory, and the plan for LU of this order.
std::string describe_machine(Index order, bool as_json);

}  // namespace tilery::cli
