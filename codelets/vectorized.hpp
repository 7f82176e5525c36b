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

/// Two halves that each fit a register of AVX2. There GCC keeps a wider vector in memory, which is far slower.
template <class R>
struct Vector {
  typedef R Half __attribute__((vector_size(32)));  // an alias declaration would drop the attribute
  static constexpr Index half = lanes<R> / 2;

  Half halves[2];

  [[nodiscard]] R at(Index index) const { return halves[index / half][index % half]; }
  void set(Index index, R value) { halves[index / half][index % half] = value; }

  Vector operator+(const Vector& y) const { return {halves[0] + y.halves[0], halves[1] + y.halves[1]}; }
  Vector operator-(const Vector& y) const { return {halves[0] - y.halves[0], halves[1] - y.halves[1]}; }
  Vector operator*(R y) const { return {halves[0] * y, halves[1] * y}; }
  Vector operator/(R y) const { return {halves[0] / y, halves[1] / y}; }
};

/// Complex lanes keep their real parts together, and their imaginary parts.
template <class T>
using Lanes = typename NumberTraits<T>::template With<Vector<RealOf<T>>>;

template <class T>
T lane(const Lanes<T>& x, Index index) {
  if constexpr (is_complex<T>) {
    return {x.re.at(index), x.im.at(index)};
  } else {
    return x.at(index);
  }
}

template <class T>
void set_lane(Lanes<T>& x, Index index, T value) {
  if constexpr (is_complex<T>) {
    x.re.set(index, value.re);
    x.im.set(index, value.im);
  } else {
    x.set(index, value);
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
