// Fast bodies multiply by the zeros beside a triangle, so an infinity or NaN spreads further than in LAPACK. These work
// such results out again from the triangle alone. Written once for CPUs and GPUs.
//
// One element of a column tells whether it may be spoiled, so finite data costs one load a column. All elements of a
// column may be mended at the same time.
#pragma once

#include "codelets/triangle.hpp"
#include "runtime/block.hpp"

namespace tilery::codelets {

/// A column that lies together.
template <class T>
struct Line {
  T* data;
  Index step;
  bool conjugated;

  TILERY_ANYWHERE T operator[](Index i) const { return conj_if(conjugated, data[i * step]); }
  TILERY_ANYWHERE void set(Index i, T value) const { data[i * step] = conj_if(conjugated, value); }
  [[nodiscard]] TILERY_ANYWHERE bool finite_at(Index i) const {
    return std::isfinite(real(data[i * step])) && std::isfinite(imag(data[i * step]));
  }
};

/// A block that lies together.
template <class T>
struct Rectangle {
  Line<T> first;
  Index across;

  explicit Rectangle(const runtime::Block<T>& a) : first{&a(0, 0), a.down(), a.conjugated}, across(a.across()) {}

  TILERY_ANYWHERE T operator()(Index i, Index j) const {
    return conj_if(first.conjugated, first.data[i * first.step + j * across]);
  }
};

/// For a band of C = alpha A B, where A is a triangle with its zeros and ones written out.
template <class T>
class ProductRepair {
 public:
  ProductRepair(Uplo uplo, Band band, T alpha, const runtime::Block<T>& a, const runtime::Block<T>& b)
      : lower_(uplo == Uplo::lower), band_(band), order_(a.rows), alpha_(alpha), a_(a), b_(b) {}

  [[nodiscard]] TILERY_ANYWHERE bool may_be_spoiled(const Line<T>& c, Index j) const {
    return !c.finite_at(fullest_row(j));
  }

  TILERY_ANYWHERE void mend(const Line<T>& c, Index i, Index j) const {
    if (i == fullest_row(j)) return;
    T sum{};
    for (Index k = lower_ ? 0 : i; k < (lower_ ? i + 1 : order_); ++k) sum = multiply_add(a_(i, k), b_(k, j), sum);
    c.set(i, scaled(alpha_, sum));
  }

 private:
  // It meets all of B's column, and none of it with a zero of the triangle. So it is right as it is.
  [[nodiscard]] TILERY_ANYWHERE Index fullest_row(Index j) const { return lower_ ? order_ - 1 : band_.top(j); }

  bool lower_;
  Band band_;
  Index order_;
  T alpha_;
  Rectangle<T> a_, b_;
};

/// For the solution of L X = I. Mending an element of the diagonal mends its column from there down.
template <class T>
class InverseRepair {
 public:
  InverseRepair(Diag diag, const runtime::Block<T>& l) : unit_(diag == Diag::unit), order_(l.rows), l_(l) {}

  /// Substitution carries a NaN down to the last row.
  [[nodiscard]] TILERY_ANYWHERE bool may_be_spoiled(const Line<T>& x, Index /*j*/) const {
    return !x.finite_at(order_ - 1);
  }

  TILERY_ANYWHERE void mend(const Line<T>& x, Index /*row*/, Index j) const {
    for (Index i = j; i < order_; ++i) {
      T rest = i == j ? T{1} : T{0};
      for (Index k = j; k < i; ++k) rest = multiply_add(x[k], -l_(i, k), rest);
      x.set(i, unit_ ? rest : rest / l_(i, i));
    }
  }

 private:
  bool unit_;
  Index order_;
  Rectangle<T> l_;
};

/// For C = C - V W, where V is a lower trapezoid with its zeros written out. A weight that is not finite spoils C only
/// from its own row down, so this does that, and clears the weight and those after it. c(i) is an element of the
/// column.
template <class T, class Column>
TILERY_ANYWHERE void confine_weights(const Line<T>& weights, Index count, Column c, Index rows) {
  if (weights.finite_at(count - 1) || !weights.finite_at(0)) return;
  Index first = 1;
  while (weights.finite_at(first)) ++first;
  for (Index i = first; i < count; ++i) weights.set(i, T{0});
  for (Index i = first; i < rows; ++i) c(i) = convert<T>(std::numeric_limits<double>::quiet_NaN());
}

}  // namespace tilery::codelets
