// Vectors of numbers for the CPU bodies.
#pragma once

#include "runtime/numbers.hpp"
#include "tilery/types.hpp"

// Compiles a function, with all that it calls, for each width of vector. The choice is made when the library is loaded.
// ThreadSanitizer cannot run code that early, and the other sanitizers need only one form.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define TILERY_VECTORIZED __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TILERY_VECTORIZED
#endif

namespace tilery::codelets {

template <class T>
inline constexpr Index lanes = 64 / sizeof(RealOf<T>);

template <class R>
struct VectorOf {
  typedef R Type __attribute__((vector_size(64)));  // an alias declaration would drop the attribute
};

/// Complex lanes keep their real parts together, and their imaginary parts.
template <class T>
using Lanes = typename NumberTraits<T>::template With<typename VectorOf<RealOf<T>>::Type>;

template <class T>
T lane(const Lanes<T>& x, Index index) {
  return from_parts<T>(real(x)[index], imag(x)[index]);
}

template <class T>
void set_lane(Lanes<T>& x, Index index, T value) {
  if constexpr (is_complex<T>) {
    x.re[index] = value.re;
    x.im[index] = value.im;
  } else {
    x[index] = value;
  }
}

/// The other lanes are zero.
template <class T>
Lanes<T> gather(const T* from, Index step, Index count) {
  Lanes<T> x{};
  if (count == lanes<T> && step == 1) {
    for (Index i = 0; i < lanes<T>; ++i) set_lane(x, i, from[i]);
  } else {
    for (Index i = 0; i < count; ++i) set_lane(x, i, from[i * step]);
  }
  return x;
}

template <class T>
void scatter(const Lanes<T>& x, T* to, Index step, Index count) {
  if (count == lanes<T> && step == 1) {
    for (Index i = 0; i < lanes<T>; ++i) to[i] = lane<T>(x, i);
  } else {
    for (Index i = 0; i < count; ++i) to[i * step] = lane<T>(x, i);
  }
}

}  // namespace tilery::codelets
