#include <cmath>

#include "codelets/blas.hpp"
#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"

namespace tilery::codelets {

template <class T>
void bodies::potrf(CpuWorker& on, Block<T> a, Index first) {
  Index info = blas::potrf_lower(a);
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
