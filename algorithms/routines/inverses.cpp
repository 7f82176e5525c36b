// Inverses, from triangles and from factors.
#include "algorithms/lu.hpp"
#include "algorithms/products.hpp"
#include "algorithms/routines/routine.hpp"

namespace tilery {

using namespace algorithms;  // NOLINT(google-build-using-namespace)

template <Scalar T>
Result trtri(Uplo uplo, Diag diag, const Matrix<T>& a) {
  const Index n = Arguments("trtri").square_output({"a", a});
  Graph graph("trtri", {Kind::structured, n, flops<T>(n, n, n) / 3}, {in_out(a)});
  triangular_inverse(graph, diag, as_lower(uplo, graph.tiles(a)));
  return graph.finish();
}

template <Scalar T>
Result lauum(Uplo uplo, const Matrix<T>& a) {
  const Index n = Arguments("lauum").square_output({"a", a});
  Graph graph("lauum", {Kind::structured, n, flops<T>(n, n, n) / 3}, {in_out(a)});
  square_triangle(graph, as_lower(uplo, graph.tiles(a)));
  return graph.finish();
}

template <Scalar T>
Result potri(Uplo uplo, const Matrix<T>& a) {
  const Index n = Arguments("potri").square_output({"a", a});
  Graph graph("potri", {Kind::structured, n, 2 * flops<T>(n, n, n) / 3}, {in_out(a)});
  const auto lower = as_lower(uplo, graph.tiles(a));
  triangular_inverse(graph, Diag::non_unit, lower);
  square_triangle(graph, lower);
  return graph.finish();
}

template <Scalar T>
Result getri(const Matrix<T>& a, const Pivots& pivots) {
  const Arguments arguments("getri");
  const Index n = arguments.square_output({"a", a});
  arguments.input({"pivots", pivots}, n, 1, one_a_step);
  const Apart rows(pivots, a);
  Graph graph("getri", {Kind::structured, n, 4 * flops<T>(n, n, n) / 3}, {in_out(a), in(*rows)});
  stop_if_out_of_range(graph, graph.tiles(*rows));
  lu_inverse(graph, graph.tiles(a), graph.tiles(*rows));
  return graph.finish();
}

#define INSTANTIATE(T)      \
  TILERY_ROUTINE(trtri, T); \
  TILERY_ROUTINE(lauum, T); \
  TILERY_ROUTINE(potri, T); \
  TILERY_ROUTINE(getri, T);
TILERY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery
