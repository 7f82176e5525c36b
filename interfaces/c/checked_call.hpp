// Turns the C API's arguments into the C++ API's, and its exceptions into codes.
#pragma once

#include <array>
#include <string_view>

#include "tilery/tilery.hpp"

namespace tilery::c {

/// Each function checks one argument, and throws InvalidArgument with its name.
class CheckedCall {
 public:
  /// `parameters` is the text of the routine's parameter list.
  CheckedCall(const char* routine, const char* parameters) : routine_(routine), parameters_(parameters) {}

  /// Runs body(*this), and gives the C API's code.
  template <class Body>
  Index run(Body body) const noexcept {
    try {
      body(*this);
      return 0;
    } catch (...) {
      return code_of_exception();
    }
  }

  /// `letters` has a blank for each Op that is not allowed.
  [[nodiscard]] Op op(const char* name, char letter, std::string_view letters = "NTC") const {
    return static_cast<Op>(choose(name, letter, letters));
  }
  /// A condition estimate takes only the first two norms.
  [[nodiscard]] Norm norm(char letter, bool any = true) const {
    constexpr std::array norms{Norm::one, Norm::one, Norm::infinity, Norm::max, Norm::frobenius, Norm::frobenius};
    return norms.at(choose("norm", letter, any ? "1OIMFE" : "1OI"));
  }
  [[nodiscard]] Uplo uplo(char letter) const { return static_cast<Uplo>(choose("uplo", letter, "LU")); }
  [[nodiscard]] Side side(char letter) const { return static_cast<Side>(choose("side", letter, "LR")); }
  [[nodiscard]] Diag diag(char letter) const { return static_cast<Diag>(choose("diag", letter, "NU")); }
  void size(const char* name, Index value, Index most = largest_dimension) const;
  void not_null(const char* name, const void* pointer) const;

  template <class T>
  [[nodiscard]] auto matrix(const char* name, T* data, Index rows, Index cols, const char* ld_name, Index ld) const {
    if (rows > 0 && cols > 0) not_null(name, data);
    leading_dimension(ld_name, ld, rows, cols);
    return Matrix<std::remove_const_t<T>>::borrow(data, rows, cols, ld);
  }

  /// The matrix whose op() is rows x cols.
  template <class T>
  [[nodiscard]] auto matrix(Op op, const char* name, T* data, Index rows, Index cols, const char* ld_name,
                            Index ld) const {
    return op == Op::none ? matrix(name, data, rows, cols, ld_name, ld) : matrix(name, data, cols, rows, ld_name, ld);
  }

  template <class T>
  [[nodiscard]] auto column(const char* name, T* data, Index count) const {
    return matrix(name, data, count, 1, "", std::max<Index>(1, count));
  }

  /// Where a single result goes.
  template <class T>
  [[nodiscard]] T& result(const char* name, T* pointer) const {
    not_null(name, pointer);
    return *pointer;
  }

 private:
  [[nodiscard]] int choose(const char* name, char letter, std::string_view letters) const;
  void leading_dimension(const char* name, Index ld, Index rows, Index cols) const;
  [[nodiscard]] Index position(std::string_view name) const;
  [[nodiscard]] Index code_of_exception() const noexcept;

  const char* routine_;
  const char* parameters_;
};

}  // namespace tilery::c
