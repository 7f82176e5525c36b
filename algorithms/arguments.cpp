#include "algorithms/arguments.hpp"

#include <fmt/format.h>

#include "runtime/region.hpp"

namespace tilery::algorithms {

void Arguments::input(const char* name, const detail::View& view, Index rows, Index cols, const char* rule) const {
  if (view.rows() != rows || view.cols() != cols) {
    throw InvalidArgument(name, fmt::format("{}: {} is {} x {}, but must be {} x {}: {}", routine_, name, view.rows(),
                                            view.cols(), rows, cols, rule));
  }
}

void Arguments::output(const char* name, const detail::View& view, Index rows, Index cols, const char* rule) const {
  input(name, view, rows, cols, rule);
  if (view.read_only) {
    throw InvalidArgument(
        name, fmt::format("{}: {} was borrowed from a const pointer, but must be writable", routine_, name));
  }
}

void Arguments::disjoint(const char* name, const detail::View& view, const char* other_name,
                         const detail::View& other) const {
  if (runtime::overlap(view.region, other.region)) {
    throw InvalidArgument(name,
                          fmt::format("{}: {} overlaps {}, but outputs must be disjoint", routine_, name, other_name));
  }
}

}  // namespace tilery::algorithms
