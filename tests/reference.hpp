// Reference BLAS and LAPACK, which define what is right, for a precision that is chosen at run time.
//
// They are loaded from the folders blas and lapack in TILERY_LAPACK_TESTS, or else beside the system's OpenBLAS.
#pragma once

#include <string>

#include "tests/dense.hpp"

namespace tilery::test {

/// These hold the elements of any type exactly.
using Widest = std::complex<double>;
using Values = Dense<Widest>;

/// A type is one of BLAS's letters s, d, c and z, or else a for char, i for int or l for Index.
Index size_of(char type);
inline bool is_real(char type) { return type != 'c' && type != 'z'; }
inline bool is_single(char type) { return type == 's' || type == 'c'; }

template <class T>
inline constexpr char letter = pick<T>('s', 'd', 'c', 'z');

/// To and from the memory of a matrix without padding.
std::vector<std::byte> pack(char type, const Values& values);
Values unpack(char type, const std::vector<std::byte>& bytes, Index rows, Index cols);

inline Values rounded(char type, const Values& values) {
  return unpack(type, pack(type, values), values.rows, values.cols);
}

namespace reference {

/// One argument of a Fortran routine, or two for a matrix and its leading dimension.
struct Argument {
  // NOLINTBEGIN(google-explicit-constructor)
  Argument(char option) : type('a'), values(1, 1, option) {}
  Argument(Index size) : type('i'), values(1, 1, static_cast<double>(size)) {}
  Argument(Widest factor) : values(1, 1, factor) {}
  Argument(Values& matrix) : values(matrix), home(&matrix), has_ld(true) {}
  // NOLINTEND(google-explicit-constructor)
  /// An array without a leading dimension.
  Argument(char type, Values& array) : type(type), values(array), home(&array) {}

  char type = 0;  // or that of the routine
  Values values;
  Values* home = nullptr;
  bool has_ld = false;
};

/// Calls the routine whose name is `type` and `name`.
void call(char type, const std::string& name, const std::vector<Argument>& arguments);

/// The same, for one that ends with `info`, which this gives.
Index info_of(char type, const std::string& name, std::vector<Argument> arguments);

/// The same, for a function that gives a real number.
double value_of(char type, const std::string& name, const std::vector<Argument>& arguments);

}  // namespace reference
}  // namespace tilery::test
