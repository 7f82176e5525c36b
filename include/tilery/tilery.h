/* The blocking C API: the names and argument order of BLAS and LAPACK, with values in place of pointers, 64-bit
 * sizes and pivots, and no workspace. Any matrix, ipiv or tau may be in pageable, pinned or GPU memory, and inputs may
 * overlap outputs. Single results, such as a norm, go to a last pointer, on the host. Letters may be in either case.
 *
 * Each routine returns LAPACK's info: 0, the first pivot that failed, or -i if argument i is wrong. Or it returns
 * one of the codes below. */
#ifndef TILERY_TILERY_H
#define TILERY_TILERY_H

#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C++" {
#include <complex>
}
typedef std::complex<float> tilery_complex_float;
typedef std::complex<double> tilery_complex_double;
extern "C" {
#else
typedef float _Complex tilery_complex_float;
typedef double _Complex tilery_complex_double;
#endif
#pragma GCC visibility push(default)

enum {
  TILERY_ERROR_SETTING = -1001, /* a setting is wrong, or cannot be met; nothing was touched */
  TILERY_ERROR_MEMORY = -1002,  /* out of host memory; the message says whether the outputs may have changed */
  TILERY_ERROR_MACHINE = -1003  /* a launch or a transfer failed; likewise */
};

/* What a mixed-precision solver puts in `iter`, in place of its count, if it fell back to double precision. */
enum { TILERY_OUT_OF_RANGE = -2, TILERY_FACTORIZATION_FAILED = -3, TILERY_NO_CONVERGENCE = -31 };

/* This thread's last failure in words, or "" if it has had none. Valid until its next failure. */
const char* tilery_last_error(void);

/* Sets a value as its environment variable would: tilery_set("TILERY_DEVICES", "cpu"). */
int64_t tilery_set(const char* name, const char* value);

/* A call on pinned or device memory first waits for all work on its GPU. This narrows that, for the calling thread, to
 * one cudaStream_t. NULL widens it again. */
int64_t tilery_use_stream(void* stream);

/* Waits for all calls, and gives back Tilery's GPU memory, pinned memory and threads. The next call starts again. */
int64_t tilery_release_memory(void);

/* p is s, d, c or z, as in tilery_dgemm. Real matrices have ormqr, orgqr and lansy, complex ones unmqr, ungqr and
 * lanhe. The two logdet routines take factors; the determinant is sign * exp(log_abs). */
#define TILERY_COMMON(p, T, R, mqr, gqr, lan)                                                                          \
  int64_t tilery_##p##gemm(char transa, char transb, int64_t m, int64_t n, int64_t k, T alpha, const T* a,             \
                           int64_t lda, const T* b, int64_t ldb, T beta, T* c, int64_t ldc);                           \
  int64_t tilery_##p##symm(char side, char uplo, int64_t m, int64_t n, T alpha, const T* a, int64_t lda, const T* b,   \
                           int64_t ldb, T beta, T* c, int64_t ldc);                                                    \
  int64_t tilery_##p##syrk(char uplo, char trans, int64_t n, int64_t k, T alpha, const T* a, int64_t lda, T beta,      \
                           T* c, int64_t ldc);                                                                         \
  int64_t tilery_##p##syr2k(char uplo, char trans, int64_t n, int64_t k, T alpha, const T* a, int64_t lda, const T* b, \
                            int64_t ldb, T beta, T* c, int64_t ldc);                                                   \
  int64_t tilery_##p##trmm(char side, char uplo, char transa, char diag, int64_t m, int64_t n, T alpha, const T* a,    \
                           int64_t lda, T* b, int64_t ldb);                                                            \
  int64_t tilery_##p##trsm(char side, char uplo, char transa, char diag, int64_t m, int64_t n, T alpha, const T* a,    \
                           int64_t lda, T* b, int64_t ldb);                                                            \
  int64_t tilery_##p##trtrs(char uplo, char trans, char diag, int64_t n, int64_t nrhs, const T* a, int64_t lda, T* b,  \
                            int64_t ldb);                                                                              \
  int64_t tilery_##p##trtri(char uplo, char diag, int64_t n, T* a, int64_t lda);                                       \
  int64_t tilery_##p##lauum(char uplo, int64_t n, T* a, int64_t lda);                                                  \
  int64_t tilery_##p##potrf(char uplo, int64_t n, T* a, int64_t lda);                                                  \
  int64_t tilery_##p##potrs(char uplo, int64_t n, int64_t nrhs, const T* a, int64_t lda, T* b, int64_t ldb);           \
  int64_t tilery_##p##posv(char uplo, int64_t n, int64_t nrhs, T* a, int64_t lda, T* b, int64_t ldb);                  \
  int64_t tilery_##p##potri(char uplo, int64_t n, T* a, int64_t lda);                                                  \
  int64_t tilery_##p##getrf(int64_t m, int64_t n, T* a, int64_t lda, int64_t* ipiv);                                   \
  int64_t tilery_##p##getrs(char trans, int64_t n, int64_t nrhs, const T* a, int64_t lda, const int64_t* ipiv, T* b,   \
                            int64_t ldb);                                                                              \
  int64_t tilery_##p##gesv(int64_t n, int64_t nrhs, T* a, int64_t lda, int64_t* ipiv, T* b, int64_t ldb);              \
  int64_t tilery_##p##getri(int64_t n, T* a, int64_t lda, const int64_t* ipiv);                                        \
  int64_t tilery_##p##geqrf(int64_t m, int64_t n, T* a, int64_t lda, T* tau);                                          \
  int64_t tilery_##p##mqr(char side, char trans, int64_t m, int64_t n, int64_t k, const T* a, int64_t lda,             \
                          const T* tau, T* c, int64_t ldc);                                                            \
  int64_t tilery_##p##gqr(int64_t m, int64_t n, int64_t k, T* a, int64_t lda, const T* tau);                           \
  int64_t tilery_##p##gels(char trans, int64_t m, int64_t n, int64_t nrhs, T* a, int64_t lda, T* b, int64_t ldb);      \
  int64_t tilery_##p##lange(char norm, int64_t m, int64_t n, const T* a, int64_t lda, R* value);                       \
  int64_t tilery_##p##lan(char norm, char uplo, int64_t n, const T* a, int64_t lda, R* value);                         \
  int64_t tilery_##p##lantr(char norm, char uplo, char diag, int64_t m, int64_t n, const T* a, int64_t lda, R* value); \
  int64_t tilery_##p##gecon(char norm, int64_t n, const T* a, int64_t lda, R anorm, R* rcond);                         \
  int64_t tilery_##p##pocon(char uplo, int64_t n, const T* a, int64_t lda, R anorm, R* rcond);                         \
  int64_t tilery_##p##trcon(char norm, char uplo, char diag, int64_t n, const T* a, int64_t lda, R* rcond);            \
  int64_t tilery_##p##getrf_logdet(int64_t n, const T* a, int64_t lda, const int64_t* ipiv, T* sign, R* log_abs);      \
  int64_t tilery_##p##potrf_logdet(int64_t n, const T* a, int64_t lda, R* log_abs);
TILERY_COMMON(s, float, float, ormqr, orgqr, lansy)
TILERY_COMMON(d, double, double, ormqr, orgqr, lansy)
TILERY_COMMON(c, tilery_complex_float, float, unmqr, ungqr, lanhe)
TILERY_COMMON(z, tilery_complex_double, double, unmqr, ungqr, lanhe)
#undef TILERY_COMMON

#define TILERY_COMPLEX(p, T, R)                                                                                        \
  int64_t tilery_##p##hemm(char side, char uplo, int64_t m, int64_t n, T alpha, const T* a, int64_t lda, const T* b,   \
                           int64_t ldb, T beta, T* c, int64_t ldc);                                                    \
  int64_t tilery_##p##herk(char uplo, char trans, int64_t n, int64_t k, R alpha, const T* a, int64_t lda, R beta,      \
                           T* c, int64_t ldc);                                                                         \
  int64_t tilery_##p##her2k(char uplo, char trans, int64_t n, int64_t k, T alpha, const T* a, int64_t lda, const T* b, \
                            int64_t ldb, R beta, T* c, int64_t ldc);
TILERY_COMPLEX(c, tilery_complex_float, float)
TILERY_COMPLEX(z, tilery_complex_double, double)
#undef TILERY_COMPLEX

/* The arguments of LAPACK's dsgesv and dsposv. */
#define TILERY_MIXED(p, T)                                                                                             \
  int64_t tilery_##p##gesv_mixed(int64_t n, int64_t nrhs, T* a, int64_t lda, int64_t* ipiv, const T* b, int64_t ldb,   \
                                 T* x, int64_t ldx, int64_t* iter);                                                    \
  int64_t tilery_##p##posv_mixed(char uplo, int64_t n, int64_t nrhs, T* a, int64_t lda, const T* b, int64_t ldb, T* x, \
                                 int64_t ldx, int64_t* iter);
TILERY_MIXED(d, double)
TILERY_MIXED(z, tilery_complex_double)
#undef TILERY_MIXED

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
