// A call of any routine in any precision, as data. It can be given to Tilery, and to the reference libraries.
#pragma once

#include "tests/reference.hpp"

namespace tilery::test {

/// A routine ignores the options that it does not have. Its operands are in the order of the C++ API.
struct Call {
  /// The name in C++, but lange, lanhe and lantr for the norms, and getrf_logdet and potrf_logdet. Cholesky, LU and QR
  /// take A, B and X, and copy their solve(B) to X.
  std::string routine;
  char type = 'd';
  Side side = Side::left;
  Uplo uplo = Uplo::lower;
  Op op = Op::none, op_b = Op::none;
  Diag diag = Diag::non_unit;
  Norm norm = Norm::one;
  Widest alpha = 1, beta = 0;

  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> names) const {
    return std::find(names.begin(), names.end(), routine) != names.end();
  }

  /// The type of an operand: the call's, or l for pivots.
  [[nodiscard]] char type_of(std::size_t operand) const {
    return operand == 1 && is_one_of({"getrf", "getrs", "gesv", "getri", "gesv_mixed", "getrf_logdet"}) ? 'l' : type;
  }

  /// Whether it may write this element of an operand.
  [[nodiscard]] std::function<bool(Index, Index)> writes(std::size_t operand) const;

  friend std::ostream& operator<<(std::ostream& out, const Call& call);
};

struct Submitted {
  Result result;
  Widest value = 0;  // of a routine that gives one; for a determinant, sign * exp(log_abs / n)
  bool fell_back = false;
};

Submitted submit(const Call& call, const std::vector<detail::View>& operands);

struct Answer {
  Index info = 0;
  Widest value = 0;
};

/// Reads all inputs first. A mixed-precision solver leaves its factors in A, as if it fell back.
Answer run_on_reference(const Call& call, std::vector<Values>& operands);

}  // namespace tilery::test
