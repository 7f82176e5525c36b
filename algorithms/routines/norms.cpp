// Norms, condition estimates and determinants.
#include "algorithms/norms.hpp"

#include <fmt/format.h>

#include "algorithms/cholesky.hpp"
#include "algorithms/condition.hpp"
#include "algorithms/lu.hpp"
#include "algorithms/routines/routine.hpp"

namespace tilery {

using namespace algorithms;  // NOLINT(google-build-using-namespace)

namespace {

// Gives measure(graph, tiles of A).
template <Scalar T, class Measure>
Real<T> measured(const char* routine, const runtime::Problem& problem, const Matrix<T>& a, Measure measure) {
  Graph graph(routine, problem, {in(a)});
  return static_cast<Real<T>>(graph.finish(measure(graph, graph.tiles(a))));
}

template <Scalar T>
runtime::Problem estimate(const Arguments& arguments, Norm which, const Matrix<T>& a, Real<T> norm_of_a) {
  const Index n = arguments.square_input({"a", a});
  if (which != Norm::one && which != Norm::infinity) {
    arguments.refuse("norm", which == Norm::max ? "max" : "frobenius", "one or infinity");
  }
  if (norm_of_a < 0) arguments.refuse("anorm", fmt::format("{}", norm_of_a), "at least 0");
  return estimating<T>(n);
}

}  // namespace

template <Scalar T>
Real<T> norm(Norm which, const Matrix<T>& a) {
  const Arguments agreed("norm", which, a);
  return measured("norm", elementwise(a), a, [&](Graph& graph, auto tiles) {
    return matrix_norm(graph, which, Structure<Number<T>>::general(tiles));
  });
}

template <Scalar T>
Real<T> norm(Norm which, Uplo uplo, const Matrix<T>& a) {
  Arguments("norm", which, uplo, a).square_input({"a", a});
  return measured("norm", elementwise(a), a, [&](Graph& graph, auto tiles) {
    return matrix_norm(graph, which, Structure<Number<T>>::hermitian(as_lower(uplo, tiles)));
  });
}

template <Scalar T>
Real<T> norm(Norm which, Uplo uplo, Diag diag, const Matrix<T>& a) {
  const Arguments agreed("norm", which, uplo, diag, a);
  return measured("norm", elementwise(a), a, [&](Graph& graph, auto tiles) {
    return matrix_norm(graph, which, Structure<Number<T>>::triangular({uplo, diag}, tiles));
  });
}

template <Scalar T>
T dot(const Matrix<T>& a, const Matrix<T>& b) {
  Arguments("dot").input({"b", b}, a.rows(), a.cols(), "the size of a");
  Graph graph("dot", elementwise(a), {in(a), in(b)});
  const Op flip = better_by_rows(graph.tiles(a)) ? Op::transpose : Op::none;
  const auto sums =
      reduce_columns(graph, {Reduction::products}, apply(flip, graph.tiles(a)), apply(flip, graph.tiles(b)));
  return to_scalar<T>(graph.finish(std::accumulate(sums.begin(), sums.end(), Wide<T>{})));
}

template <Scalar T>
Real<T> gecon(Norm which, const Matrix<T>& a, Real<T> norm_of_a) {
  return measured("gecon", estimate(Arguments{"gecon", which, a, norm_of_a}, which, a, norm_of_a), a,
                  [&](Graph& graph, auto factors) {
                    return reciprocal_condition<Number<T>>(graph, which, a.rows(), norm_of_a, [&](Op op, auto x) {
                      solve_with_triangles(graph, op, factors, x);
                    });
                  });
}

template <Scalar T>
Real<T> pocon(Uplo uplo, const Matrix<T>& a, Real<T> norm_of_a) {
  return measured("pocon", estimate(Arguments{"pocon", uplo, a, norm_of_a}, Norm::one, a, norm_of_a), a,
                  [&](Graph& graph, auto factor) {
                    return reciprocal_condition<Number<T>>(graph, Norm::one, a.rows(), norm_of_a, [&](Op, auto x) {
                      cholesky_solve(graph, as_lower(uplo, factor), x);
                    });
                  });
}

template <Scalar T>
Real<T> trcon(Norm which, Uplo uplo, Diag diag, const Matrix<T>& a) {
  return measured("trcon", estimate(Arguments{"trcon", which, uplo, diag, a}, which, a, 0), a,
                  [&](Graph& graph, auto tiles) {
                    return reciprocal_condition(graph, which, {uplo, diag}, tiles);
                  });
}

template <Scalar T>
LogDeterminant<T> logdet(const Matrix<T>& a, const Pivots& pivots) {
  const Arguments arguments("logdet", a, pivots);
  const Index n = arguments.square_input({"a", a});
  arguments.input({"pivots", pivots}, n, 1, one_a_step);
  Graph graph("logdet", elementwise(a), {in(a), in(pivots)});
  stop_if_out_of_range(graph, graph.tiles(pivots));
  auto product = diagonal_product(graph, graph.tiles(a));
  graph.visit_on_host(reads(graph.tiles(pivots)), [&](const auto& rows) {
    for (Index i = 0; i < n; ++i) product.sign = rows(i, 0) == i + 1 ? product.sign : -product.sign;
  });
  return to_determinant<T>(graph.finish(product));
}

template <Scalar T>
LogDeterminant<T> logdet(const Matrix<T>& cholesky_factor) {
  Arguments("logdet", cholesky_factor).square_input({"a", cholesky_factor});
  Graph graph("logdet", elementwise(cholesky_factor), {in(cholesky_factor)});
  const auto half = graph.finish(diagonal_product(graph, graph.tiles(cholesky_factor)));
  return {half.sign == Wide<T>{0} ? T{0} : T{1}, static_cast<Real<T>>(2 * half.log_abs)};
}

#define INSTANTIATE(T)                                                \
  template Real<T> norm(Norm, const Matrix<T>&);                      \
  template Real<T> norm(Norm, Uplo, const Matrix<T>&);                \
  template Real<T> norm(Norm, Uplo, Diag, const Matrix<T>&);          \
  template LogDeterminant<T> logdet(const Matrix<T>&, const Pivots&); \
  template LogDeterminant<T> logdet(const Matrix<T>&);                \
  TILERY_ROUTINE(dot, T);                                             \
  TILERY_ROUTINE(gecon, T);                                           \
  TILERY_ROUTINE(pocon, T);                                           \
  TILERY_ROUTINE(trcon, T);
TILERY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery
