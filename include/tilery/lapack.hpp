// Factorizations, solvers and inverses, with LAPACK's meaning and storage.
#pragma once

#include "tilery/matrix.hpp"
#include "tilery/result.hpp"

namespace tilery {

/// B = op(A)^-1 B, for triangular A. Fails, leaving B as it was, if the diagonal has a zero.
template <Scalar T>
TILERY_API Result trtrs(Uplo uplo, Op op, Diag diag, const Matrix<T>& a, const Matrix<T>& b);

/// A = A^-1, for triangular A. Fails, leaving A as it was, if the diagonal has a zero.
template <Scalar T>
TILERY_API Result trtri(Uplo uplo, Diag diag, const Matrix<T>& a);

/// L^H L or U U^H, in place of the triangle.
template <Scalar T>
TILERY_API Result lauum(Uplo uplo, const Matrix<T>& a);

/// Cholesky: A = L L^H or U^H U, in one triangle of A.
template <Scalar T>
TILERY_API Result potrf(Uplo uplo, const Matrix<T>& a);

/// B = A^-1 B, from potrf's factor.
template <Scalar T>
TILERY_API Result potrs(Uplo uplo, const Matrix<T>& a, const Matrix<T>& b);

/// potrf, then potrs. B is unchanged if potrf fails.
template <Scalar T>
TILERY_API Result posv(Uplo uplo, const Matrix<T>& a, const Matrix<T>& b);

/// One triangle of A^-1, in place of potrf's factor.
template <Scalar T>
TILERY_API Result potri(Uplo uplo, const Matrix<T>& a);

/// LU with partial pivoting: A = P L U, with min(m, n) pivots. A zero pivot is a failure, but the factors are complete.
template <Scalar T>
TILERY_API Result getrf(const Matrix<T>& a, const Pivots& pivots);

/// B = op(A)^-1 B, from getrf's factors. A pivot out of range is reported by the Result, with B unchanged.
template <Scalar T>
TILERY_API Result getrs(Op op, const Matrix<T>& a, const Pivots& pivots, const Matrix<T>& b);

/// getrf, then getrs. B is unchanged if A is singular.
template <Scalar T>
TILERY_API Result gesv(const Matrix<T>& a, const Pivots& pivots, const Matrix<T>& b);

/// A^-1, in place of getrf's factors. They are unchanged if it fails.
template <Scalar T>
TILERY_API Result getri(const Matrix<T>& a, const Pivots& pivots);

/// Householder QR: R on and above the diagonal, the reflectors below it, and their min(m, n) factors in the column tau.
template <Scalar T>
TILERY_API Result geqrf(const Matrix<T>& a, const Matrix<T>& tau);

/// C = op(Q) C or C op(Q), for the reflectors in the first columns of A, as many as tau has rows.
template <Scalar T>
TILERY_API Result unmqr(Side side, Op op, const Matrix<T>& a, const Matrix<T>& tau, const Matrix<T>& c);

/// Replaces A, which has no more columns than rows, by the first columns of that Q.
template <Scalar T>
TILERY_API Result ungqr(const Matrix<T>& a, const Matrix<T>& tau);

/// The same two, by their names for real matrices.
template <Scalar T>
Result ormqr(Side side, Op op, const Matrix<T>& a, const Matrix<T>& tau, const Matrix<T>& c) {
  return unmqr(side, op, a, tau, c);
}
template <Scalar T>
Result orgqr(const Matrix<T>& a, const Matrix<T>& tau) {
  return ungqr(a, tau);
}

/// The least-squares solution of op(A) X = B or, if op(A) is wide, the one of least norm. B has max(m, n) rows, of
/// which the right-hand sides and then X take the first. A is replaced by its QR or, if it is wide, its LQ factors.
/// Fails, leaving B as it was, if their triangle has a zero on its diagonal. Operands near underflow or overflow are
/// rescaled, and the factors are then those of the scaled A. Returns once that is decided.
template <Scalar T>
TILERY_API Result gels(Op op, const Matrix<T>& a, const Matrix<T>& b);

struct MixedResult : Result, Refinement {};

/// X = A^-1 B, factored in low precision and refined to the backward error of a double solve. A is then unchanged. If
/// that does not succeed it falls back to gesv or posv, which leave their factors in A. Returns once that is decided.
template <DoubleScalar T>
TILERY_API MixedResult gesv_mixed(const Matrix<T>& a, const Pivots& pivots, const Matrix<T>& b, const Matrix<T>& x);
template <DoubleScalar T>
TILERY_API MixedResult posv_mixed(Uplo uplo, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x);

}  // namespace tilery
