// Tiny factorizations, for which a call to Tilery costs more than the work. The program's own library tries them first.
//
// OpenBLAS accepts NaN in Cholesky, and multiplies by reciprocals of pivots, which may overflow. Both faults show in
// the result, so the operands are saved, and put back if it looks suspect.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "interfaces/lapack/routing.hpp"

namespace tilery::dropin {

/// The most rows or columns in a trial, and of the matrix in one of LU. Beyond them Tilery is about as fast.
inline constexpr int largest_trial = 32, largest_lu_trial = 12;

/// The library's posv calls its potrf by name, and so ours, which then needs no trial of its own.
inline thread_local bool in_trial = false;

enum class Part { whole, lower, upper, wrong };

/// The elements that a call may write.
template <class T>
struct Output {
  static constexpr int parts = std::floating_point<T> ? 1 : 2;

  T* data = nullptr;
  int rows = 0, cols = 0, ld = 1;
  Part part = Part::whole;

  /// Whether its arguments are right, and it is tiny.
  [[nodiscard]] bool suits_a_trial(int largest) const {
    return part != Part::wrong && std::min(rows, cols) >= 0 && std::max(rows, cols) <= largest &&
           ld >= std::max(1, rows);
  }

  /// Calls visit(reals, count) for each column.
  template <class Visit>
  void for_each_column(Visit visit) const {
    for (Index j = 0; j < cols; ++j) {
      const Index top = part == Part::lower ? j : 0, bottom = part == Part::upper ? j + 1 : rows;
      visit(reinterpret_cast<Real<T>*>(data + top + j * ld), (bottom - top) * parts);
    }
  }

  [[nodiscard]] bool finite() const {
    using Bits = std::conditional_t<sizeof(Real<T>) == 4, std::uint32_t, std::uint64_t>;
    Bits any = 0;  // of the products with zero, which have at most a sign unless they are NaN
    for_each_column([&](const Real<T>* reals, Index count) {
      for (Index i = 0; i < count; ++i) any |= std::bit_cast<Bits>(reals[i] * 0);
    });
    return any << 1 == 0;
  }
};

template <class T>
class Saved {
 public:
  explicit Saved(const Output<T>& output) : output_(output) {
    Real<T>* next = copy_.data();
    output_.for_each_column([&](const Real<T>* reals, Index count) { next = std::copy_n(reals, count, next); });
  }

  void restore() const {
    const Real<T>* next = copy_.data();
    output_.for_each_column([&](Real<T>* reals, Index count) {
      std::copy_n(next, count, reals);
      next += count;
    });
  }

 private:
  Output<T> output_;
  std::array<Real<T>, Output<T>::parts * largest_trial * largest_trial> copy_;
};

/// Whether own(), which sets `info`, has factored A and solved for B. If not, they are as they were.
template <class T, class Own>
bool passes_trial(Own own, const int& info, const Output<T>& a, const Output<T>& b = {}) {
  if (in_trial) {
    own();
    return true;
  }
  const int largest = a.part == Part::whole ? largest_lu_trial : largest_trial;
  if (!a.suits_a_trial(largest) || !b.suits_a_trial(largest_trial) || !small<T>(a.rows, a.cols, a.cols)) return false;
  const Saved<T> saved_a(a), saved_b(b);
  in_trial = true;
  own();
  in_trial = false;
  if (info == 0 && a.finite() && b.finite() && has_reciprocals<T>(region(a.data, a.rows, a.cols, a.ld))) return true;
  saved_a.restore();
  saved_b.restore();
  return false;
}

}  // namespace tilery::dropin
