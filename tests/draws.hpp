// Random calls and operands that depend on a seed alone.
#pragma once

#include "tests/calls.hpp"

namespace tilery::test {

class Draws {
 public:
  explicit Draws(std::uint64_t seed) : generator_(seed) {}

  Index below(Index limit) { return static_cast<Index>(generator_() % limit); }
  template <class Choices>
  auto one_of(const Choices& choices) {
    return choices.at(below(std::ssize(choices)));
  }

  /// With any options, and with factors of about 1 that are not 0.
  Call call(const std::string& routine, char type);

  /// Dense operands for a call, with well-conditioned matrices and true factors. Sizes are m x n for the output or
  /// the matrix to factor, or n x n if that must be square, and k for the depth of a product.
  std::vector<Values> operands(const Call& call, Index m, Index n, Index k);

  /// Uniform in (-1, 1), in each part.
  Values uniform(Index rows, Index cols);

  /// Near an identity. So it and its triangles are well conditioned, and leave QR no doubt about signs.
  Values dominant(Index rows, Index cols);

  /// The same, and Hermitian.
  Values definite(Index n);

  /// A dominant matrix with its rows shuffled, which needs pivoting and has no close calls.
  Values shuffled(Index rows, Index cols);

 private:
  std::mt19937_64 generator_;
};

}  // namespace tilery::test
