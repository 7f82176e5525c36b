#include <cmath>

#include "codelets/blas.hpp"
#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"
#include "codelets/vectorized.hpp"

namespace tilery::codelets {
namespace {

using runtime::Block;

constexpr Index largest_tiny = 48;  // up to this order, OpenBLAS spends its time on calls

// Left-looking, in a copy whose columns are whole vectors. Gives LAPACK's info.
TILERY_VECTORIZED Index factor_tiny(const Block<double>& a) {
  constexpr Index width = 8;
  using Vector = double __attribute__((vector_size(width * sizeof(double))));
  Vector l[largest_tiny][largest_tiny / width];
  const Index down = a.down();
  const Index vectors = runtime::divide_up(a.rows, width);
  for (Index j = 0; j < a.cols; ++j) {
    double* column = &a(0, j);
    double reciprocal = 0;
    for (Index v = j / width; v < vectors; ++v) {
      Vector sum{};
      for (Index k = 0; k < j; ++k) sum += l[k][v] * l[k][j / width][j % width];
      if (v == j / width) {
        const double pivot = column[j * down] - sum[j % width];
        if (!(pivot > 0)) return j + 1;
        reciprocal = 1 / (column[j * down] = std::sqrt(pivot));
      }
      l[j][v] = Vector{};
      for (Index i = std::max(j + 1, v * width); i < std::min(a.rows, (v + 1) * width); ++i) {
        l[j][v][i % width] = column[i * down] = (column[i * down] - sum[i % width]) * reciprocal;
      }
    }
  }
  return 0;
}

}  // namespace

template <class T>
void bodies::potrf(CpuWorker& on, Block<T> a, Index first) {
  Index info = a.rows <= largest_tiny ? factor_tiny(a) : blas::potrf_lower(a);
  // OpenBLAS lets NaN pass. Any NaN that it met has reached the diagonal.
  for (Index i = 0; i < (info > 0 ? info : a.rows); ++i) {
    if (std::isnan(a(i, i))) info = i + 1;
  }
  if (info > 0) on.fail({first + info, Cause::not_positive_definite});
}

template <Scalar T>
void potrf(Graph& graph, Tiles<T> a) {
  const auto body = [first = a.first_row()](auto& on, auto tile) { bodies::potrf(on, tile, first); };
  const auto order = static_cast<double>(a.height());
  graph.submit_fallible({"potrf", order * order * order / 3, order}, body, updates(a));
}

template void potrf(Graph&, Tiles<double>);

}  // namespace tilery::codelets
