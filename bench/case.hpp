// What to time, and what was measured.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tilery/types.hpp"

namespace bench {

using tilery::Index;

/// m, n and k mean what they mean in BLAS and LAPACK, and are 0 where a routine has none. For solvers k counts
/// right-hand sides.
struct Case {
  std::string routine, type, options;
  Index m = 0, n = 0, k = 0;
  std::string memory;
};

struct Measurement {
  double ms = 0;
  std::string peer;
  double peer_ms = 0;
  std::optional<double> plain_ms;
  double residual = 0;
  Index tasks = 0, vendor_calls = 0;
  std::string device;
};

/// Reads the rows of these groups, or all rows. Throws std::invalid_argument, with the line's number.
std::vector<Case> read_cases(const std::string& path, const std::vector<std::string>& groups);

/// "512", "1000:4000:1000" (first, last, step) or "256:4096:x2" (a factor).
std::vector<Index> parse_sizes(const std::string& range);

/// For people: "getrf d 4096 4096 device".
std::string describe(const Case& which);

/// As one field of a CSV file.
std::string quoted(const std::string& text);
std::string csv_header();
std::string csv_row(const Case& which, const Measurement& measured);

}  // namespace bench
