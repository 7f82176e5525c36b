// The benchmark's matrices. Their random content is a function of the position, so no copy of an input is kept.
#pragma once

#include <cmath>
#include <complex>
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
using Vector = std::vector<std::complex<double>>;

enum class Memory { pageable, pinned, device };

enum class Content {
  general,            // uniform in (-0.5, 0.5): not diagonally dominant
  positive_definite,  // the same, Hermitian, with a large diagonal
  triangular,         // either triangle is well conditioned, with its diagonal or with ones; so they serve as factors
  reflectors,         // elements of one magnitude and random signs
  tau,                // what goes with those
};

enum class Role {
  input,
  output,
  spoilt,  // an input that a peer may overwrite
};

/// The shape of an operand, and what a routine does with it.
struct Shape {
  Index rows, cols;
  Content content = Content::general;
  char uplo = 'A';  // 'L' or 'U' if only a triangle is used
  Role role = Role::output;
  Index length = 0;  // for tau: of the reflectors
  char type = 'd';

  [[nodiscard]] BENCH_ANYWHERE int parts() const { return type == 'c' || type == 'z' ? 2 : 1; }
  [[nodiscard]] BENCH_ANYWHERE bool single() const { return type == 's' || type == 'c'; }
  [[nodiscard]] std::size_t element() const { return parts() * (single() ? 4 : 8); }
  [[nodiscard]] std::size_t bytes() const { return rows * cols * element(); }
};

/// Part 0 is the real one.
BENCH_ANYWHERE inline double entry(const Shape& shape, std::uint64_t seed, Index row, Index col, int part) {
  const bool mirrored = shape.content == Content::positive_definite && row < col;
  std::uint64_t bits = (mirrored ? col + row * shape.rows : row + col * shape.rows) + ((seed + 16 * part) << 48);
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93 + 1;
  const double value = static_cast<double>(bits >> 11) * 0x1p-53 - 0.5;
  if (shape.content == Content::general) return value;
  const double root = sqrt(static_cast<double>(shape.rows));
  if (shape.content == Content::reflectors) return copysign(1 / root, value);
  if (shape.content == Content::tau) {
    const auto below = static_cast<double>(shape.parts() * (shape.length - row - 1));
    return part == 0 ? 2 / (1 + below / static_cast<double>(shape.length)) : 0;
  }
  if (row == col) return part == 1 ? 0 : value + (shape.content == Content::triangular ? 1.5 : root + 1);
  return shape.content == Content::triangular ? value / root : mirrored && part == 1 ? -value : value;
}

BENCH_ANYWHERE inline void set_entry(void* data, const Shape& shape, std::uint64_t seed, Index row, Index col) {
  for (int part = 0; part < shape.parts(); ++part) {
    const Index at = (row + col * shape.rows) * shape.parts() + part;
    const double value = entry(shape, seed, row, col, part);
    if (shape.single()) {
      static_cast<float*>(data)[at] = static_cast<float>(value);
    } else {
      static_cast<double*>(data)[at] = value;
    }
  }
}

class Array {
 public:
  Array(const Shape& shape, Memory memory, std::uint64_t seed);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_.get());
  }
  [[nodiscard]] Index ld() const { return shape_.rows; }

  void fill() const;

  [[nodiscard]] Vector column(Index col) const;

  /// op(A) x, for trans 'N', 'T' or 'C'.
  [[nodiscard]] Vector times(char trans, const Vector& x) const;
  /// The same for a triangle or trapezoid, with diag 'N' or 'U'.
  [[nodiscard]] Vector triangle_times(char uplo, char trans, char diag, const Vector& x) const;

 private:
  [[nodiscard]] Vector block_times(char trans, Index row, Index col, Index rows, Index cols, const Vector& x) const;

  Shape shape_;
  Memory memory_;
  std::uint64_t seed_;
  std::shared_ptr<void> data_;
};

}  // namespace bench
