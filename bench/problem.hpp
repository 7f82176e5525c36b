// A case with its operands: how Tilery and OpenBLAS solve it, and how the answer is checked.
#pragma once

#include "bench/array.hpp"
#include "bench/case.hpp"

namespace bench {

// clang-format off
enum class Routine {
  gemm, symm, hemm, syrk, herk, syr2k, her2k, trmm, trsm, trtrs,
  trtri, lauum, potrf, potrs, posv, potri, getrf, getrs, gesv, getri, geqrf, ormqr, orgqr, gels, gesv_mixed, posv_mixed,
  lange, gecon, pocon, trcon,  // NVIDIA has none of these
};
// clang-format on

/// For people.
std::string routine_names();

/// Throws std::invalid_argument for a case that cannot be run, saying why.
Routine validate(const Case& which);

/// The case of one size, with the usual options.
Case square_case(const std::string& routine, const std::string& type, Index size, const std::string& memory);

class Problem {
 public:
  Problem(const Case& which, Memory memory);

  const Routine routine;
  const char type;
  const std::string options;
  const Index m, n, k;
  const double flops;
  std::vector<Array> operands;  // the first is A, and the last is the result if that is another
  std::vector<Index> pivots;
  std::vector<int> short_pivots;  // for OpenBLAS
  double value = 0;               // the result, if that is a number

  /// The letter of the adjoint.
  [[nodiscard]] char adjoint() const { return type == 's' || type == 'd' ? 'T' : 'C'; }

  void fill_inputs() const;
  void fill_outputs() const;

  void run_tilery();
  void run_openblas();

  /// The error of the last run_tilery(), as seen by a random vector, over the size times epsilon. Refills the operands.
  [[nodiscard]] double residual() const;
};

}  // namespace bench
