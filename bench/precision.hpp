// From a case's type letter to a type, and from a type to a library's routine.
#pragma once

#include <complex>
#include <tuple>

namespace bench {

/// Gives use(T{}) for s, d, c or z.
template <class Use>
auto with_type(char type, Use use) {
  switch (type) {
    case 's':
      return use(float{});
    case 'd':
      return use(double{});
    case 'c':
      return use(std::complex<float>{});
    default:
      return use(std::complex<double>{});
  }
}

template <class T>
inline constexpr bool is_complex = !std::is_floating_point_v<T>;

template <class T, class S, class D, class C, class Z>
constexpr auto pick(S s, D d, C c, Z z) {
  return std::get<(is_complex<T> ? 2 : 0) + (sizeof(T) / (is_complex<T> ? 2 : 1) == 8 ? 1 : 0)>(std::tuple(s, d, c, z));
}

/// The routine for the T in scope, among names that differ in one letter; or also in what follows it for complex types.
#define BENCH_PICK(prefix, name) BENCH_PICK_EITHER(prefix, name, name)
#define BENCH_PICK_EITHER(prefix, real, complex) \
  pick<T>(prefix##s##real, prefix##d##real, prefix##c##complex, prefix##z##complex)
#define BENCH_PICK_CAPITAL(prefix, name) BENCH_PICK_EITHER_CAPITAL(prefix, name, name)
#define BENCH_PICK_EITHER_CAPITAL(prefix, real, complex) \
  pick<T>(prefix##S##real, prefix##D##real, prefix##C##complex, prefix##Z##complex)

}  // namespace bench
