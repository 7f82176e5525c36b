// Checks of the C++ API's arguments. They throw InvalidArgument before anything is touched.
#pragma once

#include "tilery/matrix.hpp"

namespace tilery::algorithms {

class Arguments {
 public:
  explicit Arguments(const char* routine) : routine_(routine) {}

  /// `rule` says where the size comes from, as in "square".
  void input(const char* name, const detail::View& view, Index rows, Index cols, const char* rule) const;
  void output(const char* name, const detail::View& view, Index rows, Index cols, const char* rule) const;

  /// For two outputs.
  void disjoint(const char* name, const detail::View& view, const char* other_name, const detail::View& other) const;

 private:
  const char* routine_;
};

}  // namespace tilery::algorithms
