// Checks of the C++ API's arguments. They throw InvalidArgument before anything is touched.
#pragma once

#include <string_view>

#include "tilery/matrix.hpp"

namespace tilery::algorithms {

class Arguments {
 public:
  struct Named {
    template <class T>
    Named(const char* name, const Matrix<T>& matrix) : name(name), view(matrix.view()) {}

    const char* name;
    const detail::View& view;
  };

  explicit Arguments(const char* routine) : routine_(routine) {}

  /// `rule` says where the size comes from, as in "square".
  void input(Named matrix, Index rows, Index cols, const char* rule) const;
  void output(Named matrix, Index rows, Index cols, const char* rule) const;
  void output(Named matrix) const;

  /// These give the order.
  Index square_input(Named matrix) const;
  Index square_output(Named matrix) const;
  /// For A in a product with B from this side.
  Index beside(Side side, Named a, Named b) const;

  /// For the outputs of one call.
  void disjoint(std::initializer_list<Named> matrices) const;

  /// Says "name is value, but must be rule".
  [[noreturn]] void refuse(const char* name, std::string_view value, std::string_view rule) const;
  [[noreturn]] void refuse(Named matrix, std::string_view rule) const;

 private:
  const char* routine_;
};

}  // namespace tilery::algorithms
