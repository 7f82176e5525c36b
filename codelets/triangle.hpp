// Small options that codelets and their bodies share.
#pragma once

#include "runtime/numbers.hpp"
#include "tilery/types.hpp"

namespace tilery::codelets {

/// Which elements of a product count.
enum class Part { whole, lower, upper };

enum class Direction { forward, backward };

struct Triangle {
  Uplo uplo;
  Diag diag;
};

/// The elements whose row - column is from `first` to `last`.
struct Band {
  static constexpr Index far = Index{1} << 40;
  Index first = -far, last = far;

  bool operator==(const Band&) const = default;

  /// The same elements, for the block whose corner is (row, col).
  [[nodiscard]] constexpr Band at(Index row, Index col) const { return {first - row + col, last - row + col}; }
  [[nodiscard]] constexpr bool covers(Index rows, Index cols) const { return first <= 1 - cols && last >= rows - 1; }

  /// The rows of a column that belong to it, within `rows`.
  [[nodiscard]] constexpr Index top(Index col) const { return first + col > 0 ? first + col : 0; }
  [[nodiscard]] constexpr Index bottom(Index col, Index rows) const {
    return last + col < rows ? last + col + 1 : rows;
  }
};

inline constexpr Band everywhere{}, on_diagonal{0, 0};
inline constexpr Band lower_band{0, Band::far}, below_diagonal{1, Band::far};
inline constexpr Band upper_band{-Band::far, 0}, above_diagonal{-Band::far, -1};

constexpr Uplo opposite(Uplo uplo) { return uplo == Uplo::lower ? Uplo::upper : Uplo::lower; }

/// The same elements, in the transposed view.
constexpr Triangle transpose(Triangle triangle) { return {opposite(triangle.uplo), triangle.diag}; }
constexpr Band transpose(Band band) { return {-band.last, -band.first}; }
constexpr Part transpose(Part part) {
  return part == Part::whole ? part : part == Part::lower ? Part::upper : Part::lower;
}

constexpr Triangle apply(Op op, Triangle triangle) { return op == Op::none ? triangle : transpose(triangle); }

/// The elements that a triangle stores.
constexpr Band stored(Triangle triangle) {
  const Band lower = triangle.diag == Diag::unit ? below_diagonal : lower_band;
  return triangle.uplo == Uplo::lower ? lower : transpose(lower);
}

}  // namespace tilery::codelets
