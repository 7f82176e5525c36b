// The four precisions as algorithms and bodies see them, on CPUs and GPUs alike. Complex numbers have the layout of
// std::complex, but multiply as in Fortran: without a branch that rescues infinities.
#pragma once

#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#ifdef __CUDACC__
#define TILERY_ANYWHERE __host__ __device__
#else
#define TILERY_ANYWHERE
#endif

/// Applies a macro to each precision, for explicit instantiations.
#define TILERY_FOR_EACH_NUMBER(MACRO) \
  MACRO(float) MACRO(double) MACRO(tilery::Complex<float>) MACRO(tilery::Complex<double>)

namespace tilery {

/// R may also be a vector of reals.
template <class R>
struct Complex {
  R re, im;

  bool operator==(const Complex&) const = default;
};

template <class T>
struct NumberTraits {
  using Part = T;
  using Internal = T;
  template <class R>
  using With = R;
};

template <class P>
struct NumberTraits<Complex<P>> {
  using Part = P;
  using Internal = Complex<P>;
  template <class R>
  using With = Complex<R>;
};

template <class P>
struct NumberTraits<std::complex<P>> : NumberTraits<Complex<P>> {};

/// Ours for one of the public API's types.
template <class T>
using Number = typename NumberTraits<T>::Internal;
template <class T>
using RealOf = typename NumberTraits<T>::Part;
template <class T>
using Wide = typename NumberTraits<T>::template With<double>;
template <class T>
using Narrow = typename NumberTraits<T>::template With<float>;

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, RealOf<T>>;

/// The real flops in one operation on T.
template <class T>
inline constexpr double flop_weight = is_complex<T> ? 4 : 1;

template <class T>
Number<T> to_number(T value) {
  return std::bit_cast<Number<T>>(value);
}

template <class T>
TILERY_ANYWHERE constexpr RealOf<T> real(T x) {
  if constexpr (is_complex<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <class T>
TILERY_ANYWHERE constexpr RealOf<T> imag(T x) {
  if constexpr (is_complex<T>) {
    return x.im;
  } else {
    return T{};
  }
}

/// A real T drops the imaginary part.
template <class T, class R>
TILERY_ANYWHERE constexpr T from_parts(R re, [[maybe_unused]] R im) {
  if constexpr (is_complex<T>) {
    return {static_cast<RealOf<T>>(re), static_cast<RealOf<T>>(im)};
  } else {
    return static_cast<T>(re);
  }
}

template <class T, class From>
TILERY_ANYWHERE constexpr T convert(From x) {
  return from_parts<T>(real(x), imag(x));
}

template <class T>
TILERY_ANYWHERE constexpr T conj_if(bool conjugate, T x) {
  return from_parts<T>(real(x), conjugate ? -imag(x) : imag(x));
}

template <class T>
TILERY_ANYWHERE constexpr T conjugate(T x) {
  return conj_if(true, x);
}

template <class R>
TILERY_ANYWHERE constexpr Complex<R> operator-(Complex<R> x) {
  return {-x.re, -x.im};
}
template <class R>
TILERY_ANYWHERE constexpr Complex<R> operator+(Complex<R> x, Complex<R> y) {
  return {x.re + y.re, x.im + y.im};
}
template <class R>
TILERY_ANYWHERE constexpr Complex<R> operator-(Complex<R> x, Complex<R> y) {
  return {x.re - y.re, x.im - y.im};
}
template <class R, class S>
TILERY_ANYWHERE constexpr Complex<R> operator*(Complex<R> x, Complex<S> y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}
template <class R, std::floating_point S>
TILERY_ANYWHERE constexpr Complex<R> operator*(Complex<R> x, S y) {
  return {x.re * y, x.im * y};
}

/// Smith's method, which squares nothing.
template <class R, class S>
TILERY_ANYWHERE constexpr Complex<R> operator/(Complex<R> x, Complex<S> y) {
  const bool flat = std::fabs(y.re) >= std::fabs(y.im);
  const S ratio = y.im == 0 ? 0 : flat ? y.im / y.re : y.re / y.im;
  const S size = flat ? y.re + y.im * ratio : y.re * ratio + y.im;
  if (flat) return {(x.re + x.im * ratio) / size, (x.im - x.re * ratio) / size};
  return {(x.re * ratio + x.im) / size, (x.im * ratio - x.re) / size};
}

/// x y + sum, in fused operations.
template <class T, class S>
TILERY_ANYWHERE constexpr T multiply_add(T x, S y, T sum) {
  if constexpr (is_complex<T>) {
    return {sum.re + x.re * y.re - x.im * y.im, sum.im + x.re * y.im + x.im * y.re};
  } else {
    return x * y + sum;
  }
}

/// factor x. A real factor keeps the parts of x apart, so an infinity in one makes no NaN in the other.
template <class T>
TILERY_ANYWHERE constexpr T scaled(T factor, T x) {
  return imag(factor) == 0 ? x * real(factor) : x * factor;
}

/// |re| + |im|, by which LAPACK chooses pivots.
template <class T>
TILERY_ANYWHERE RealOf<T> abs1(T x) {
  return is_complex<T> ? std::fabs(real(x)) + std::fabs(imag(x)) : std::fabs(real(x));
}

template <class T>
TILERY_ANYWHERE constexpr RealOf<T> abs_squared(T x) {
  return is_complex<T> ? real(x) * real(x) + imag(x) * imag(x) : real(x) * real(x);
}

template <class T>
TILERY_ANYWHERE RealOf<T> magnitude(T x) {
  return is_complex<T> ? std::hypot(real(x), imag(x)) : std::fabs(real(x));
}

/// x / |x|, or zero.
template <class T>
T direction(T x) {
  return x == T{0} ? x : x / T{magnitude(x)};
}

}  // namespace tilery
