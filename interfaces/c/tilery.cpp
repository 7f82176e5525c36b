// The C API. Arguments are checked in LAPACK's order, so that the first wrong one is reported.
#include "tilery/tilery.h"

#include "interfaces/c/checked_call.hpp"

namespace tilery::c {
namespace {

template <class T>
Index gemm(const char* routine, char transa, char transb, Index m, Index n, Index k, T alpha, const T* a, Index lda,
           const T* b, Index ldb, T beta, T* c, Index ldc) {
  return CheckedCall(routine, {"transa", "transb", "m", "n", "k", "alpha", "a", "lda", "b", "ldb", "beta", "c", "ldc"})
      .run([&](const CheckedCall& call) {
        const Op op_a = call.op("transa", transa);
        const Op op_b = call.op("transb", transb);
        call.size("m", m);
        call.size("n", n);
        call.size("k", k);
        const auto left =
            op_a == Op::none ? call.matrix("a", a, m, k, "lda", lda) : call.matrix("a", a, k, m, "lda", lda);
        const auto right =
            op_b == Op::none ? call.matrix("b", b, k, n, "ldb", ldb) : call.matrix("b", b, n, k, "ldb", ldb);
        tilery::gemm(op_a, op_b, alpha, left, right, beta, call.matrix("c", c, m, n, "ldc", ldc)).wait();
      });
}

template <class T>
Index syrk(const char* routine, char uplo, char trans, Index n, Index k, T alpha, const T* a, Index lda, T beta, T* c,
           Index ldc) {
  return CheckedCall(routine, {"uplo", "trans", "n", "k", "alpha", "a", "lda", "beta", "c", "ldc"})
      .run([&](const CheckedCall& call) {
        const Uplo triangle = call.uplo(uplo);
        const Op op = call.op("trans", trans);
        call.size("n", n);
        call.size("k", k);
        const auto factor =
            op == Op::none ? call.matrix("a", a, n, k, "lda", lda) : call.matrix("a", a, k, n, "lda", lda);
        tilery::syrk(triangle, op, alpha, factor, beta, call.matrix("c", c, n, n, "ldc", ldc)).wait();
      });
}

template <class T>
Index trsm(const char* routine, char side, char uplo, char transa, char diag, Index m, Index n, T alpha, const T* a,
           Index lda, T* b, Index ldb) {
  return CheckedCall(routine, {"side", "uplo", "transa", "diag", "m", "n", "alpha", "a", "lda", "b", "ldb"})
      .run([&](const CheckedCall& call) {
        const Side where = call.side(side);
        const Uplo triangle = call.uplo(uplo);
        const Op op = call.op("transa", transa);
        const Diag diagonal = call.diag(diag);
        call.size("m", m);
        call.size("n", n);
        const Index order = where == Side::left ? m : n;
        const auto matrix = call.matrix("a", a, order, order, "lda", lda);
        tilery::trsm(where, triangle, op, diagonal, alpha, matrix, call.matrix("b", b, m, n, "ldb", ldb)).wait();
      });
}

template <class T>
Index trtri(const char* routine, char uplo, char diag, Index n, T* a, Index lda) {
  return CheckedCall(routine, {"uplo", "diag", "n", "a", "lda"}).run([&](const CheckedCall& call) {
    const Uplo triangle = call.uplo(uplo);
    const Diag diagonal = call.diag(diag);
    call.size("n", n);
    tilery::trtri(triangle, diagonal, call.matrix("a", a, n, n, "lda", lda)).wait();
  });
}

template <class T>
Index potrf(const char* routine, char uplo, Index n, T* a, Index lda) {
  return CheckedCall(routine, {"uplo", "n", "a", "lda"}).run([&](const CheckedCall& call) {
    const Uplo triangle = call.uplo(uplo);
    call.size("n", n);
    tilery::potrf(triangle, call.matrix("a", a, n, n, "lda", lda)).wait();
  });
}

// potrs or posv, which have the same parameters.
template <class A, class T, class Solve>
Index positive_solve(const char* routine, Solve solve, char uplo, Index n, Index nrhs, A* a, Index lda, T* b,
                     Index ldb) {
  return CheckedCall(routine, {"uplo", "n", "nrhs", "a", "lda", "b", "ldb"}).run([&](const CheckedCall& call) {
    const Uplo triangle = call.uplo(uplo);
    call.size("n", n);
    call.size("nrhs", nrhs);
    const auto matrix = call.matrix("a", a, n, n, "lda", lda);
    solve(triangle, matrix, call.matrix("b", b, n, nrhs, "ldb", ldb)).wait();
  });
}

template <class T>
Index getrf(const char* routine, Index m, Index n, T* a, Index lda, Index* ipiv) {
  return CheckedCall(routine, {"m", "n", "a", "lda", "ipiv"}).run([&](const CheckedCall& call) {
    call.size("m", m);
    call.size("n", n);
    const auto matrix = call.matrix("a", a, m, n, "lda", lda);
    tilery::getrf(matrix, call.pivots(ipiv, std::min(m, n))).wait();
  });
}

template <class T>
Index getrs(const char* routine, char trans, Index n, Index nrhs, const T* a, Index lda, const Index* ipiv, T* b,
            Index ldb) {
  return CheckedCall(routine, {"trans", "n", "nrhs", "a", "lda", "ipiv", "b", "ldb"}).run([&](const CheckedCall& call) {
    const Op op = call.op("trans", trans);
    call.size("n", n);
    call.size("nrhs", nrhs);
    const auto factors = call.matrix("a", a, n, n, "lda", lda);
    const auto pivots = call.pivots(ipiv, n);
    tilery::getrs(op, factors, pivots, call.matrix("b", b, n, nrhs, "ldb", ldb)).wait();
  });
}

template <class T>
Index gesv(const char* routine, Index n, Index nrhs, T* a, Index lda, Index* ipiv, T* b, Index ldb) {
  return CheckedCall(routine, {"n", "nrhs", "a", "lda", "ipiv", "b", "ldb"}).run([&](const CheckedCall& call) {
    call.size("n", n);
    call.size("nrhs", nrhs);
    const auto matrix = call.matrix("a", a, n, n, "lda", lda);
    const auto pivots = call.pivots(ipiv, n);
    tilery::gesv(matrix, pivots, call.matrix("b", b, n, nrhs, "ldb", ldb)).wait();
  });
}

}  // namespace
}  // namespace tilery::c

namespace api = tilery::c;

int64_t tilery_set(const char* name, const char* value) {
  return api::CheckedCall(__func__, {"name", "value"}).run([&](const api::CheckedCall& call) {
    call.not_null("name", name);
    call.not_null("value", value);
    tilery::Settings settings = tilery::settings();
    settings.set(name, value);
    tilery::configure(settings);
  });
}

int64_t tilery_release_memory() {
  return api::CheckedCall(__func__, {}).run([](const api::CheckedCall&) { tilery::release_memory(); });
}

int64_t tilery_dgemm(char transa, char transb, int64_t m, int64_t n, int64_t k, double alpha, const double* a,
                     int64_t lda, const double* b, int64_t ldb, double beta, double* c, int64_t ldc) {
  return api::gemm(__func__, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

int64_t tilery_dsyrk(char uplo, char trans, int64_t n, int64_t k, double alpha, const double* a, int64_t lda,
                     double beta, double* c, int64_t ldc) {
  return api::syrk(__func__, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);
}

int64_t tilery_dtrsm(char side, char uplo, char transa, char diag, int64_t m, int64_t n, double alpha, const double* a,
                     int64_t lda, double* b, int64_t ldb) {
  return api::trsm(__func__, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb);
}

int64_t tilery_dtrtri(char uplo, char diag, int64_t n, double* a, int64_t lda) {
  return api::trtri(__func__, uplo, diag, n, a, lda);
}

int64_t tilery_dpotrf(char uplo, int64_t n, double* a, int64_t lda) { return api::potrf(__func__, uplo, n, a, lda); }

int64_t tilery_dpotrs(char uplo, int64_t n, int64_t nrhs, const double* a, int64_t lda, double* b, int64_t ldb) {
  return api::positive_solve(__func__, tilery::potrs<double>, uplo, n, nrhs, a, lda, b, ldb);
}

int64_t tilery_dposv(char uplo, int64_t n, int64_t nrhs, double* a, int64_t lda, double* b, int64_t ldb) {
  return api::positive_solve(__func__, tilery::posv<double>, uplo, n, nrhs, a, lda, b, ldb);
}

int64_t tilery_dgetrf(int64_t m, int64_t n, double* a, int64_t lda, int64_t* ipiv) {
  return api::getrf(__func__, m, n, a, lda, ipiv);
}

int64_t tilery_dgetrs(char trans, int64_t n, int64_t nrhs, const double* a, int64_t lda, const int64_t* ipiv, double* b,
                      int64_t ldb) {
  return api::getrs(__func__, trans, n, nrhs, a, lda, ipiv, b, ldb);
}

int64_t tilery_dgesv(int64_t n, int64_t nrhs, double* a, int64_t lda, int64_t* ipiv, double* b, int64_t ldb) {
  return api::gesv(__func__, n, nrhs, a, lda, ipiv, b, ldb);
}
