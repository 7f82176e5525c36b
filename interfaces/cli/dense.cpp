#include "interfaces/cli/dense.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace tilery::cli {

Index physical_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

void require_memory(Index rows, Index cols, Index element) {
  constexpr double copies = 2;         // the original is kept for the residual
  constexpr double bytes_a_line = 32;  // for the scales and sums of each row and column
  const double needed = copies * static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(element) +
                        bytes_a_line * static_cast<double>(rows + cols);
  const auto memory = static_cast<double>(physical_memory());
  if (needed > memory) {
    throw BadInput(fmt::format("a dense {} x {} matrix and its factors need {:.1f} GB, but this machine has {:.1f} GB",
                               rows, cols, needed / 1e9, memory / 1e9));
  }
}

}  // namespace tilery::cli
