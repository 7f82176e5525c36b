// Which calls the drop-in leaves to the program's own BLAS and LAPACK, and how it reaches them.
//
// Small calls stay there, unless that library could get them wrong. So do calls with a wrong argument, which it then
// reports as it always has, and queries for workspace, which it may be the one to use.
#pragma once

#include <tilery/tilery.hpp>

#include <algorithm>
#include <limits>

namespace tilery::dropin {

/// Prints the message and aborts: these interfaces have no other way to report a failure of the machine.
[[noreturn]] void die(const char* message);

/// The definition that the program would have used without us.
void* find_next(const char* symbol);

/// For the C API's code: whether the call is done, which it is not if an argument was wrong.
bool done(Index code);

bool small(double flops);

template <class T>
bool small(double m, double n, double k) {
  return small((std::floating_point<T> ? 2 : 8) * m * n * k);
}

/// The memory of an operand; none if its sizes are wrong.
template <class T>
detail::Region region(const T* data, int rows, int cols, int ld, bool transposed = false) {
  if (transposed) std::swap(rows, cols);
  if (rows < 0 || cols < 0 || ld < rows) return {};
  return {reinterpret_cast<std::byte*>(const_cast<T*>(data)), rows, cols, ld, sizeof(T)};
}

/// OpenBLAS may read its inputs when alpha is zero, and overwrite them before it has read them.
template <class T>
bool product_stays(bool is_small, T alpha, const detail::Region& a, const detail::Region& b, const detail::Region& c) {
  return is_small && alpha != T{0} && !a.overlaps(c) && !b.overlaps(c);
}

/// OpenBLAS multiplies by the reciprocals of the diagonal, which overflow for subnormal numbers.
template <class T>
bool has_reciprocals(const detail::Region& a) {
  for (Index i = 0; i < std::min(a.rows, a.cols); ++i) {
    const T element = reinterpret_cast<const T*>(a.data)[i * (a.ld + 1)];
    if (std::abs(std::real(element)) + std::abs(std::imag(element)) < std::numeric_limits<Real<T>>::min()) return false;
  }
  return true;
}

template <class T>
bool solve_stays(bool is_small, T alpha, bool unit, const detail::Region& a, const detail::Region& b) {
  return product_stays(is_small, alpha, a, {}, b) && (unit || has_reciprocals<T>(a));
}

}  // namespace tilery::dropin
