// Products with a triangular or symmetric tile, which is written out in scratch memory for gemm.
#include <cmath>

#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"
#include "codelets/scratch.hpp"

namespace tilery::codelets {
namespace {

using runtime::all;
using runtime::Block;

// Larger tiles are halved, which saves multiplying by zeros.
template <class Worker>
constexpr Index leaf = bodies::on_gpu<Worker> ? 512 : 32;
constexpr Index largest_symmetric = 1024;  // which bounds the scratch memory

template <class Worker, class T>
void multiply_by_triangle(Worker& on, Triangle triangle, T alpha, const Block<T>& a, const Block<T>& b) {
  const Index n = a.rows;
  if (n > leaf<Worker>) {
    // The half that needs the other goes first.
    const Index top = runtime::round_up(n / 2, leaf<Worker>);
    const bool lower = triangle.uplo == Uplo::lower;
    const Index first = lower ? top : 0, second = lower ? 0 : top;
    const Index first_size = lower ? n - top : top, second_size = n - first_size;
    const auto done = b.block(first, 0, first_size, b.cols), rest = b.block(second, 0, second_size, b.cols);
    multiply_by_triangle(on, triangle, alpha, a.block(first, first, first_size, first_size), done);
    bodies::gemm(on, Part::whole, alpha, a.block(first, second, first_size, second_size), rest, T{1}, done);
    return multiply_by_triangle(on, triangle, alpha, a.block(second, second, second_size, second_size), rest);
  }
  constexpr Index most_columns = 8192;
  const Scratch<T> square(on, n, n);
  bodies::write_out(on, triangle, a, square);
  for (Index col = 0; col < b.cols; col += most_columns) {
    const auto part = b.block(0, col, n, std::min(most_columns, b.cols - col));
    const Scratch<T> memory(on, part.transposed ? part.cols : n, part.transposed ? n : part.cols);
    const Block<T> copy = part.transposed ? transpose(memory) : Block<T>(memory);
    bodies::blend(on, copying<T>(), part, copy);
    bodies::gemm(on, Part::whole, alpha, square, copy, T{0}, part);
    bodies::repair(on, ProductRepair<T>(triangle.uplo, everywhere, alpha, square, copy), everywhere, part);
  }
}

template <class Worker, class T>
void square_triangle(Worker& on, const Block<T>& a) {
  const Index n = a.rows;
  if (n > 2 * leaf<Worker>) {
    const Index top = runtime::round_up(n / 2, leaf<Worker>);
    const auto first = a.block(0, 0, top, top), second = a.block(top, top, n - top, n - top);
    const auto below = a.block(top, 0, n - top, top);
    square_triangle(on, first);
    bodies::gemm(on, Part::lower, T{1}, adjoint(below), below, T{1}, first);
    multiply_by_triangle(on, {Uplo::upper, Diag::non_unit}, T{1}, adjoint(second), below);
    return square_triangle(on, second);
  }
  const Scratch<T> square(on, n, n);
  bodies::write_out(on, {Uplo::lower, Diag::non_unit}, a, square);
  bodies::gemm(on, Part::lower, T{1}, adjoint(square), square, T{0}, a);
  bodies::repair(on, ProductRepair<T>(Uplo::upper, lower_band, T{1}, adjoint(square), square), lower_band, a);
}

template <class Worker, class T>
void multiply_by_symmetric(Worker& on, bool hermitian, T alpha, const Block<T>& a, const Block<T>& b, T beta,
                           const Block<T>& c) {
  const Block<T> upper = hermitian ? adjoint(a) : transpose(a);
  if (a.rows > largest_symmetric) {
    const Index top = runtime::round_up(a.rows / 2, largest_symmetric), rest = a.rows - top;
    const auto b_top = b.block(0, 0, top, b.cols), b_rest = b.block(top, 0, rest, b.cols);
    const auto c_top = c.block(0, 0, top, c.cols), c_rest = c.block(top, 0, rest, c.cols);
    multiply_by_symmetric(on, hermitian, alpha, a.block(0, 0, top, top), b_top, beta, c_top);
    multiply_by_symmetric(on, hermitian, alpha, a.block(top, top, rest, rest), b_rest, beta, c_rest);
    bodies::gemm(on, Part::whole, alpha, upper.block(0, top, top, rest), b_rest, T{1}, c_top);
    return bodies::gemm(on, Part::whole, alpha, a.block(top, 0, rest, top), b_top, T{1}, c_rest);
  }
  const Scratch<T> square(on, a.rows, a.rows);
  bodies::blend(on, copying<T>(lower_band), a, square);
  bodies::blend(on, copying<T>(above_diagonal), upper, square);
  if (hermitian && is_complex<T>) bodies::blend(on, making_diagonal_real<T>(), square);
  bodies::gemm(on, Part::whole, alpha, square, b, beta, c);
}

template <class T>
double flops(const Tiles<T>& a, const Tiles<T>& b) {
  return 2 * std::pow(a.height(), 2) * static_cast<double>(b.width());
}

}  // namespace

template <class T>
void symm(Graph& graph, bool hermitian, T alpha, Tiles<T> a, Tiles<T> b, T beta, Tiles<T> c) {
  const auto body = [=](auto& on, auto x, auto y, auto z) {
    multiply_by_symmetric(on, hermitian, alpha, x, y, beta, z);
  };
  for (const auto cols : graph.column_groups(c)) {
    const auto part = c(all, cols);
    graph.submit({"symm", flops(a, part)}, body, reads(a), reads(b(all, cols)),
                 beta == T{0} ? overwrites(part) : updates(part));
  }
}

template <class T>
void trmm(Graph& graph, Triangle triangle, T alpha, Tiles<T> a, Tiles<T> b) {
  const auto body = [=](auto& on, auto x, auto y) { multiply_by_triangle(on, triangle, alpha, x, y); };
  for (const auto cols : graph.column_groups(b)) {
    graph.submit({"trmm", flops(a, b(all, cols)) / 2}, body, reads(a), updates(b(all, cols)));
  }
}

template <class T>
void lauum(Graph& graph, Tiles<T> a) {
  graph.submit(
      {"lauum", flops(a, a) / 6}, [](auto& on, auto tile) { square_triangle(on, tile); }, updates(a));
}

#define INSTANTIATE(T)                \
  template decltype(symm<T>) symm<T>; \
  template decltype(trmm<T>) trmm<T>; \
  template decltype(lauum<T>) lauum<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
