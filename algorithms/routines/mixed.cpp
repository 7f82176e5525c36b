// The mixed-precision solvers.
#include "algorithms/cholesky.hpp"
#include "algorithms/lu.hpp"
#include "algorithms/products.hpp"
#include "algorithms/refinement.hpp"
#include "algorithms/routines/routine.hpp"

namespace tilery {

using namespace algorithms;  // NOLINT(google-build-using-namespace)

namespace {

// solve() overwrites X with the solution in double precision.
template <class T, class Solve>
MixedResult conclude(Graph& graph, const Refinement& refinement, const Matrix<T>& b, const Matrix<T>& x, Solve solve) {
  const Result refined = graph.finish();
  if (refinement.fallback == Fallback::none) return {refined, refinement};
  refined.wait();  // throws if A or B is the output of a failed call
  try {
    copy(b, x);
    return {solve(), refinement};
  } catch (const MachineError& error) {  // the refinement has written X already
    throw MachineError(std::string(error.cause()));
  } catch (const OutOfMemory&) {
    throw std::bad_alloc();
  }
}

}  // namespace

template <DoubleScalar T>
MixedResult gesv_mixed(const Matrix<T>& a, const Pivots& pivots, const Matrix<T>& b, const Matrix<T>& x) {
  const Arguments arguments("gesv_mixed");
  const Index n = arguments.square_output({"a", a});
  arguments.output({"pivots", pivots}, n, 1, one_a_step);
  arguments.input({"b", b}, n, b.cols(), as_tall_as_a);
  arguments.output({"x", x}, n, b.cols(), "the size of b");
  arguments.disjoint({{"a", a}, {"pivots", pivots}, {"x", x}});
  const Apart sides(b, pivots, x);
  Graph graph("gesv_mixed", {Kind::lu, n, 2 * flops<T>(n, n, n + 3 * b.cols()) / 3, 0, true},
              {in(a), out(pivots), in(*sides), out(x)});
  const auto matrix = graph.tiles(a);
  const auto rows = graph.tiles(pivots);
  const Refinement refinement = refine(
      graph, Structure<Number<T>>::general(matrix), {}, graph.tiles(*sides), graph.tiles(x),
      [&](auto factors) { lu(graph, factors, rows); },
      [&](auto factors, auto r) { lu_solve(graph, Op::none, factors, rows, r); },
      [&](auto y, auto r) { codelets::gemm(graph, {-1}, matrix, y, {1}, r); });
  return conclude(graph, refinement, *sides, x, [&] { return gesv(a, pivots, x); });
}

template <DoubleScalar T>
MixedResult posv_mixed(Uplo uplo, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x) {
  const Arguments arguments("posv_mixed");
  const Index n = arguments.square_output({"a", a});
  arguments.input({"b", b}, n, b.cols(), as_tall_as_a);
  arguments.output({"x", x}, n, b.cols(), "the size of b");
  arguments.disjoint({{"a", a}, {"x", x}});
  const Apart sides(b, x);
  Graph graph("posv_mixed", {Kind::cholesky, n, flops<T>(n, n, n + 6 * b.cols()) / 3, 0, true},
              {in(a), in(*sides), out(x)});
  const auto lower = as_lower(uplo, graph.tiles(a));
  const Refinement refinement = refine(
      graph, Structure<Number<T>>::hermitian(lower), codelets::lower_band, graph.tiles(*sides), graph.tiles(x),
      [&](auto factor) { cholesky(graph, factor); }, [&](auto factor, auto r) { cholesky_solve(graph, factor, r); },
      [&](auto y, auto r) { symmetric_product(graph, true, {-1}, lower, y, {1}, r); });
  return conclude(graph, refinement, *sides, x, [&] { return posv(uplo, a, x); });
}

#define INSTANTIATE(T)           \
  TILERY_ROUTINE(gesv_mixed, T); \
  TILERY_ROUTINE(posv_mixed, T);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)
#undef INSTANTIATE

}  // namespace tilery
