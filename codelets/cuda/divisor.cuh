#pragma once

namespace tilery::codelets::cuda {

/// Divides by multiplying. A divisor whose reciprocal would overflow or lose bits is first scaled by a power of two.
template <class T>
struct Divisor {
  T scale, reciprocal;

  __device__ static Divisor of(T divisor) {
    const T magnitude = fabs(divisor);
    const T scale = magnitude < T{0x1p-1000} ? T{0x1p600} : magnitude > T{0x1p1000} ? T{0x1p-600} : T{1};
    return {scale, T{1} / (divisor * scale)};
  }

  /// Adding zero turns -0 into 0.
  __device__ T divide(T value) const { return fma(value * scale, reciprocal, T{0}); }
};

}  // namespace tilery::codelets::cuda
