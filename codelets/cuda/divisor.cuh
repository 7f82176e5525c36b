// Division without branches, for the chains of dependent steps in substitution and elimination.
#pragma once

namespace tilery::codelets::cuda {

/// Divides by multiplying. A divisor whose reciprocal would overflow or lose bits is first scaled by a power of two.
template <class T>
struct alignas(2 * sizeof(T)) Divisor {
  T scale, reciprocal;

  __device__ static Divisor of(T divisor) {
    const T magnitude = fabs(divisor);
    const T scale = magnitude < T{0x1p-1000} ? T{0x1p600} : magnitude > T{0x1p1000} ? T{0x1p-600} : T{1};
    return {scale, invert(divisor * scale)};
  }

  /// Adding zero turns -0 into 0.
  __device__ T divide(T value) const { return fma(value * scale, reciprocal, T{0}); }

 private:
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
