// Turns the C API's arguments into the C++ API's, and its exceptions into codes.
#pragma once

#include <initializer_list>
#include <string_view>

#include "tilery/tilery.hpp"

namespace tilery::c {

/// Each function checks one argument, and throws InvalidArgument with its name.
class CheckedCall {
 public:
  /// `parameters` are the routine's, in order.
  CheckedCall(const char* routine, std::initializer_list<std::string_view> parameters)
      : routine_(routine), parameters_(parameters) {}

  /// Runs body(*this), waits for its Result, and gives the C API's code.
  template <class Body>
  Index run(Body body) const noexcept {
    try {
      body(*this);
      return 0;
    } catch (...) {
      return code_of_exception();
    }
  }

  [[nodiscard]] Op op(const char* name, char letter) const { return static_cast<Op>(choose(name, letter, "NTC")); }
  [[nodiscard]] Uplo uplo(char letter) const { return static_cast<Uplo>(choose("uplo", letter, "LU")); }
  [[nodiscard]] Side side(char letter) const { return static_cast<Side>(choose("side", letter, "LR")); }
  [[nodiscard]] Diag diag(char letter) const { return static_cast<Diag>(choose("diag", letter, "NU")); }
  void size(const char* name, Index value) const;
  void not_null(const char* name, const void* pointer) const;

  template <class T>
  [[nodiscard]] auto matrix(const char* name, T* data, Index rows, Index cols, const char* ld_name, Index ld) const {
    if (rows > 0 && cols > 0) not_null(name, data);
    leading_dimension(ld_name, ld, rows, cols);
    return Matrix<std::remove_const_t<T>>::borrow(data, rows, cols, ld);
  }

  template <class T>
  [[nodiscard]] Pivots pivots(T* data, Index count) const {
    return matrix("ipiv", data, count, 1, "", std::max<Index>(1, count));
  }

 private:
  [[nodiscard]] int choose(const char* name, char letter, std::string_view letters) const;
  void leading_dimension(const char* name, Index ld, Index rows, Index cols) const;
  [[nodiscard]] Index code_of_exception() const noexcept;

  const char* routine_;
  std::initializer_list<std::string_view> parameters_;
};

}  // namespace tilery::c
