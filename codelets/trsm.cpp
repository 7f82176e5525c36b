#include <cmath>
#include <limits>

#include "codelets/blas.hpp"
#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"
#include "codelets/halves.hpp"
#include "codelets/shares.hpp"

namespace tilery::codelets {
namespace {

using runtime::all;
using runtime::Block;

// OpenBLAS multiplies by the diagonal's reciprocals, which overflow if it is subnormal.
template <class T>
bool reciprocals_overflow(const Block<T>& a) {
  for (Index i = 0; i < a.rows; ++i) {
    if (std::abs(a(i, i)) < std::numeric_limits<T>::min()) return true;
  }
  return false;
}

template <class T>
void solve_by_division(Uplo uplo, T alpha, const Block<T>& a, const Block<T>& b) {
  const Index n = a.rows;
  const auto position = [&](Index step) { return uplo == Uplo::lower ? step : n - 1 - step; };
  for (Index j = 0; j < b.cols; ++j) {
    for (Index step = 0; step < n; ++step) {
      const Index i = position(step);
      T rest = alpha * b(i, j);
      for (Index solved = 0; solved < step; ++solved) rest -= a(i, position(solved)) * b(position(solved), j);
      b(i, j) = rest / a(i, i);
    }
  }
}

}  // namespace

template <class T>
void bodies::trsm(CpuWorker& on, Triangle triangle, T alpha, Block<T> a, Block<T> b) {
  if (on.shares) {
    return in_shares(on, b.cols, a.rows * a.rows, [&](CpuWorker& alone, Index col, Index width) {
      trsm(alone, triangle, alpha, a, b.block(0, col, b.rows, width));
    });
  }
  constexpr Index largest_for_blas = 32;  // whose trsm runs at a third of its gemm's rate
  constexpr Index fewest_sides = 16;
  if (a.rows > largest_for_blas && b.cols >= fewest_sides) {
    return trsm_by_halves(on, triangle, alpha, a, b, largest_for_blas);
  }
  if (triangle.diag == Diag::non_unit && reciprocals_overflow(a)) return solve_by_division(triangle.uplo, alpha, a, b);
  for_each_piece(b, b, [&](Index /*row*/, Index col, Index height, Index width) {
    blas::trsm_left(triangle, alpha, a, b.block(0, col, height, width));
  });
}

template <Scalar T>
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

template void bodies::trsm(CpuWorker&, Triangle, double, Block<double>, Block<double>);
template void trsm(Graph&, Side, Triangle, double, Tiles<double>, Tiles<double>);

}  // namespace tilery::codelets
