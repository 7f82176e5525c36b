// The CPU body of a leaf of the LU panel: a few columns, eliminated one by one.
#include <bit>
#include <cmath>
#include <limits>

#include "codelets/bodies.hpp"
#include "codelets/vectorized.hpp"

namespace tilery::codelets {
namespace {

using runtime::Block;

// Rises with the magnitude, and is 0 for NaN. Unlike a floating-point maximum, that of integers is vectorized.
template <class T>
auto key(T value) {
  using Bits = std::conditional_t<std::is_same_v<T, Wide<T>>, std::int64_t, std::int32_t>;
  const auto bits = std::bit_cast<Bits>(abs1(value));
  return bits <= std::bit_cast<Bits>(std::numeric_limits<RealOf<T>>::infinity()) ? bits : 0;
}

// Calls visit(row, height) for runs of the rows from `first` on. Each lies together, and stays in the nearest cache.
template <class T, class Visit>
void for_each_run(const Block<T>& a, Index first, Visit visit) {
  constexpr Index longest = 256;
  for (Index row = first, height = 0; row < a.rows; row += height) {
    visit(row, height = std::min(longest, a.rows_together(row)));
  }
}

// Finds the pivot as LAPACK does: the first of the largest, and a NaN only if it stands on the diagonal.
template <class T>
class PivotSearch {
 public:
  explicit PivotSearch(Index diagonal) : diagonal_(diagonal), run_(diagonal) {}

  /// For the runs in order.
  void see(Index row, const T* values, Index height, Index step) {
    decltype(largest_) largest = 0;
    for (Index i = 0; i < height; ++i) largest = std::max(largest, key(values[i * step]));
    if (largest > largest_) {
      largest_ = largest;
      run_ = row;
    }
  }

  [[nodiscard]] Index pivot(const Block<T>& a, Index col) const {
    if (std::isnan(abs1(a(diagonal_, col)))) return diagonal_;
    Index row = run_;
    for (const T* value = &a(row, col); key(*value) != largest_; value += a.down()) ++row;
    return row;
  }

 private:
  Index diagonal_, run_;
  decltype(key(T{})) largest_ = 0;
};

template <class T>
void scale(T* values, Index height, Index step, T pivot) {
  if (abs1(pivot) >= std::numeric_limits<RealOf<T>>::min()) {
    const T reciprocal = T{1} / pivot;
    for (Index i = 0; i < height; ++i) values[i * step] = values[i * step] * reciprocal;
  } else if (pivot != T{0}) {
    for (Index i = 0; i < height; ++i) values[i * step] = values[i * step] / pivot;
  }
}

// One pass a column makes its multipliers, updates the later columns and searches the next. All lie in one tile column.
template <class T>
void factor_columns(const runtime::CpuWorker& on, const Block<T>& a, const Block<Index>& pivots, Index first,
                    Index step) {
  const Index across = a.across();
  PivotSearch<T> search(0);
  for_each_run(a, 0, [&](Index row, Index height) { search.see(row, &a(row, 0), height, step); });
  for (Index j = 0; j < a.cols; ++j) {
    const Index pivot = search.pivot(a, j);
    pivots(j, 0) = first + pivot + 1;
    T* upper = &a(j, 0);
    T* other = &a(pivot, 0);
    for (Index col = 0; col < a.cols; ++col) std::swap(upper[col * across], other[col * across]);
    if (upper[j * across] == T{0}) on.fail({first + j + 1, runtime::Cause::singular});

    search = PivotSearch<T>(j + 1);
    for_each_run(a, j + 1, [&](Index row, Index height) {
      T* multipliers = &a(row, j);
      scale(multipliers, height, step, upper[j * across]);
      for (Index col = j + 1; col < a.cols; ++col) {
        const T factor = -upper[col * across];
        T* values = multipliers + (col - j) * across;
        for (Index i = 0; i < height; ++i)
          values[i * step] = multiply_add(multipliers[i * step], factor, values[i * step]);
      }
      if (j + 1 < a.cols) search.see(row, multipliers + across, height, step);
    });
  }
}

template <class T>
TILERY_VECTORIZED void factor(const runtime::CpuWorker& on, const Block<T>& a, const Block<Index>& pivots,
                              Index first) {
  a.transposed ? factor_columns(on, a, pivots, first, a.ld) : factor_columns(on, a, pivots, first, 1);
}

}  // namespace

// Short columns cost less than calls to BLAS would.
template <class T>
Index bodies::lu_leaf_width(CpuWorker& /*on*/, Block<T> a) {
  return a.rows <= 32 ? 32 : 8;
}

template <class T>
void bodies::lu_leaf(CpuWorker& on, Block<T> a, Index col, Block<Index> pivots, Index first) {
  const Index end = col + pivots.rows;
  factor(on, a.block(0, col, a.rows, pivots.rows), pivots, first);
  swap_rows(on, Direction::forward, pivots, a.block(0, 0, a.rows, col), first);
  swap_rows(on, Direction::forward, pivots, a.block(0, end, a.rows, a.cols - end), first);
}

#define INSTANTIATE(T)                                        \
  template Index bodies::lu_leaf_width(CpuWorker&, Block<T>); \
  template void bodies::lu_leaf(CpuWorker&, Block<T>, Index, Block<Index>, Index);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
