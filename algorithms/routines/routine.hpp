// What the routines of the C++ API share. Each checks its arguments, names its operands, and runs an algorithm on the
// right views.
#pragma once

#include <optional>

#include "algorithms/algorithms.hpp"
#include "algorithms/routines/arguments.hpp"
#include "tilery/tilery.hpp"

/// Applies a macro to each of the API's precisions.
#define TILERY_FOR_EACH_SCALAR(MACRO) MACRO(float) MACRO(double) MACRO(std::complex<float>) MACRO(std::complex<double>)

/// Instantiates a routine that has no overloads.
#define TILERY_ROUTINE(name, T) template decltype(name<T>) name<T>

namespace tilery::algorithms {

using runtime::Access, runtime::Kind;

template <class T>
runtime::Operand in(const Matrix<T>& matrix) {
  return {&matrix.view(), Access::read};
}
template <class T>
runtime::Operand in_out(const Matrix<T>& matrix) {
  return {&matrix.view(), Access::update};
}
template <class T>
runtime::Operand out(const Matrix<T>& matrix) {
  return {&matrix.view(), Access::overwrite};
}

/// For C in C = ... + beta C.
template <class T>
runtime::Operand scaled_by(Value<T> beta, const Matrix<T>& c) {
  return beta == T{0} ? out(c) : in_out(c);
}

template <Scalar T>
Matrix<T> clone(const Matrix<T>& a) {
  Matrix<T> result(runtime::allocate_like(a.view()));
  copy(a, result);
  return result;
}

/// Pivots travel as the doubles that have their bits.
inline Pivots clone(const Pivots& pivots) {
  static_assert(sizeof(Index) == sizeof(double));
  return Pivots(clone(Matrix<double>(pivots.view())).view());
}

/// An input or, if an output overlaps it, a snapshot.
template <class T>
class Apart {
 public:
  template <class... Outputs>
  explicit Apart(const Matrix<T>& input, const Outputs&... outputs) : input_(input) {
    if ((runtime::overlap(input.view(), outputs.view()) || ...)) snapshot_ = clone(input);
  }

  const Matrix<T>& operator*() const { return snapshot_ ? *snapshot_ : input_; }

 private:
  const Matrix<T>& input_;
  std::optional<Matrix<T>> snapshot_;
};

/// The view whose lower triangle is this one of A, as a Hermitian matrix or a factor of one; or else as a symmetric
/// one.
template <class T>
Tiles<T> as_lower(Uplo uplo, Tiles<T> a, bool hermitian = true) {
  return uplo == Uplo::lower ? a : hermitian ? adjoint(a) : transpose(a);
}

template <class T>
Index rows_of(Op op, const Matrix<T>& a) {
  return op == Op::none ? a.rows() : a.cols();
}
template <class T>
Index cols_of(Op op, const Matrix<T>& a) {
  return op == Op::none ? a.cols() : a.rows();
}

/// The real flops in m n k operations.
template <class T>
double flops(Index m, Index n, Index k) {
  return flop_weight<T> * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
}

/// Of LU; QR takes twice as many.
template <class T>
double elimination_flops(Index m, Index n) {
  const Index steps = std::min(m, n);
  return flops<T>(m, n, steps) - flops<T>(steps, steps, steps) / 3;
}

template <class T>
runtime::Problem elementwise(const Matrix<T>& a) {
  return {Kind::elementwise, std::max(a.rows(), a.cols()), 0};
}

/// A condition estimate takes about ten triangular solves.
template <class T>
runtime::Problem estimating(Index n) {
  return {Kind::solve, n, flops<T>(n, n, 10)};
}

template <Scalar T>
T to_scalar(Wide<T> value) {
  return std::bit_cast<T>(convert<Number<T>>(value));
}

template <Scalar T>
LogDeterminant<T> to_determinant(const auto& product) {
  return {to_scalar<T>(product.sign), static_cast<Real<T>>(product.log_abs)};
}

inline constexpr const char* as_tall_as_a = "as many rows as a";
inline constexpr const char* one_a_step = "one column of min(rows, columns) of a";

}  // namespace tilery::algorithms
