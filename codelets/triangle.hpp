// Small options that codelets and their bodies share.
#pragma once

#include "tilery/types.hpp"

namespace tilery::codelets {

/// Which elements of a view count.
enum class Part { whole, lower, upper };

enum class Direction { forward, backward };

struct Triangle {
  Uplo uplo;
  Diag diag;
};

constexpr Uplo opposite(Uplo uplo) { return uplo == Uplo::lower ? Uplo::upper : Uplo::lower; }

/// The same elements, in the transposed view.
constexpr Triangle transpose(Triangle triangle) { return {opposite(triangle.uplo), triangle.diag}; }
constexpr Part transpose(Part part) {
  return part == Part::whole ? part : part == Part::lower ? Part::upper : Part::lower;
}

}  // namespace tilery::codelets
