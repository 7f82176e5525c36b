/* The blocking C API: the names and argument order of BLAS and LAPACK, with values in place of pointers, 64-bit
 * sizes and pivots, and no workspace. Any pointer may be to pageable, pinned or GPU memory, and inputs may overlap
 * outputs. Letters may be in either case.
 *
 * Each routine returns LAPACK's info: 0, the first pivot that failed, or -i if argument i is wrong. Or it returns
 * one of the codes below. */
#ifndef TILERY_TILERY_H
#define TILERY_TILERY_H

#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum {
  TILERY_ERROR_SETTING = -1001, /* a setting is wrong, or cannot be met; nothing was touched */
  TILERY_ERROR_MEMORY = -1002,  /* out of host memory; the outputs are undefined */
  TILERY_ERROR_MACHINE = -1003  /* a launch or a transfer failed; the outputs are undefined */
};

/* This thread's last failure in words, or "" if it has had none. Valid until its next failure. */
const char* tilery_last_error(void);

/* Sets a value as its environment variable would: tilery_set("TILERY_DEVICES", "cpu"). */
int64_t tilery_set(const char* name, const char* value);

/* Waits for all calls, and gives back Tilery's GPU memory, pinned memory and threads. The next call starts again. */
int64_t tilery_release_memory(void);

int64_t tilery_dgemm(char transa, char transb, int64_t m, int64_t n, int64_t k, double alpha, const double* a,
                     int64_t lda, const double* b, int64_t ldb, double beta, double* c, int64_t ldc);
int64_t tilery_dsyrk(char uplo, char trans, int64_t n, int64_t k, double alpha, const double* a, int64_t lda,
                     double beta, double* c, int64_t ldc);
int64_t tilery_dtrsm(char side, char uplo, char transa, char diag, int64_t m, int64_t n, double alpha, const double* a,
                     int64_t lda, double* b, int64_t ldb);
int64_t tilery_dtrtri(char uplo, char diag, int64_t n, double* a, int64_t lda);

int64_t tilery_dpotrf(char uplo, int64_t n, double* a, int64_t lda);
int64_t tilery_dpotrs(char uplo, int64_t n, int64_t nrhs, const double* a, int64_t lda, double* b, int64_t ldb);
int64_t tilery_dposv(char uplo, int64_t n, int64_t nrhs, double* a, int64_t lda, double* b, int64_t ldb);

int64_t tilery_dgetrf(int64_t m, int64_t n, double* a, int64_t lda, int64_t* ipiv);
int64_t tilery_dgetrs(char trans, int64_t n, int64_t nrhs, const double* a, int64_t lda, const int64_t* ipiv, double* b,
                      int64_t ldb);
int64_t tilery_dgesv(int64_t n, int64_t nrhs, double* a, int64_t lda, int64_t* ipiv, double* b, int64_t ldb);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
