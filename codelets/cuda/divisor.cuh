// Division without branches, for the chains of dependent steps in substitution and elimination.
#pragma once

#include "runtime/numbers.hpp"

namespace tilery::codelets::cuda {

/// Divides by multiplying. A divisor whose reciprocal would overflow or lose bits is first scaled by a power of two.
template <class T>
struct alignas(sizeof(T) < 8 ? 8 : 16) Divisor {
  using R = RealOf<T>;

  T reciprocal;
  R scale;

  __device__ static Divisor of(T divisor) {
    if constexpr (is_complex<T>) {
      // Its square must be in range, so it is always brought near 1.
      constexpr int most = std::numeric_limits<R>::max_exponent - 2;
      const R scale = power_of_two(-min(exponent(fmax(fabs(divisor.re), fabs(divisor.im))), most));
      const T near_one = divisor * scale;
      const R square = abs_squared(near_one);
      // As in Fortran, the reciprocal is zero if just one part is infinite.
      const bool vanishes = isinf(square) & (fabs(divisor.re) != fabs(divisor.im));
      return {vanishes ? T{0} : conjugate(near_one) * invert(square), scale};
    } else {
      constexpr bool wide = std::is_same_v<R, double>;
      constexpr R huge = wide ? 0x1p1000 : 0x1p120, lift = wide ? 0x1p600 : 0x1p64;
      const R scale = fabs(divisor) < 1 / huge ? lift : fabs(divisor) > huge ? 1 / lift : R{1};
      return {invert(divisor * scale), scale};
    }
  }

  /// Adding zero turns -0 into 0.
  __device__ T divide(T value) const { return multiply_add(value * scale, reciprocal, T{0}); }

 private:
  // For subnormal numbers, one below the least.
  __device__ static int exponent(double size) { return (__double2hiint(size) >> 20 & 0x7ff) - 1023; }
  __device__ static int exponent(float size) { return (__float_as_int(size) >> 23 & 0xff) - 127; }

  __device__ static R power_of_two(int power) {
    return std::is_same_v<R, double> ? __hiloint2double((power + 1023) << 20, 0) : __int_as_float((power + 127) << 23);
  }

  __device__ static float invert(float value) { return __frcp_rn(value); }

  // The card's estimate and two Newton steps, as in 1 / value, without that one's branch for the ends of the range.
  __device__ static double invert(double value) {
    double estimate;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(value));
    const double error = fma(-value, estimate, 1.0);
    const double better = fma(estimate, fma(error, error, error), estimate);
    const double best = fma(better, fma(-value, better, 1.0), better);
    return error == error ? best : estimate;  // which is right for zero, infinity and NaN
  }
};

}  // namespace tilery::codelets::cuda
