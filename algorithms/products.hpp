// Products with a triangular or symmetric matrix. The right-hand cases are these on the transposed views.
#pragma once

#include "algorithms/algorithms.hpp"

namespace tilery::algorithms {

/// B = alpha A B, for triangular A.
template <class T>
void triangular_product(Graph& graph, Triangle triangle, T alpha, Tiles<T> a, Tiles<T> b) {
  if (alpha == T{0}) return codelets::scale(graph, alpha, b);
  const bool lower = triangle.uplo == Uplo::lower;
  const Index steps = a.rows.size();
  for (const auto columns : graph.sweeps(b)) {
    for (Index step = 0; step < steps; ++step) {
      const Index k = lower ? steps - 1 - step : step;
      const Range done = lower ? after(k) : before(k);
      graph.stage(Urgency::normal, [&] {
        codelets::gemm(graph, alpha, a(done, k), b(k, columns), T{1}, b(done, columns));
        codelets::trmm(graph, triangle, alpha, a(k, k), b(k, columns));
      });
    }
  }
}

/// C = alpha A B + beta C, for the symmetric or Hermitian A with this lower triangle.
template <class T>
void symmetric_product(Graph& graph, bool hermitian, T alpha, Tiles<T> a, Tiles<T> b, T beta, Tiles<T> c) {
  if (alpha == T{0}) return codelets::scale(graph, beta, c);
  const auto upper = hermitian ? adjoint(a) : transpose(a);
  for (const auto columns : graph.column_groups(c)) {
    for (Index k = 0; k < a.cols.size(); ++k) {
      const T scale = k == 0 ? beta : T{1};
      graph.stage(Urgency::normal, [&] {
        codelets::gemm(graph, alpha, upper(before(k), k), b(k, columns), scale, c(before(k), columns));
        codelets::symm(graph, hermitian, alpha, a(k, k), b(k, columns), scale, c(k, columns));
        codelets::gemm(graph, alpha, a(after(k), k), b(k, columns), scale, c(after(k), columns));
      });
    }
  }
}

/// L = L^H L in place.
template <class T>
void square_triangle(Graph& graph, Tiles<T> a) {
  for (Index k = 0; k < a.cols.size(); ++k) {
    const auto row = a(k, before(k));
    codelets::gemm(graph, T{1}, adjoint(row), row, T{1}, lower_part(a(before(k), before(k))));
    codelets::trmm(graph, {Uplo::upper, Diag::non_unit}, T{1}, adjoint(a(k, k)), row);
    codelets::lauum(graph, a(k, k));
  }
  make_diagonal_real(graph, a);
}

}  // namespace tilery::algorithms
