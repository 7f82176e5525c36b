// gemm, and scale as its special case.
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
using runtime::CpuWorker;
using runtime::Range;

template <class T>
void submit_product(Graph& graph, T alpha, Tiles<T> a, Tiles<T> b, T beta, Tiles<T> c) {
  const Part part = c.lower ? Part::lower : Part::whole;
  const auto width = static_cast<double>(c.width());
  const double elements = static_cast<double>(c.height()) * width - (c.lower ? width * width / 2 : 0);
  const auto body = [=](auto& on, auto x, auto y, auto z) { bodies::gemm(on, part, alpha, x, y, beta, z); };
  graph.submit({c.lower ? "syrk" : "gemm", 2 * elements * static_cast<double>(a.width())}, body, reads(a), reads(b),
               beta == T{0} && !c.lower ? overwrites(c) : updates(c));
}

// Cuts the longest side of the product into shares. Those of the depth are summed in their order.
template <class T>
void share_gemm(CpuWorker& on, Part part, T alpha, const Block<T>& a, const Block<T>& b, T beta, const Block<T>& c) {
  if (part == Part::whole && c.rows > c.cols) {
    return share_gemm(on, part, alpha, transpose(b), transpose(a), beta, transpose(c));
  }
  const Index flops_a_layer = 2 * c.rows * c.cols;
  if (const Index share = share_size<T>(on, a.cols, flops_a_layer);
      share < a.cols && share >= 2 * c.rows + 2 * c.cols) {
    const Scratch<T> sums(on, c.rows, c.cols * runtime::divide_up(a.cols, share));
    const auto sum = [&](Index k) { return sums.block(0, k / share * c.cols, c.rows, c.cols); };
    in_shares<T>(on, a.cols, flops_a_layer, [&](CpuWorker& alone, Index k, Index depth) {
      bodies::gemm(alone, part, alpha, a.block(0, k, a.rows, depth), b.block(k, 0, depth, b.cols), T{0}, sum(k));
    });
    for (Index k = 0; k < a.cols; k += share) {
      bodies::blend(on, adding(T{1}, k == 0 ? beta : T{1}, part == Part::lower ? lower_band : everywhere), sum(k), c);
    }
    return;
  }
  in_shares<T>(on, c.cols, 2 * c.rows * a.cols, [&](CpuWorker& alone, Index col, Index width) {
    const Index top = part == Part::lower ? col : 0;
    bodies::gemm(alone, part, alpha, a.block(top, 0, a.rows - top, a.cols), b.block(0, col, b.rows, width), beta,
                 c.block(top, col, c.rows - top, width));
  });
}

// The halves of a triangle pass over A and B again and again, which halves their speed on tiles of a large matrix.
// So OpenBLAS takes the large real ones of the form A A^T.
template <class T>
void lower_gemm(CpuWorker& on, T alpha, const Block<T>& a, const Block<T>& b, T beta, const Block<T>& c) {
  constexpr Index diagonal_square = 48;
  if constexpr (!is_complex<T>) {
    const Index n = c.cols, below = c.rows - n;
    const bool together = a.table == nullptr && b.table == nullptr && c.table == nullptr;
    const bool mirrored = a.base == b.base && a.ld == b.ld && a.transposed != b.transposed;
    if (together && mirrored && n > 2 * diagonal_square && below >= 0) {
      const auto square = c.block(0, 0, n, n);
      if (beta != 1) bodies::blend(on, adding(T{0}, beta, lower_band), square);
      blas::add_square(alpha, transpose(b), square);
      if (below > 0) blas::gemm(alpha, a.block(n, 0, below, a.cols), b, beta, c.block(n, 0, below, n));
      return;
    }
  }
  bodies::lower_by_halves(on, alpha, a, b, beta, c, diagonal_square);
}

}  // namespace

template <class T>
void gemm(Graph& graph, T alpha, Tiles<T> a, Tiles<T> b, T beta, Tiles<T> c) {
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
  for (Range band = graph.band(c, 0); band.size() > 0; band = graph.band(c, band.last)) {
    for (const auto depth : graph.depth_groups(a)) submit_parts(band, depth);
  }
}

template <class T>
void scale(Graph& graph, T beta, Tiles<T> c) {
  gemm(graph, T{0}, c, c, beta, c);
}

template <class T>
void bodies::gemm(CpuWorker& on, Part part, T alpha, Block<T> a, Block<T> b, T beta, Block<T> c) {
  if (c.conjugated) return gemm(on, part, conjugate(alpha), conj(a), conj(b), conjugate(beta), conj(c));
  if (a.cols == 0) return blend(on, adding(T{0}, beta, part == Part::lower ? lower_band : everywhere), c);
  if (on.shares) return share_gemm(on, part, alpha, a, b, beta, c);
  if (part == Part::lower) return lower_gemm(on, alpha, a, b, beta, c);
  for_each_product(a, b, c, [&](bool first, const auto& x, const auto& y, const auto& z) {
    blas::gemm(alpha, x, y, first ? beta : T{1}, z);
  });
}

#define INSTANTIATE(T)                                                              \
  template void bodies::gemm(CpuWorker&, Part, T, Block<T>, Block<T>, T, Block<T>); \
  template decltype(scale<T>) scale<T>;                                             \
  template decltype(gemm<T>) gemm<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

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
