// The functions of the C API.
#include "tilery/tilery.h"

#include "interfaces/c/routines.hpp"

using namespace tilery::c;  // NOLINT(google-build-using-namespace)

#define DEFINE(name, parameters, body)                                                  \
  int64_t name parameters {                                                             \
    return CheckedCall(#name, #parameters).run([&](const CheckedCall& call) { body; }); \
  }

DEFINE(tilery_set, (const char* name, const char* value), set(call, name, value))
DEFINE(tilery_use_stream, (void* stream), static_cast<void>(call); tilery::use_stream(stream))

int64_t tilery_release_memory() {
  return CheckedCall(__func__, "").run([](const CheckedCall&) { tilery::release_memory(); });
}

// clang-format off
#define COMMON(p, T, R, mqr, gqr, lan) \
  DEFINE(tilery_##p##gemm, (char transa, char transb, int64_t m, int64_t n, int64_t k, T alpha, const T* a, \
                            int64_t lda, const T* b, int64_t ldb, T beta, T* c, int64_t ldc), \
         gemm(call, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)) \
  DEFINE(tilery_##p##symm, (char side, char uplo, int64_t m, int64_t n, T alpha, const T* a, int64_t lda, \
                            const T* b, int64_t ldb, T beta, T* c, int64_t ldc), \
         symm(call, tilery::symm<T>, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc)) \
  DEFINE(tilery_##p##syrk, (char uplo, char trans, int64_t n, int64_t k, T alpha, const T* a, int64_t lda, T beta, \
                            T* c, int64_t ldc), \
         syrk(call, tilery::syrk<T>, symmetric_letters<T>, uplo, trans, n, k, alpha, a, lda, beta, c, ldc)) \
  DEFINE(tilery_##p##syr2k, (char uplo, char trans, int64_t n, int64_t k, T alpha, const T* a, int64_t lda, \
                             const T* b, int64_t ldb, T beta, T* c, int64_t ldc), \
         syr2k(call, tilery::syr2k<T>, symmetric_letters<T>, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc)) \
  DEFINE(tilery_##p##trmm, (char side, char uplo, char transa, char diag, int64_t m, int64_t n, T alpha, \
                            const T* a, int64_t lda, T* b, int64_t ldb), \
         trsm(call, tilery::trmm<T>, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb)) \
  DEFINE(tilery_##p##trsm, (char side, char uplo, char transa, char diag, int64_t m, int64_t n, T alpha, \
                            const T* a, int64_t lda, T* b, int64_t ldb), \
         trsm(call, tilery::trsm<T>, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb)) \
  DEFINE(tilery_##p##trtrs, (char uplo, char trans, char diag, int64_t n, int64_t nrhs, const T* a, int64_t lda, \
                             T* b, int64_t ldb), \
         trtrs(call, uplo, trans, diag, n, nrhs, a, lda, b, ldb)) \
  DEFINE(tilery_##p##trtri, (char uplo, char diag, int64_t n, T* a, int64_t lda), \
         trtri(call, uplo, diag, n, a, lda)) \
  DEFINE(tilery_##p##lauum, (char uplo, int64_t n, T* a, int64_t lda), \
         potrf(call, tilery::lauum<T>, uplo, n, a, lda)) \
  DEFINE(tilery_##p##potrf, (char uplo, int64_t n, T* a, int64_t lda), \
         potrf(call, tilery::potrf<T>, uplo, n, a, lda)) \
  DEFINE(tilery_##p##potrs, (char uplo, int64_t n, int64_t nrhs, const T* a, int64_t lda, T* b, int64_t ldb), \
         posv(call, tilery::potrs<T>, uplo, n, nrhs, a, lda, b, ldb)) \
  DEFINE(tilery_##p##posv, (char uplo, int64_t n, int64_t nrhs, T* a, int64_t lda, T* b, int64_t ldb), \
         posv(call, tilery::posv<T>, uplo, n, nrhs, a, lda, b, ldb)) \
  DEFINE(tilery_##p##potri, (char uplo, int64_t n, T* a, int64_t lda), \
         potrf(call, tilery::potri<T>, uplo, n, a, lda)) \
  DEFINE(tilery_##p##getrf, (int64_t m, int64_t n, T* a, int64_t lda, int64_t* ipiv), \
         getrf(call, m, n, a, lda, ipiv)) \
  DEFINE(tilery_##p##getrs, (char trans, int64_t n, int64_t nrhs, const T* a, int64_t lda, const int64_t* ipiv, \
                             T* b, int64_t ldb), \
         getrs(call, trans, n, nrhs, a, lda, ipiv, b, ldb)) \
  DEFINE(tilery_##p##gesv, (int64_t n, int64_t nrhs, T* a, int64_t lda, int64_t* ipiv, T* b, int64_t ldb), \
         gesv(call, n, nrhs, a, lda, ipiv, b, ldb)) \
  DEFINE(tilery_##p##getri, (int64_t n, T* a, int64_t lda, const int64_t* ipiv), \
         getri(call, n, a, lda, ipiv)) \
  DEFINE(tilery_##p##geqrf, (int64_t m, int64_t n, T* a, int64_t lda, T* tau), \
         geqrf(call, m, n, a, lda, tau)) \
  DEFINE(tilery_##p##mqr, (char side, char trans, int64_t m, int64_t n, int64_t k, const T* a, int64_t lda, \
                           const T* tau, T* c, int64_t ldc), \
         unmqr(call, side, trans, m, n, k, a, lda, tau, c, ldc)) \
  DEFINE(tilery_##p##gqr, (int64_t m, int64_t n, int64_t k, T* a, int64_t lda, const T* tau), \
         ungqr(call, m, n, k, a, lda, tau)) \
  DEFINE(tilery_##p##gels, (char trans, int64_t m, int64_t n, int64_t nrhs, T* a, int64_t lda, T* b, int64_t ldb), \
         gels(call, trans, m, n, nrhs, a, lda, b, ldb)) \
  DEFINE(tilery_##p##lange, (char norm, int64_t m, int64_t n, const T* a, int64_t lda, R* value), \
         lange(call, norm, m, n, a, lda, value)) \
  DEFINE(tilery_##p##lan, (char norm, char uplo, int64_t n, const T* a, int64_t lda, R* value), \
         lanhe(call, norm, uplo, n, a, lda, value)) \
  DEFINE(tilery_##p##lantr, (char norm, char uplo, char diag, int64_t m, int64_t n, const T* a, int64_t lda, \
                             R* value), \
         lantr(call, norm, uplo, diag, m, n, a, lda, value)) \
  DEFINE(tilery_##p##gecon, (char norm, int64_t n, const T* a, int64_t lda, R anorm, R* rcond), \
         gecon(call, norm, n, a, lda, anorm, rcond)) \
  DEFINE(tilery_##p##pocon, (char uplo, int64_t n, const T* a, int64_t lda, R anorm, R* rcond), \
         pocon(call, uplo, n, a, lda, anorm, rcond)) \
  DEFINE(tilery_##p##trcon, (char norm, char uplo, char diag, int64_t n, const T* a, int64_t lda, R* rcond), \
         trcon(call, norm, uplo, diag, n, a, lda, rcond)) \
  DEFINE(tilery_##p##getrf_logdet, (int64_t n, const T* a, int64_t lda, const int64_t* ipiv, T* sign, R* log_abs), \
         getrf_logdet(call, n, a, lda, ipiv, sign, log_abs)) \
  DEFINE(tilery_##p##potrf_logdet, (int64_t n, const T* a, int64_t lda, R* log_abs), \
         potrf_logdet(call, n, a, lda, log_abs))
COMMON(s, float, float, ormqr, orgqr, lansy)
COMMON(d, double, double, ormqr, orgqr, lansy)
COMMON(c, tilery_complex_float, float, unmqr, ungqr, lanhe)
COMMON(z, tilery_complex_double, double, unmqr, ungqr, lanhe)

#define COMPLEX(p, T, R) \
  DEFINE(tilery_##p##hemm, (char side, char uplo, int64_t m, int64_t n, T alpha, const T* a, int64_t lda, \
                            const T* b, int64_t ldb, T beta, T* c, int64_t ldc), \
         symm(call, tilery::hemm<T>, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc)) \
  DEFINE(tilery_##p##herk, (char uplo, char trans, int64_t n, int64_t k, R alpha, const T* a, int64_t lda, R beta, \
                            T* c, int64_t ldc), \
         syrk(call, tilery::herk<T>, "N C", uplo, trans, n, k, alpha, a, lda, beta, c, ldc)) \
  DEFINE(tilery_##p##her2k, (char uplo, char trans, int64_t n, int64_t k, T alpha, const T* a, int64_t lda, \
                             const T* b, int64_t ldb, R beta, T* c, int64_t ldc), \
         syr2k(call, tilery::her2k<T>, "N C", uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc))
COMPLEX(c, tilery_complex_float, float)
COMPLEX(z, tilery_complex_double, double)

#define MIXED(p, T) \
  DEFINE(tilery_##p##gesv_mixed, (int64_t n, int64_t nrhs, T* a, int64_t lda, int64_t* ipiv, const T* b, \
                                  int64_t ldb, T* x, int64_t ldx, int64_t* iter), \
         gesv_mixed(call, n, nrhs, a, lda, ipiv, b, ldb, x, ldx, iter)) \
  DEFINE(tilery_##p##posv_mixed, (char uplo, int64_t n, int64_t nrhs, T* a, int64_t lda, const T* b, int64_t ldb, \
                                  T* x, int64_t ldx, int64_t* iter), \
         posv_mixed(call, uplo, n, nrhs, a, lda, b, ldb, x, ldx, iter))
MIXED(d, double)
MIXED(z, tilery_complex_double)

// clang-format on
