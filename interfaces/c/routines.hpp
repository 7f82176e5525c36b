// The C API's routines over the C++ API's. Arguments are checked in LAPACK's order, so that the first wrong one is
// reported. Routines with the same parameters share a function, which is given the one to call.
#pragma once

#include "interfaces/c/checked_call.hpp"
#include "tilery/tilery.h"

namespace tilery::c {

template <class T>
inline constexpr std::string_view symmetric_letters = std::floating_point<T> ? "NTC" : "NT";
template <class T>
inline constexpr std::string_view unitary_letters = std::floating_point<T> ? "NT" : "N C";

inline void set(const CheckedCall& call, const char* name, const char* value) {
  call.not_null("name", name);
  call.not_null("value", value);
  Settings changed = settings();
  changed.set(name, value);
  configure(changed);
}

template <class T>
void gemm(const CheckedCall& call, char transa, char transb, Index m, Index n, Index k, T alpha, const T* a, Index lda,
          const T* b, Index ldb, T beta, T* c, Index ldc) {
  const Op op_a = call.op("transa", transa);
  const Op op_b = call.op("transb", transb);
  call.size("m", m);
  call.size("n", n);
  call.size("k", k);
  const auto left = call.matrix(op_a, "a", a, m, k, "lda", lda);
  const auto right = call.matrix(op_b, "b", b, k, n, "ldb", ldb);
  tilery::gemm(op_a, op_b, alpha, left, right, beta, call.matrix("c", c, m, n, "ldc", ldc)).wait();
}

template <class T>
void symm(const CheckedCall& call, auto routine, char side, char uplo, Index m, Index n, T alpha, const T* a, Index lda,
          const T* b, Index ldb, T beta, T* c, Index ldc) {
  const Side where = call.side(side);
  const Uplo triangle = call.uplo(uplo);
  call.size("m", m);
  call.size("n", n);
  const Index order = where == Side::left ? m : n;
  const auto matrix = call.matrix("a", a, order, order, "lda", lda);
  const auto other = call.matrix("b", b, m, n, "ldb", ldb);
  routine(where, triangle, alpha, matrix, other, beta, call.matrix("c", c, m, n, "ldc", ldc)).wait();
}

template <class T>
void syrk(const CheckedCall& call, auto routine, std::string_view letters, char uplo, char trans, Index n, Index k,
          auto alpha, const T* a, Index lda, auto beta, T* c, Index ldc) {
  const Uplo triangle = call.uplo(uplo);
  const Op op = call.op("trans", trans, letters);
  call.size("n", n);
  call.size("k", k);
  const auto factor = call.matrix(op, "a", a, n, k, "lda", lda);
  routine(triangle, op, alpha, factor, beta, call.matrix("c", c, n, n, "ldc", ldc)).wait();
}

template <class T>
void syr2k(const CheckedCall& call, auto routine, std::string_view letters, char uplo, char trans, Index n, Index k,
           T alpha, const T* a, Index lda, const T* b, Index ldb, auto beta, T* c, Index ldc) {
  const Uplo triangle = call.uplo(uplo);
  const Op op = call.op("trans", trans, letters);
  call.size("n", n);
  call.size("k", k);
  const auto first = call.matrix(op, "a", a, n, k, "lda", lda);
  const auto second = call.matrix(op, "b", b, n, k, "ldb", ldb);
  routine(triangle, op, alpha, first, second, beta, call.matrix("c", c, n, n, "ldc", ldc)).wait();
}

template <class T>
void trsm(const CheckedCall& call, auto routine, char side, char uplo, char transa, char diag, Index m, Index n,
          T alpha, const T* a, Index lda, T* b, Index ldb) {
  const Side where = call.side(side);
  const Uplo triangle = call.uplo(uplo);
  const Op op = call.op("transa", transa);
  const Diag diagonal = call.diag(diag);
  call.size("m", m);
  call.size("n", n);
  const Index order = where == Side::left ? m : n;
  const auto matrix = call.matrix("a", a, order, order, "lda", lda);
  routine(where, triangle, op, diagonal, alpha, matrix, call.matrix("b", b, m, n, "ldb", ldb)).wait();
}

template <class T>
void trtrs(const CheckedCall& call, char uplo, char trans, char diag, Index n, Index nrhs, const T* a, Index lda, T* b,
           Index ldb) {
  const Uplo triangle = call.uplo(uplo);
  const Op op = call.op("trans", trans);
  const Diag diagonal = call.diag(diag);
  call.size("n", n);
  call.size("nrhs", nrhs);
  const auto matrix = call.matrix("a", a, n, n, "lda", lda);
  tilery::trtrs(triangle, op, diagonal, matrix, call.matrix("b", b, n, nrhs, "ldb", ldb)).wait();
}

template <class T>
void trtri(const CheckedCall& call, char uplo, char diag, Index n, T* a, Index lda) {
  const Uplo triangle = call.uplo(uplo);
  const Diag diagonal = call.diag(diag);
  call.size("n", n);
  tilery::trtri(triangle, diagonal, call.matrix("a", a, n, n, "lda", lda)).wait();
}

template <class T>
void potrf(const CheckedCall& call, auto routine, char uplo, Index n, T* a, Index lda) {
  const Uplo triangle = call.uplo(uplo);
  call.size("n", n);
  routine(triangle, call.matrix("a", a, n, n, "lda", lda)).wait();
}

template <class T>
void posv(const CheckedCall& call, auto routine, char uplo, Index n, Index nrhs, auto* a, Index lda, T* b, Index ldb) {
  const Uplo triangle = call.uplo(uplo);
  call.size("n", n);
  call.size("nrhs", nrhs);
  const auto matrix = call.matrix("a", a, n, n, "lda", lda);
  routine(triangle, matrix, call.matrix("b", b, n, nrhs, "ldb", ldb)).wait();
}

template <class T>
void getrf(const CheckedCall& call, Index m, Index n, T* a, Index lda, Index* ipiv) {
  call.size("m", m);
  call.size("n", n);
  const auto matrix = call.matrix("a", a, m, n, "lda", lda);
  tilery::getrf(matrix, call.column("ipiv", ipiv, std::min(m, n))).wait();
}

template <class T>
void getrs(const CheckedCall& call, char trans, Index n, Index nrhs, const T* a, Index lda, const Index* ipiv, T* b,
           Index ldb) {
  const Op op = call.op("trans", trans);
  call.size("n", n);
  call.size("nrhs", nrhs);
  const auto factors = call.matrix("a", a, n, n, "lda", lda);
  const auto pivots = call.column("ipiv", ipiv, n);
  tilery::getrs(op, factors, pivots, call.matrix("b", b, n, nrhs, "ldb", ldb)).wait();
}

template <class T>
void gesv(const CheckedCall& call, Index n, Index nrhs, T* a, Index lda, Index* ipiv, T* b, Index ldb) {
  call.size("n", n);
  call.size("nrhs", nrhs);
  const auto matrix = call.matrix("a", a, n, n, "lda", lda);
  const auto pivots = call.column("ipiv", ipiv, n);
  tilery::gesv(matrix, pivots, call.matrix("b", b, n, nrhs, "ldb", ldb)).wait();
}

template <class T>
void getri(const CheckedCall& call, Index n, T* a, Index lda, const Index* ipiv) {
  call.size("n", n);
  const auto factors = call.matrix("a", a, n, n, "lda", lda);
  tilery::getri(factors, call.column("ipiv", ipiv, n)).wait();
}

template <class T>
void geqrf(const CheckedCall& call, Index m, Index n, T* a, Index lda, T* tau) {
  call.size("m", m);
  call.size("n", n);
  const auto matrix = call.matrix("a", a, m, n, "lda", lda);
  tilery::geqrf(matrix, call.column("tau", tau, std::min(m, n))).wait();
}

template <class T>
void unmqr(const CheckedCall& call, char side, char trans, Index m, Index n, Index k, const T* a, Index lda,
           const T* tau, T* c, Index ldc) {
  const Side where = call.side(side);
  const Op op = call.op("trans", trans, unitary_letters<T>);
  call.size("m", m);
  call.size("n", n);
  const Index order = where == Side::left ? m : n;
  call.size("k", k, order);
  const auto vectors = call.matrix("a", a, order, k, "lda", lda);
  const auto factors = call.column("tau", tau, k);
  tilery::unmqr(where, op, vectors, factors, call.matrix("c", c, m, n, "ldc", ldc)).wait();
}

template <class T>
void ungqr(const CheckedCall& call, Index m, Index n, Index k, T* a, Index lda, const T* tau) {
  call.size("m", m);
  call.size("n", n, m);
  call.size("k", k, n);
  const auto matrix = call.matrix("a", a, m, n, "lda", lda);
  tilery::ungqr(matrix, call.column("tau", tau, k)).wait();
}

template <class T>
void gels(const CheckedCall& call, char trans, Index m, Index n, Index nrhs, T* a, Index lda, T* b, Index ldb) {
  const Op op = call.op("trans", trans, unitary_letters<T>);
  call.size("m", m);
  call.size("n", n);
  call.size("nrhs", nrhs);
  const auto matrix = call.matrix("a", a, m, n, "lda", lda);
  const auto sides = call.matrix("b", b, std::max(m, n), nrhs, "ldb", ldb);
  const Result result = tilery::gels(op, matrix, sides);
  // For a matrix of zeros, whose factors are zeros too, LAPACK gives a solution of zeros.
  (result.info() == 1 && tilery::norm(Norm::max, matrix) == 0 ? scale(0, sides) : result).wait();
}

template <class T>
void lange(const CheckedCall& call, char norm, Index m, Index n, const T* a, Index lda, Real<T>* value) {
  const Norm which = call.norm(norm);
  call.size("m", m);
  call.size("n", n);
  const auto matrix = call.matrix("a", a, m, n, "lda", lda);
  call.result("value", value) = tilery::norm(which, matrix);
}

template <class T>
void lanhe(const CheckedCall& call, char norm, char uplo, Index n, const T* a, Index lda, Real<T>* value) {
  const Norm which = call.norm(norm);
  const Uplo triangle = call.uplo(uplo);
  call.size("n", n);
  const auto matrix = call.matrix("a", a, n, n, "lda", lda);
  call.result("value", value) = tilery::norm(which, triangle, matrix);
}

template <class T>
void lantr(const CheckedCall& call, char norm, char uplo, char diag, Index m, Index n, const T* a, Index lda,
           Real<T>* value) {
  const Norm which = call.norm(norm);
  const Uplo triangle = call.uplo(uplo);
  const Diag diagonal = call.diag(diag);
  call.size("m", m);
  call.size("n", n);
  const auto matrix = call.matrix("a", a, m, n, "lda", lda);
  call.result("value", value) = tilery::norm(which, triangle, diagonal, matrix);
}

template <class T>
void gecon(const CheckedCall& call, char norm, Index n, const T* a, Index lda, Real<T> anorm, Real<T>* rcond) {
  const Norm which = call.norm(norm, false);
  call.size("n", n);
  const auto factors = call.matrix("a", a, n, n, "lda", lda);
  call.result("rcond", rcond) = tilery::gecon(which, factors, anorm);
}

template <class T>
void pocon(const CheckedCall& call, char uplo, Index n, const T* a, Index lda, Real<T> anorm, Real<T>* rcond) {
  const Uplo triangle = call.uplo(uplo);
  call.size("n", n);
  const auto factor = call.matrix("a", a, n, n, "lda", lda);
  call.result("rcond", rcond) = tilery::pocon(triangle, factor, anorm);
}

template <class T>
void trcon(const CheckedCall& call, char norm, char uplo, char diag, Index n, const T* a, Index lda, Real<T>* rcond) {
  const Norm which = call.norm(norm, false);
  const Uplo triangle = call.uplo(uplo);
  const Diag diagonal = call.diag(diag);
  call.size("n", n);
  const auto matrix = call.matrix("a", a, n, n, "lda", lda);
  call.result("rcond", rcond) = tilery::trcon(which, triangle, diagonal, matrix);
}

template <class T>
void getrf_logdet(const CheckedCall& call, Index n, const T* a, Index lda, const Index* ipiv, T* sign,
                  Real<T>* log_abs) {
  call.size("n", n);
  const auto factors = call.matrix("a", a, n, n, "lda", lda);
  const auto pivots = call.column("ipiv", ipiv, n);
  call.not_null("sign", sign);
  call.not_null("log_abs", log_abs);
  const LogDeterminant<T> determinant = logdet(factors, pivots);
  *sign = determinant.sign;
  *log_abs = determinant.log_abs;
}

template <class T>
void potrf_logdet(const CheckedCall& call, Index n, const T* a, Index lda, Real<T>* log_abs) {
  call.size("n", n);
  const auto factor = call.matrix("a", a, n, n, "lda", lda);
  call.result("log_abs", log_abs) = logdet(factor).log_abs;
}

inline void report(const MixedResult& result, Index* iter) {
  // In the order of Fallback.
  *iter =
      std::array<Index, 4>{result.iterations, TILERY_OUT_OF_RANGE, TILERY_FACTORIZATION_FAILED, TILERY_NO_CONVERGENCE}
          .at(static_cast<int>(result.fallback));
  result.wait();
}

template <class T>
void gesv_mixed(const CheckedCall& call, Index n, Index nrhs, T* a, Index lda, Index* ipiv, const T* b, Index ldb, T* x,
                Index ldx, Index* iter) {
  call.size("n", n);
  call.size("nrhs", nrhs);
  const auto matrix = call.matrix("a", a, n, n, "lda", lda);
  const auto pivots = call.column("ipiv", ipiv, n);
  const auto sides = call.matrix("b", b, n, nrhs, "ldb", ldb);
  const auto solution = call.matrix("x", x, n, nrhs, "ldx", ldx);
  call.not_null("iter", iter);
  report(tilery::gesv_mixed(matrix, pivots, sides, solution), iter);
}

template <class T>
void posv_mixed(const CheckedCall& call, char uplo, Index n, Index nrhs, T* a, Index lda, const T* b, Index ldb, T* x,
                Index ldx, Index* iter) {
  const Uplo triangle = call.uplo(uplo);
  call.size("n", n);
  call.size("nrhs", nrhs);
  const auto matrix = call.matrix("a", a, n, n, "lda", lda);
  const auto sides = call.matrix("b", b, n, nrhs, "ldb", ldb);
  const auto solution = call.matrix("x", x, n, nrhs, "ldx", ldx);
  call.not_null("iter", iter);
  report(tilery::posv_mixed(triangle, matrix, sides, solution), iter);
}

}  // namespace tilery::c
