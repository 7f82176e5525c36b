// The CPU body of a leaf of the QR panel: a few columns, reflected one by one.
#include <array>

#include "codelets/bodies.hpp"
#include "codelets/reflector.hpp"
#include "codelets/scratch.hpp"
#include "codelets/vectorized.hpp"

namespace tilery::codelets {
namespace {

using runtime::Block;

constexpr Index leaf_width = 8;

// The sum of term(0), ..., term(count - 1), in independent lanes.
template <class T, class Term>
T sum_of(Index count, Term term) {
  std::array<T, 2 * lanes<T>> sums{};
  Index done = 0;
  for (; done + std::ssize(sums) <= count; done += std::ssize(sums)) {
    for (Index i = 0; i < std::ssize(sums); ++i) sums[i] = sums[i] + term(done + i);
  }
  T sum{};
  for (Index i = 0; done > 0 && i < std::ssize(sums); ++i) sum = sum + sums[i];
  for (; done < count; ++done) sum = sum + term(done);
  return sum;
}

// Columns lie together.
template <class T>
TILERY_VECTORIZED void factor(const Block<T>& a, const Block<T>& tau) {
  using R = RealOf<T>;
  R scale = Reflector<T>::first_scale;
  for (Index j = 0; j < a.cols; ++j) {
    T* const x = &a(j, j) + 1;
    const Index count = a.rows - j - 1;
    R squares = 0;
    for (R tried = 0; tried != scale; scale = Reflector<T>::next_scale(scale, x[-1], squares)) {
      tried = scale;
      squares = sum_of<R>(count, [&](Index i) { return Reflector<T>::square(x[i], tried); });
    }
    const auto reflector = Reflector<T>::of(x[-1], squares, scale);
    std::array<T, leaf_width> weights;
    for (Index col = j + 1; col < a.cols; ++col) {
      const T* const y = &a(j, col) + 1;
      weights[col] = reflector.weight(y[-1], sum_of<T>(count, [&](Index i) { return conjugate(x[i] * scale) * y[i]; }));
    }
    tau(j, 0) = reflector.tau;
    x[-1] = T{reflector.beta};
    for (Index i = 0; i < count; ++i) x[i] = x[i] * scale * reflector.factor;
    for (Index col = j + 1; col < a.cols; ++col) {
      T* const y = &a(j, col) + 1;
      const T weight = -weights[col];
      y[-1] = y[-1] + weight;
      for (Index i = 0; i < count; ++i) y[i] = multiply_add(x[i], weight, y[i]);
    }
  }
}

}  // namespace

template <class T>
Index bodies::qr_leaf_width(CpuWorker& /*on*/, Block<T> /*a*/) {
  return leaf_width;
}

template <class T>
void bodies::qr_leaf(CpuWorker& on, Block<T> a, Index top, Block<T> r, Block<T> tau) {
  const auto rows = a.block(top, 0, a.rows - top, a.cols);
  if (a.table == nullptr && !a.transposed) {
    factor(rows, tau);
  } else {
    const Scratch<T> together(on, rows.rows, rows.cols);
    blend(on, copying<T>(), rows, together);
    factor(together, tau);
    blend(on, copying<T>(), together, rows);
  }
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i <= top + j; ++i) r(i, j) = std::exchange(a(i, j), i == top + j ? T{1} : T{0});
  }
}

#define INSTANTIATE(T)                                        \
  template Index bodies::qr_leaf_width(CpuWorker&, Block<T>); \
  template void bodies::qr_leaf(CpuWorker&, Block<T>, Index, Block<T>, Block<T>);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
