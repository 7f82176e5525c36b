// The benchmark's matrices. Their random content is a function of the position, so no copy of an input is kept.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "tilery/types.hpp"

#ifdef __CUDACC__
#define BENCH_ANYWHERE __host__ __device__
#else
#define BENCH_ANYWHERE
#endif

namespace bench {

using tilery::Index;
using Vector = std::vector<double>;

enum class Memory { pageable, pinned, device };

enum class Content {
  general,            // uniform in (-0.5, 0.5): not diagonally dominant
  positive_definite,  // the same, symmetric, with a large diagonal
  triangular,         // either triangle is well conditioned, with its diagonal or with ones
};

/// The shape of an operand, and what a routine does with it.
struct Shape {
  Index rows, cols;
  Content content = Content::general;
  char uplo = 'A';  // 'L' or 'U' if only a triangle is used
  bool output = true;
};

BENCH_ANYWHERE inline double entry(const Shape& shape, std::uint64_t seed, Index row, Index col) {
  const bool mirrored = shape.content == Content::positive_definite && row < col;
  std::uint64_t bits = (mirrored ? col + row * shape.rows : row + col * shape.rows) + (seed << 48);
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93 + 1;
  const double value = static_cast<double>(bits >> 11) * 0x1p-53 - 0.5;
  if (shape.content == Content::general) return value;
  const double root = sqrt(static_cast<double>(shape.rows));
  if (shape.content == Content::positive_definite) return row == col ? value + root + 1 : value;
  return row == col ? value + 1.5 : value / root;
}

class Array {
 public:
  Array(const Shape& shape, Memory memory, std::uint64_t seed);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] double* data() const { return data_.get(); }
  [[nodiscard]] Index ld() const { return shape_.rows; }

  void fill() const;

  /// op(A) x, for trans 'N' or 'T'.
  [[nodiscard]] Vector times(char trans, const Vector& x) const;
  /// The same for a triangle or trapezoid, with diag 'N' or 'U'.
  [[nodiscard]] Vector triangle_times(char uplo, char trans, char diag, const Vector& x) const;

 private:
  [[nodiscard]] Vector block_times(char trans, Index row, Index col, Index rows, Index cols, const Vector& x) const;

  Shape shape_;
  Memory memory_;
  std::uint64_t seed_;
  std::shared_ptr<double> data_;
};

}  // namespace bench
