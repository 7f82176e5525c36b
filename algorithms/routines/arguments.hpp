// Checks of the C++ API's arguments. They throw InvalidArgument before anything is touched.
#pragma once

#include <string_view>

#include "runtime/insist.hpp"
#include "runtime/ranks.hpp"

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

  /// For a routine that takes distributed matrices. If there is one, all ranks first compare their arguments.
  template <class... All>
  explicit Arguments(const char* routine, const All&... all) : routine_(routine) {
    (find_ranks(all), ...);
    if (ranks_ != nullptr) agree(runtime::insist([&] { return std::vector{describe(all)...}; }));
  }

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
  template <class T>
  void find_ranks(const Matrix<T>& matrix) {
    const auto& layout = matrix.view().layout;
    if (!layout) return;
    one_grid_ &= ranks_ == nullptr || layout->ranks.get() == ranks_;
    if (ranks_ == nullptr || layout->ranks->age < ranks_->age) ranks_ = layout->ranks.get();
  }
  static void find_ranks(const auto& /*other*/) {}

  template <class T>
  static std::string describe(const Matrix<T>& matrix) {
    return describe_view(matrix.view(), std::is_same_v<T, Index> ? "integers"
                                        : std::floating_point<T> ? "reals"
                                                                 : "complex numbers");
  }
  template <class T>
  static std::string describe(const T& value) {
    if constexpr (Scalar<T>) {
      return describe_number(value);
    } else {
      return std::to_string(static_cast<Index>(value));
    }
  }
  static std::string describe_view(const detail::View& view, const char* elements);
  static std::string describe_number(std::complex<double> value);
  void agree(const std::vector<std::string>& descriptions) const;

  const char* routine_;
  runtime::Ranks* ranks_ = nullptr;
  bool one_grid_ = true;
};

}  // namespace tilery::algorithms
