// What is done to each element alone, written once for CPUs and GPUs.
#pragma once

#include <cstdint>

#include "codelets/triangle.hpp"

namespace tilery::codelets {

/// B = alpha A + beta B + constant, within a band, in double precision. A factor of zero leaves its operand unread.
template <class W>
struct Blend {
  Band band{};
  W alpha{1}, beta{}, constant{};
  bool drops_imaginary = false;

  [[nodiscard]] TILERY_ANYWHERE bool reads_a() const { return alpha != W{}; }
  [[nodiscard]] TILERY_ANYWHERE bool reads_b() const { return beta != W{}; }

  template <class From, class T>
  TILERY_ANYWHERE void operator()(const From* a, bool conjugates, T& b) const {
    W sum = reads_a() ? scaled(alpha, convert<W>(conj_if(conjugates, *a))) : constant;
    if (reads_b()) sum = sum + scaled(beta, convert<W>(b));
    b = drops_imaginary ? convert<T>(real(sum)) : convert<T>(sum);
  }
};

/// Ready-made blends. `constant` counts only without A.
template <class T>
Blend<Wide<T>> copying(Band band = everywhere) {
  return {band};
}
template <class T>
Blend<Wide<T>> adding(T alpha, T beta, Band band = everywhere) {
  return {band, convert<Wide<T>>(alpha), convert<Wide<T>>(beta)};
}
template <class T>
Blend<Wide<T>> setting(T value, Band band = everywhere) {
  return {band, {}, {}, convert<Wide<T>>(value)};
}
template <class T>
Blend<Wide<T>> making_diagonal_real() {
  return {on_diagonal, {}, {1}, {}, true};
}

/// Uniform in (-1, 1), in each part. It depends on the seed and the position alone.
template <class T>
TILERY_ANYWHERE T random_element(std::uint64_t seed, Index row, Index col) {
  const auto mix = [](std::uint64_t bits) {  // the steps of SplitMix64
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  };
  const auto uniform = [](std::uint64_t bits) {
    constexpr int digits = std::numeric_limits<RealOf<T>>::digits;
    constexpr Index one = Index{1} << digits;
    return static_cast<double>(static_cast<Index>(bits >> (63 - digits) | 1) - one) / one;
  };
  const std::uint64_t bits = mix(mix(seed) ^ static_cast<std::uint64_t>(row << 32 | col));
  return from_parts<T>(uniform(bits), uniform(mix(bits)));
}

/// Reduces each column of A, within a band, to one number in double precision.
struct Reduction {
  enum Kind {
    values,      // the sum of a
    magnitudes,  // the sum of |a|
    largest,     // the largest |a|, or NaN
    squares,     // the sum of |scale a|^2
    products,    // the sum of conj(a) b
  };

  Kind kind;
  Band band{};
  double scale = 1;
  bool drops_imaginary = false;

  template <class T>
  TILERY_ANYWHERE Wide<T> term(T a, T b) const {
    using W = Wide<T>;
    const W x = drops_imaginary ? convert<W>(real(a)) : convert<W>(a);
    if (kind == values) return x;
    if (kind == products) return conjugate(x) * convert<W>(b);
    return convert<W>(kind == squares ? abs_squared(x * scale) : magnitude(x));
  }

  template <class W>
  TILERY_ANYWHERE W combine(W x, W y) const {
    return kind != largest ? x + y : real(y) > real(x) || std::isnan(real(y)) ? y : x;
  }
};

}  // namespace tilery::codelets
