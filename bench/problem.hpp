// A case with its operands: how Tilery and OpenBLAS solve it, and how the answer is checked.
#pragma once

#include "bench/array.hpp"
#include "bench/case.hpp"

namespace bench {

enum class Routine { gemm, syrk, trsm, trtri, potrf, posv, getrf, gesv };

/// Throws std::invalid_argument for a case that cannot be run, saying why.
Routine validate(const Case& which);

/// The case of one size, with the usual options.
Case square_case(const std::string& routine, Index size, const std::string& memory);

class Problem {
 public:
  Problem(const Case& which, Memory memory);

  const Routine routine;
  const std::string options;
  const Index m, n, k;
  std::vector<Array> operands;
  std::vector<Index> pivots;

  [[nodiscard]] double flops() const;
  void fill_inputs() const;
  void fill_outputs() const;

  void run_tilery();
  void run_openblas();

  /// The error of the last run_tilery(), as seen by a random vector, over the size times epsilon. Refills the operands.
  [[nodiscard]] double residual() const;
};

}  // namespace bench
