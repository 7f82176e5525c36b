// Level 3 BLAS. For real matrices the Hermitian routines are the symmetric ones.
#pragma once

#include "tilery/matrix.hpp"
#include "tilery/result.hpp"

namespace tilery {

/// C = alpha op(A) op(B) + beta C.
template <Scalar T>
TILERY_API Result gemm(Op op_a, Op op_b, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b, Value<T> beta,
                       const Matrix<T>& c);

/// C = alpha A B + beta C or alpha B A + beta C, for a symmetric or Hermitian A that is given by one triangle.
template <Scalar T>
TILERY_API Result symm(Side side, Uplo uplo, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b, Value<T> beta,
                       const Matrix<T>& c);
template <Scalar T>
TILERY_API Result hemm(Side side, Uplo uplo, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b, Value<T> beta,
                       const Matrix<T>& c);

/// C = alpha op(A) op(A)^T + beta C, or the same with ^H, on one triangle of C.
template <Scalar T>
TILERY_API Result syrk(Uplo uplo, Op op, Value<T> alpha, const Matrix<T>& a, Value<T> beta, const Matrix<T>& c);
template <Scalar T>
TILERY_API Result herk(Uplo uplo, Op op, Real<T> alpha, const Matrix<T>& a, Real<T> beta, const Matrix<T>& c);

/// C = alpha op(A) op(B)^T + alpha op(B) op(A)^T + beta C, on one triangle of C.
template <Scalar T>
TILERY_API Result syr2k(Uplo uplo, Op op, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b, Value<T> beta,
                        const Matrix<T>& c);

/// C = alpha op(A) op(B)^H + conj(alpha) op(B) op(A)^H + beta C, on one triangle of C.
template <Scalar T>
TILERY_API Result her2k(Uplo uplo, Op op, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b, Real<T> beta,
                        const Matrix<T>& c);

/// B = alpha op(A) B or alpha B op(A), for triangular A.
template <Scalar T>
TILERY_API Result trmm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b);

/// B = alpha op(A)^-1 B or alpha B op(A)^-1, for triangular A.
template <Scalar T>
TILERY_API Result trsm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, const Matrix<T>& a, const Matrix<T>& b);

}  // namespace tilery
