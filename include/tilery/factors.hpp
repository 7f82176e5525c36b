// Factorizations as objects. Each factors a copy of A, which stays on the GPU for later solves. Results are owned
// matrices that may still be pending: reading one throws a failure of the factorization.
#pragma once

#include "tilery/norms.hpp"

namespace tilery {

/// A = L L^H, for the Hermitian matrix with this triangle.
template <Scalar T>
class TILERY_API Cholesky {
 public:
  /// Waits for the norm of A, but not for its factor.
  explicit Cholesky(const Matrix<T>& a, Uplo uplo = Uplo::lower);

  /// Waits. 0, or the order of the first leading minor that is not positive definite.
  [[nodiscard]] Index info() const { return factored_.info(); }

  /// A^-1 B.
  [[nodiscard]] Matrix<T> solve(const Matrix<T>& b) const;
  /// Both triangles.
  [[nodiscard]] Matrix<T> inverse() const;
  [[nodiscard]] LogDeterminant<T> logdet() const;
  /// Estimates 1 / (|A| |A^-1|) in the one-norm.
  [[nodiscard]] Real<T> rcond() const;

 private:
  Uplo uplo_;
  Matrix<T> factor_;
  Real<T> norm_;
  Result factored_;
};

/// A = P L U, for a square matrix.
template <Scalar T>
class TILERY_API LU {
 public:
  /// Waits for the norm of A, but not for its factors.
  explicit LU(const Matrix<T>& a);

  /// Waits. 0, or the first pivot that is zero; the determinant and rcond are then zero too.
  [[nodiscard]] Index info() const { return factored_.info(); }

  /// op(A)^-1 B.
  [[nodiscard]] Matrix<T> solve(const Matrix<T>& b, Op op = Op::none) const;
  [[nodiscard]] Matrix<T> inverse() const;
  [[nodiscard]] LogDeterminant<T> logdet() const;
  /// Estimates 1 / (|A| |A^-1|) in the one-norm.
  [[nodiscard]] Real<T> rcond() const;

 private:
  Matrix<T> factors_;
  Pivots pivots_;
  Real<T> norm_;
  Result factored_;
};

/// A = Q R or, for a matrix with fewer rows than columns, A^H = Q R.
template <Scalar T>
class TILERY_API QR {
 public:
  /// Waits for the largest element of A, but not for its factors.
  explicit QR(const Matrix<T>& a);

  /// The least-squares solution of A X = B or, if A is wide, the one of least norm. It fails if R's diagonal has a
  /// zero. Rounding hides most of those, so ask rcond() whether A has full rank. Waits for the largest element of B.
  [[nodiscard]] Matrix<T> solve(const Matrix<T>& b) const;
  /// The pseudo-inverse, for full rank.
  [[nodiscard]] Matrix<T> inverse() const;
  /// For a square matrix.
  [[nodiscard]] LogDeterminant<T> logdet() const;
  /// Estimates 1 / (|R| |R^-1|) in the one-norm.
  [[nodiscard]] Real<T> rcond() const;

 private:
  bool wide_;
  Matrix<T> factors_, tau_;
  double scale_;  // by which A was multiplied
};

}  // namespace tilery
