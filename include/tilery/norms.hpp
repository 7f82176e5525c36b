// Numbers that describe a matrix. These routines wait, and throw a failure of the calls whose outputs they read.
#pragma once

#include "tilery/matrix.hpp"
#include "tilery/result.hpp"

namespace tilery {

/// LAPACK's lange.
template <Scalar T>
TILERY_API Real<T> norm(Norm which, const Matrix<T>& a);

/// Of the Hermitian matrix with this triangle: lanhe, or for real matrices lansy.
template <Scalar T>
TILERY_API Real<T> norm(Norm which, Uplo uplo, const Matrix<T>& a);

/// Of a triangle or trapezoid: lantr.
template <Scalar T>
TILERY_API Real<T> norm(Norm which, Uplo uplo, Diag diag, const Matrix<T>& a);

/// The sum of conj(A(i, j)) B(i, j).
template <Scalar T>
TILERY_API T dot(const Matrix<T>& a, const Matrix<T>& b);

/// Estimates 1 / (|A| |A^-1|) in the one-norm or the infinity norm, from getrf's factors and the norm of A itself.
template <Scalar T>
TILERY_API Real<T> gecon(Norm which, const Matrix<T>& a, Real<T> norm_of_a);

/// The same from potrf's factor.
template <Scalar T>
TILERY_API Real<T> pocon(Uplo uplo, const Matrix<T>& a, Real<T> norm_of_a);

/// The same for a triangle.
template <Scalar T>
TILERY_API Real<T> trcon(Norm which, Uplo uplo, Diag diag, const Matrix<T>& a);

/// The determinant is sign * exp(log_abs). The sign has magnitude 1, or is 0 for a singular matrix.
template <class T>
struct LogDeterminant {
  T sign;
  Real<T> log_abs;
};

/// From getrf's factors.
template <Scalar T>
TILERY_API LogDeterminant<T> logdet(const Matrix<T>& a, const Pivots& pivots);

/// From potrf's factor, in either triangle.
template <Scalar T>
TILERY_API LogDeterminant<T> logdet(const Matrix<T>& cholesky_factor);

}  // namespace tilery
