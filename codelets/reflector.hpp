// One Householder reflector from the sums over its column, as LAPACK defines it. Written once for CPUs and GPUs.
//
// The column is multiplied by a power of two, `scale`, wherever it enters a sum, so that no square overflows or
// underflows. The scale is a guess, usually the last column's; if it proves bad, the sums are made again.
#pragma once

#include <algorithm>

#include "runtime/numbers.hpp"

namespace tilery::codelets {

template <class T>
struct Reflector {
  using R = RealOf<T>;
  using Limits = std::numeric_limits<R>;

  /// Scaled columns should have a norm from 2^(-2 margin) to 1.
  static constexpr int margin = Limits::digits / 4;
  static constexpr R first_scale = R{1} / (2 << margin);

  T tau;
  R beta;    // the new diagonal element
  T factor;  // turns the scaled column into v

  /// An element's term of the sum of squares, which is then zero only for a column of zeros.
  TILERY_ANYWHERE static R square(T x, R scale) { return abs_squared(x * scale) + (x == T{0} ? R{0} : Limits::min()); }

  /// The scale itself, if the sums that were made with it will do.
  TILERY_ANYWHERE static R next_scale(R scale, T alpha, R squares) {
    const R total = squares + square(alpha, scale);
    if (total == 0 || std::isnan(total) || (total <= 1 && total >= R{1} / (1LL << 4 * margin))) return scale;
    const int exponent = std::ilogb(scale) - margin - std::ilogb(std::fmin(total, Limits::max())) / 2;
    return std::ldexp(R{1}, std::clamp(exponent, Limits::min_exponent - 1, Limits::max_exponent - 1));
  }

  /// `alpha` is the diagonal element, and `squares` the sum over those below it.
  TILERY_ANYWHERE static Reflector of(T alpha, R squares, R scale) {
    if (squares == 0 && imag(alpha) == 0) return {T{0}, real(alpha), T{0}};
    const T top = alpha * scale;
    const R norm = -std::copysign(std::sqrt(squares + abs_squared(top)), real(top));
    const T gap = top - T{norm};
    return {gap * (-1 / norm), norm / scale, std::isinf(norm) ? T{0} : conjugate(gap) * (1 / abs_squared(gap))};
  }

  /// How much of v a later column loses. `head` is its element beside the diagonal, and `product` the sum of the
  /// scaled column's conjugate times its elements below that.
  [[nodiscard]] TILERY_ANYWHERE T weight(T head, T product) const {
    return tau == T{0} ? tau : conjugate(tau) * multiply_add(conjugate(factor), product, head);
  }
};

}  // namespace tilery::codelets
