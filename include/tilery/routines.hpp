// The routines, with the meaning and storage of BLAS and LAPACK. Each checks its arguments, submits its tasks and
// returns; a brief one runs at once. Calls behave as if they ran in order and read their inputs first, however their
// operands overlap.
#pragma once

#include <type_traits>

#include "tilery/matrix.hpp"
#include "tilery/result.hpp"

namespace tilery {

/// B = A.
template <Scalar T>
TILERY_API Result copy(const Matrix<T>& a, const Matrix<T>& b);

/// C = alpha op(A) op(B) + beta C.
template <Scalar T>
TILERY_API Result gemm(Op op_a, Op op_b, std::type_identity_t<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
                       std::type_identity_t<T> beta, const Matrix<T>& c);

/// C = alpha op(A) op(A)^T + beta C, on one triangle of C.
template <Scalar T>
TILERY_API Result syrk(Uplo uplo, Op op, std::type_identity_t<T> alpha, const Matrix<T>& a,
                       std::type_identity_t<T> beta, const Matrix<T>& c);

/// B = alpha op(A)^-1 B or alpha B op(A)^-1, for triangular A.
template <Scalar T>
TILERY_API Result trsm(Side side, Uplo uplo, Op op, Diag diag, std::type_identity_t<T> alpha, const Matrix<T>& a,
                       const Matrix<T>& b);

/// A = A^-1, for triangular A. Fails, leaving A as it was, if the diagonal has a zero.
template <Scalar T>
TILERY_API Result trtri(Uplo uplo, Diag diag, const Matrix<T>& a);

/// Cholesky: A = L L^H or U^H U, in one triangle of A.
template <Scalar T>
TILERY_API Result potrf(Uplo uplo, const Matrix<T>& a);

/// B = A^-1 B, from potrf's factor.
template <Scalar T>
TILERY_API Result potrs(Uplo uplo, const Matrix<T>& a, const Matrix<T>& b);

/// potrf, then potrs. B is unchanged if potrf fails.
template <Scalar T>
TILERY_API Result posv(Uplo uplo, const Matrix<T>& a, const Matrix<T>& b);

/// LU with partial pivoting: A = P L U, with min(m, n) pivots. A zero pivot is a failure, but the factors are complete.
template <Scalar T>
TILERY_API Result getrf(const Matrix<T>& a, const Pivots& pivots);

/// B = op(A)^-1 B, from getrf's factors. A pivot out of range is reported by the Result, with B unchanged.
template <Scalar T>
TILERY_API Result getrs(Op op, const Matrix<T>& a, const Pivots& pivots, const Matrix<T>& b);

/// getrf, then getrs. B is unchanged if A is singular.
template <Scalar T>
TILERY_API Result gesv(const Matrix<T>& a, const Pivots& pivots, const Matrix<T>& b);

}  // namespace tilery
