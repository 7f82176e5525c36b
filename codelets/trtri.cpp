#include <cmath>

#include "codelets/blas.hpp"
#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"

namespace tilery::codelets {

template <class T>
void bodies::trtri(CpuWorker& /*on*/, Diag diag, Block<T> a) {
  blas::trtri_lower(diag, a);
}

template <Scalar T>
void trtri(Graph& graph, Diag diag, Tiles<T> a) {
  const auto body = [=](auto& on, auto tile) { bodies::trtri(on, diag, tile); };
  graph.submit({"trtri", std::pow(a.height(), 3) / 3}, body, updates(a));
}

template void trtri(Graph&, Diag, Tiles<double>);

}  // namespace tilery::codelets
