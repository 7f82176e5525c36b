// Norms, and other numbers that the caller waits for.
#pragma once

#include <numeric>
#include <vector>

#include "algorithms/algorithms.hpp"

namespace tilery::algorithms {

using codelets::Reduction;

/// A matrix, as the bands of tiles that hold it.
template <class T>
struct Structure {
  struct Piece {
    Tiles<T> tiles;
    Band band{};
    bool real = false;
    bool mirrored = false;  // it repeats another
  };

  std::vector<Piece> pieces;
  Index ones = 0;  // on the diagonal, and not stored

  static Structure general(Tiles<T> a) { return {{{a}}}; }

  static Structure triangular(Triangle triangle, Tiles<T> a) {
    return {{{a, stored(triangle)}}, triangle.diag == Diag::unit ? std::min(a.height(), a.width()) : 0};
  }

  static Structure hermitian(Tiles<T> lower) {
    return {{{lower, below_diagonal}, {lower, on_diagonal, true}, {transpose(lower), above_diagonal, false, true}}};
  }
};

/// Gives what reduce(results) has combined into a column of zeros.
template <class T, class Reduce>
std::vector<Wide<T>> collect(Graph& graph, Index count, Reduce reduce) {
  std::vector<Wide<T>> values(count);
  const auto results = graph.workspace<Wide<T>>(count, 1);
  codelets::blend(graph, setting(Wide<T>{0}), results);
  reduce(results);
  graph.visit_on_host(reads(results), [&](const auto& column) {
    for (Index i = 0; i < count; ++i) values[i] = column(i, 0);
  });
  return values;
}

template <class T>
std::vector<Wide<T>> reduce_columns(Graph& graph, const Reduction& how, Tiles<T> a, Tiles<T> b) {
  return collect<T>(graph, a.width(), [&](auto results) { codelets::reduce(graph, how, a, b, results); });
}

/// Reduces the columns, or else the rows, by `first`, and then their results by `second`.
template <class T>
double reduce_twice(Graph& graph, const Structure<T>& a, bool rows, Reduction first, const Reduction& second) {
  const auto& whole = a.pieces.front().tiles;
  const auto lines = collect<T>(graph, rows ? whole.height() : whole.width(), [&](auto results) {
    for (const auto& [tiles, band, real, mirrored] : a.pieces) {
      if (mirrored && first.kind == Reduction::largest) continue;
      first.band = rows ? transpose(band) : band;
      first.drops_imaginary = real;
      const auto view = rows ? transpose(tiles) : tiles;
      codelets::reduce(graph, first, view, view, results);
    }
  });
  double result = 0;
  for (Index i = 0; i < std::ssize(lines); ++i) {
    result = second.combine(result, first.combine(real(lines[i]), i < a.ones ? first.term(1.0, 1.0) : 0));
  }
  return result;
}

/// Where either will do, whether to reduce rows, not columns: those that lie together, unless they are far shorter.
inline bool better_by_rows(const runtime::RawTiles& a) {
  constexpr Index far = 64;
  return a.transposed ? a.height() <= far * a.width() : a.width() > far * a.height();
}

template <class T>
double matrix_norm(Graph& graph, Norm which, const Structure<T>& a) {
  const Reduction largest{Reduction::largest};
  const auto& whole = a.pieces.front().tiles;
  if ((which == Norm::one && whole.height() == 1) || (which == Norm::infinity && whole.width() == 1)) which = Norm::max;
  if (which == Norm::one || which == Norm::infinity) {
    return reduce_twice(graph, a, which == Norm::infinity, {Reduction::magnitudes}, largest);
  }
  const bool rows = better_by_rows(whole);
  const auto largest_element = [&] { return reduce_twice(graph, a, rows, largest, largest); };
  if (which == Norm::max) return largest_element();

  const auto root_of_squares = [&](double scale) {
    return std::sqrt(reduce_twice(graph, a, rows, {.kind = Reduction::squares, .scale = scale}, {Reduction::values})) /
           scale;
  };
  constexpr double smallest_safe = 0x1p-450;  // of a norm whose squares have lost nothing that counts
  const double plain = root_of_squares(1);
  return plain < smallest_safe || std::isinf(plain) ? root_of_squares(scale_to_one(largest_element())) : plain;
}

/// sign * exp(log_abs).
template <class W>
struct LogProduct {
  W sign{1};
  double log_abs = 0;
};

template <class T>
LogProduct<Wide<T>> diagonal_product(Graph& graph, Tiles<T> a) {
  LogProduct<Wide<T>> product;
  for (const Wide<T>& element : reduce_columns(graph, {Reduction::values, on_diagonal}, a, a)) {
    product.sign = element == Wide<T>{0} ? element : direction(product.sign * direction(element));
    product.log_abs += std::log(magnitude(element));
  }
  return product;
}

}  // namespace tilery::algorithms
