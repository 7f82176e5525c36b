#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"
#include "codelets/halves.hpp"
#include "codelets/shares.hpp"
#include "codelets/vectorized.hpp"

namespace tilery::codelets {
namespace {

using runtime::all;
using runtime::Block;

constexpr Index largest_solved_leaf = 32;

// Substitutes for a vector of right-hand sides at a time. B lies together, and is not conjugated.
template <class T>
TILERY_VECTORIZED void substitute(Triangle triangle, T alpha, const Block<T>& a, const Block<T>& b) {
  const Index n = a.rows;
  const Index start = triangle.uplo == Uplo::lower ? 0 : n - 1;  // an upper triangle is walked backwards
  const Index sign = triangle.uplo == Uplo::lower ? 1 : -1;
  const T* corner = &a(start, start);
  const Index down = sign * a.down(), across = sign * a.across();
  const auto l = [&](Index i, Index k) { return conj_if(a.conjugated, corner[i * down + k * across]); };
  for (Index col = 0; col < b.cols; col += lanes<T>) {
    const Index count = std::min(lanes<T>, b.cols - col);
    T* const sides = &b(start, col);
    Lanes<T> x[largest_solved_leaf];
    for (Index i = 0; i < n; ++i) {
      x[i] = gather(sides + i * sign * b.down(), b.across(), count);
      if (alpha != T{1}) x[i] = x[i] * alpha;
    }
    for (Index i = 0; i < n; ++i) {
      Lanes<T> rest = x[i];
      for (Index k = 0; k < i; ++k) rest = multiply_add(x[k], -l(i, k), rest);
      x[i] = triangle.diag == Diag::unit ? rest : rest / l(i, i);
    }
    for (Index i = 0; i < n; ++i) scatter(x[i], sides + i * sign * b.down(), b.across(), count);
  }
}

}  // namespace

template <class T>
void bodies::trsm(CpuWorker& on, Triangle triangle, T alpha, Block<T> a, Block<T> b) {
  if (b.conjugated) return trsm(on, triangle, conjugate(alpha), conj(a), conj(b));
  if (on.shares) {
    return in_shares<T>(on, b.cols, a.rows * a.rows, [&](CpuWorker& alone, Index col, Index width) {
      trsm(alone, triangle, alpha, a, b.block(0, col, b.rows, width));
    });
  }
  if (a.rows > largest_solved_leaf) return trsm_by_halves(on, triangle, alpha, a, b, largest_solved_leaf / 2);
  for_each_piece(b, b, [&](Index /*row*/, Index col, Index height, Index width) {
    substitute(triangle, alpha, a, b.block(0, col, height, width));
  });
}

template <class T>
void trsm(Graph& graph, Side side, Triangle triangle, T alpha, Tiles<T> a, Tiles<T> b) {
  const auto body = [=](auto& on, auto tile, auto rhs) {
    if (side == Side::left) {
      bodies::trsm(on, triangle, alpha, tile.block(0, 0, rhs.rows, rhs.rows), rhs);
    } else {
      bodies::trsm(on, transpose(triangle), alpha, transpose(tile), transpose(rhs));
    }
  };
  if (b.empty()) return;
  for (const auto group : side == Side::left ? graph.column_groups(b) : graph.row_groups(b)) {
    const auto part = side == Side::left ? b(all, group) : b(group, all);
    const auto order = static_cast<double>(a.height());
    graph.submit({"trsm", order * static_cast<double>(part.height() * part.width())}, body, reads(a), updates(part));
  }
}

#define INSTANTIATE(T)                                                     \
  template void bodies::trsm(CpuWorker&, Triangle, T, Block<T>, Block<T>); \
  template decltype(trsm<T>) trsm<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
