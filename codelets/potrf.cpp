#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"
#include "codelets/vectorized.hpp"

namespace tilery::codelets {
namespace {

using runtime::Block;

constexpr Index largest_leaf = 48;

// Left-looking, in a copy whose columns are whole vectors. Gives LAPACK's info.
template <class T>
TILERY_VECTORIZED Index factor_leaf(const Block<T>& a) {
  constexpr Index width = lanes<T>;
  Lanes<T> l[largest_leaf][largest_leaf / width];
  const Index down = a.down();
  const Index vectors = runtime::divide_up(a.rows, width);
  for (Index j = 0; j < a.cols; ++j) {
    T* column = &a(0, j);
    RealOf<T> reciprocal = 0;
    for (Index v = j / width; v < vectors; ++v) {
      Lanes<T> sum{};
      for (Index k = 0; k < j; ++k) sum = multiply_add(l[k][v], conjugate(lane<T>(l[k][j / width], j % width)), sum);
      if (v == j / width) {
        const RealOf<T> pivot = real(column[j * down] - lane<T>(sum, j % width));
        column[j * down] = T{pivot > 0 ? std::sqrt(pivot) : pivot};
        if (!(pivot > 0)) return j + 1;
        reciprocal = 1 / real(column[j * down]);
      }
      l[j][v] = Lanes<T>{};
      for (Index i = std::max(j + 1, v * width); i < std::min(a.rows, (v + 1) * width); ++i) {
        column[i * down] = (column[i * down] - lane<T>(sum, i % width)) * reciprocal;
        set_lane(l[j][v], i % width, column[i * down]);
      }
    }
  }
  return 0;
}

// By halves. Gives LAPACK's info.
template <class T>
Index factor(runtime::CpuWorker& on, const Block<T>& a) {
  if (a.rows <= largest_leaf) return factor_leaf(a);
  const Index top = runtime::round_up(a.rows / 2, 16);
  const auto first = a.block(0, 0, top, top), second = a.block(top, top, a.rows - top, a.rows - top);
  const auto below = a.block(top, 0, a.rows - top, top);
  if (const Index info = factor(on, first)) return info;
  bodies::trsm(on, {Uplo::lower, Diag::non_unit}, T{1}, first, adjoint(below));
  bodies::gemm(on, Part::lower, T{-1}, below, adjoint(below), T{1}, second);
  const Index info = factor(on, second);
  return info > 0 ? top + info : 0;
}

}  // namespace

template <class T>
void bodies::potrf(CpuWorker& on, Block<T> a, Index first) {
  if (const Index info = factor(on, a)) on.fail({first + info, Cause::not_positive_definite});
}

template <class T>
void potrf(Graph& graph, Tiles<T> a) {
  const auto body = [first = a.first_row()](auto& on, auto tile) { bodies::potrf(on, tile, first); };
  const auto order = static_cast<double>(a.height());
  graph.submit_fallible({"potrf", order * order * order / 3, order}, body, updates(a));
}

#define INSTANTIATE(T) template decltype(potrf<T>) potrf<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
