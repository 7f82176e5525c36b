// gemm, and its special cases syrk and scale.
#include "codelets/blas.hpp"
#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"
#include "codelets/pieces.hpp"
#include "codelets/shares.hpp"
#include "runtime/rates.hpp"

namespace tilery::codelets {
namespace {

using runtime::all;
using runtime::Block;
using runtime::Range;

template <class T>
void scale_piece(bool triangle, T beta, const Block<T>& c) {
  for (Index j = 0; j < c.cols; ++j) {
    for (Index i = triangle ? j : 0; i < c.rows; ++i) c(i, j) = beta == T{0} ? T{0} : beta * c(i, j);
  }
}

template <Scalar T>
void submit_product(Graph& graph, T alpha, Tiles<T> a, Tiles<T> b, T beta, Tiles<T> c) {
  const Part part = c.lower ? Part::lower : Part::whole;
  const auto width = static_cast<double>(c.width());
  const double elements = static_cast<double>(c.height()) * width - (c.lower ? width * width / 2 : 0);
  const auto body = [=](auto& on, auto x, auto y, auto z) { bodies::gemm(on, part, alpha, x, y, beta, z); };
  graph.submit({c.lower ? "syrk" : "gemm", 2 * elements * static_cast<double>(a.width())}, body, reads(a), reads(b),
               beta == T{0} && !c.lower ? overwrites(c) : updates(c));
}

// On the lower part of C if it is marked so.
template <Scalar T>
void product(Graph& graph, T alpha, Tiles<T> a, Tiles<T> b, T beta, Tiles<T> c) {
  const bool only_scales = alpha == T{0} || a.width() == 0;  // then A and B are not read
  if (only_scales && beta == T{1}) return;
  const Range none{0, 0};
  const auto submit_parts = [&](Range band, Range depth) {
    for (const auto cols : graph.column_groups(c, band)) {
      for (const auto rows : graph.row_groups(c, c.lower ? runtime::from(cols.first) : all)) {
        const auto part = c.lower && rows.first == cols.first ? lower_part(c(rows, cols)) : c(rows, cols);
        if (only_scales) {
          submit_product(graph, T{0}, part(all, none), part(none, all), beta, part);
        } else {
          submit_product(graph, alpha, a(rows, depth), b(depth, cols), depth.first == 0 ? beta : T{1}, part);
        }
      }
    }
  };
  if (only_scales) return submit_parts(all, none);
  for (const auto band : graph.bands(c)) {
    for (const auto depth : graph.depth_groups(a)) submit_parts(band, depth);
  }
}

}  // namespace

template <class T>
void bodies::gemm(CpuWorker& on, Part part, T alpha, Block<T> a, Block<T> b, T beta, Block<T> c) {
  if (on.shares && part == Part::whole && c.rows > c.cols) {
    return gemm(on, part, alpha, transpose(b), transpose(a), beta, transpose(c));
  }
  if (on.shares) {
    return in_shares(on, c.cols, 2 * c.rows * a.cols, [&](CpuWorker& alone, Index col, Index width) {
      const Index top = part == Part::lower ? col : 0;
      gemm(alone, part, alpha, a.block(top, 0, a.rows - top, a.cols), b.block(0, col, b.rows, width), beta,
           c.block(top, col, c.rows - top, width));
    });
  }
  for_each_product(part, a, b, c, [&](bool triangle, bool first, const auto& x, const auto& y, const auto& z) {
    if (x.cols == 0) {
      scale_piece(triangle, beta, z);
    } else if (triangle) {
      blas::syrk_lower(alpha, x, first ? beta : T{1}, z);
    } else {
      blas::gemm(alpha, x, y, first ? beta : T{1}, z);
    }
  });
}

template <Scalar T>
void scale(Graph& graph, T beta, Tiles<T> c) {
  product(graph, T{0}, c, c, beta, c);
}

template <Scalar T>
void gemm(Graph& graph, T alpha, Tiles<T> a, Tiles<T> b, T beta, Tiles<T> c) {
  product(graph, alpha, a, b, beta, c);
}

template <Scalar T>
void syrk(Graph& graph, T alpha, Tiles<T> a, T beta, Tiles<T> c) {
  product(graph, alpha, a, transpose(a), beta, lower_part(c));
}

template void bodies::gemm(CpuWorker&, Part, double, Block<double>, Block<double>, double, Block<double>);
template void scale(Graph&, double, Tiles<double>);
template void gemm(Graph&, double, Tiles<double>, Tiles<double>, double, Tiles<double>);
template void syrk(Graph&, double, Tiles<double>, double, Tiles<double>);

template <class Worker>
static void sample([[maybe_unused]] Worker& on, Index order, double* squares) {
  const Block<double> both{{.rows = order, .cols = 2 * order, .ld = order, .base = squares}};
  const auto a = both.block(0, 0, order, order);
  if constexpr (runtime::with_cuda || std::is_same_v<Worker, runtime::CpuWorker>) {
    bodies::gemm(on, Part::whole, 1.0, a, transpose(a), 0.0, both.block(0, order, order, order));
  }
}

}  // namespace tilery::codelets

void tilery::runtime::run_sample(CpuWorker& on, Index order, double* squares) { codelets::sample(on, order, squares); }
void tilery::runtime::run_sample(GpuWorker& on, Index order, double* squares) { codelets::sample(on, order, squares); }
