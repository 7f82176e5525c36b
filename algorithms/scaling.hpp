// Scaling by powers of two into the range where LAPACK's gels works, so that no column's norm overflows or underflows.
#pragma once

#include "algorithms/norms.hpp"

namespace tilery::algorithms {

template <class T>
inline constexpr double least_safe = std::numeric_limits<RealOf<T>>::min() / std::numeric_limits<RealOf<T>>::epsilon();
template <class T>
inline constexpr double most_safe = 1 / least_safe<T>;

/// The factor that A needs, or 1. As in LAPACK, an infinity makes it 0.
template <class T>
double scale_into_range(Graph& graph, Tiles<T> a) {
  const auto whole = Structure<T>::general(a);
  double largest = matrix_norm(graph, Norm::max, whole);
  if (std::isinf(largest)) {  // or only the magnitude of a complex number has overflowed
    const Reduction small_squares{.kind = Reduction::squares, .scale = 0x1p-600};
    if (std::isinf(reduce_twice(graph, whole, false, small_squares, {Reduction::values}))) return 0;
    largest = std::numeric_limits<double>::max();
  }
  if (largest > 0 && largest < least_safe<T>) return std::ldexp(least_safe<T>, -std::ilogb(largest));
  return largest > most_safe<T> ? std::ldexp(most_safe<T> / 2, -std::ilogb(largest)) : 1;
}

template <class T>
void rescale(Graph& graph, double factor, Tiles<T> a, Band band = {}) {
  if (factor == 0) return codelets::blend(graph, adding(Wide<T>{1}, Wide<T>{-1}, band), a, a);  // infinities give NaN
  if (factor != 1) codelets::blend(graph, adding(Wide<T>{0}, Wide<T>{factor}, band), a);
}

/// Scales a matrix during its QR, so that the first band need not wait for a look at those that are still on their
/// way. Reflectors do not depend on the scale, so the bands that are finished need only their R scaled.
template <class T>
class ScalingByBands {
 public:
  ScalingByBands(Graph& graph, Tiles<T> a) : a_(a), largest_(graph.workspace<Wide<T>>(a.width(), 1)) {
    codelets::blend(graph, setting(Wide<T>{0}), largest_);
  }

  /// Call before any work on the band.
  void admit(Graph& graph, Range band) {
    if (settled_) return;
    graph.send_written_home();
    const double largest = largest_in(graph, band);
    if (largest <= most_safe<T> && (band.first > 0 || largest >= least_safe<T>)) return;
    settled_ = true;
    factor_ = scale_into_range(graph, a_(all, from(band.first)));
    rescale(graph, factor_, a_(all, before(band.first)), codelets::upper_band);
    rescale(graph, factor_, a_(all, from(band.first)));
  }

  [[nodiscard]] double factor() const { return factor_; }

 private:
  double largest_in(Graph& graph, Range columns) {
    const Reduction how{Reduction::largest};
    // Where all bands fit, the later ones are uploaded and reduced while this one is factored.
    const Index wanted = graph.plan().fits ? Range::unbounded : columns.last;
    const Range fresh{std::exchange(reduced_, wanted), wanted};
    codelets::reduce(graph, how, a_(all, fresh), a_(all, fresh), largest_(fresh, 0));
    double result = 0;
    graph.visit_on_host(reads(largest_(columns, 0)), [&](const auto& column) {
      for (Index i = 0; i < column.rows; ++i) result = how.combine(result, real(column(i, 0)));
    });
    return result;
  }

  Tiles<T> a_;
  Tiles<Wide<T>> largest_;  // of each column
  Index reduced_ = 0;       // columns of tiles
  bool settled_ = false;
  double factor_ = 1;
};

}  // namespace tilery::algorithms
