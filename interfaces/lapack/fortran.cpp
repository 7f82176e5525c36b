// The Fortran symbols of BLAS and LAPACK, with 32-bit integers. References stand for Fortran's pointers.
#include <tilery/tilery.h>

#include <algorithm>
#include <vector>

#include "interfaces/lapack/routing.hpp"
#include "interfaces/lapack/trial.hpp"

namespace tilery::dropin {
namespace {

using Letter = const char&;
using Size = const int&;

bool is(char letter, char capital) { return (letter & ~' ') == capital; }

Part triangle(char uplo) { return is(uplo, 'L') ? Part::lower : is(uplo, 'U') ? Part::upper : Part::wrong; }

// Hidden string lengths are never read, but always passed on.
template <class Result, class... Parameters>
Result call_like(Result (* /*ours*/)(Parameters...), void* next, std::type_identity_t<Parameters>... arguments) {
  using Length = std::size_t;
  return reinterpret_cast<Result (*)(Parameters..., Length, Length, Length, Length)>(next)(arguments..., 1, 1, 1, 1);
}

bool done(Index code, int& info) {
  info = static_cast<int>(code);
  return dropin::done(code);
}

// Calls routine(copy), with a 64-bit copy of integers that are either read or written.
template <class Int, class Routine>
Index widened(Int* ipiv, int count, Routine routine) {
  std::vector<Index> pivots(std::max(0, count));
  if constexpr (std::is_const_v<Int>) std::copy_n(ipiv, pivots.size(), pivots.begin());
  const Index code = routine(pivots.data());
  if constexpr (!std::is_const_v<Int>) std::copy_n(pivots.begin(), code >= 0 ? pivots.size() : 0, ipiv);
  return code;
}

// Whether LAPACK would take this workspace, of which Tilery needs none.
template <class T>
bool suffices(T* work, int lwork, int least) {
  if (lwork < std::max(1, least)) return false;
  work[0] = T(static_cast<Real<T>>(lwork));
  return true;
}

template <class T>
bool triangle_stays(bool solves, char side, char diag, int m, int n, T alpha, const T* a, int lda, const T* b,
                    int ldb) {
  const int order = is(side, 'L') ? m : n;
  return solve_stays(small<T>(m, n, order / 2.0), alpha, !solves || is(diag, 'U'), region(a, order, order, lda),
                     region(b, m, n, ldb));
}

template <class T>
bool update_stays(char trans, int n, int k, T alpha, const T* a, int lda, const T* b, int ldb, const T* c, int ldc) {
  return product_stays(small<T>(n, n, a == b ? k / 2.0 : k), alpha, region(a, n, k, lda, !is(trans, 'N')),
                       region(b, n, k, ldb, !is(trans, 'N')), region(c, n, n, ldc));
}

// Whether a column that is only read, such as the pivots, is clear of an output.
template <class Element, class T>
bool apart(const Element* column, int count, const T* output, int rows, int cols, int ld) {
  return !region(column, count, 1, count).overlaps(region(output, rows, cols, ld));
}

// LAPACK's mixed-precision solvers read B again after they have written X, and perhaps A.
template <class T>
bool refinement_stays(double depth, int n, int nrhs, const T* a, int lda, const T* b, int ldb, const T* x, int ldx) {
  return product_stays<T>(small<T>(n, n, depth), 1, region(a, n, n, lda), region(x, n, nrhs, ldx),
                          region(b, n, nrhs, ldb));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#define ALL(...) __VA_ARGS__
#define EXPORT extern "C" TILERY_API
#define NEXT(name, arguments)                     \
  static void* const next = find_next(#name "_"); \
  return call_like(name##_, next, ALL arguments)

// Unless the call `stays`, the C API gets it.
#define BLAS(name, parameters, arguments, stays)                   \
  EXPORT void name##_ parameters {                                 \
    if (!(stays) && dropin::done(tilery_##name arguments)) return; \
    NEXT(name, arguments);                                         \
  }
#define LAPACK(name, parameters, arguments, stays, code) \
  EXPORT void name##_(ALL parameters, int& info) {       \
    if (!(stays) && done(code, info)) return;            \
    NEXT(name, (ALL arguments, info));                   \
  }
// The C API gets it unless it passes a trial with these outputs.
#define TRIED(name, T, parameters, arguments, outputs, code)                  \
  EXPORT void name##_(ALL parameters, int& info) {                            \
    const auto own = [&] { NEXT(name, (ALL arguments, info)); };              \
    if (!passes_trial<T>(own, info, ALL outputs) && !done(code, info)) own(); \
  }
// The C API has the same parameters, or those but the workspace, or 64-bit pivots.
#define PLAIN(name, parameters, arguments, stays) LAPACK(name, parameters, arguments, stays, tilery_##name arguments)
#define WORKING(name, T, parameters, arguments, stays, least)                        \
  LAPACK(name, (ALL parameters, T * work, Size lwork), (ALL arguments, work, lwork), \
         stays || !suffices(work, lwork, least), tilery_##name arguments)
#define PIVOTS(count, call) widened(ipiv, count, [&](Index* pivots) { return call; })
#define NORM(name, T, parameters, arguments, stays)                                                      \
  EXPORT Real<T> name##_(ALL parameters, Real<T>* work) {                                                \
    if (Real<T> value = 0; !(stays) && dropin::done(tilery_##name(ALL arguments, &value))) return value; \
    NEXT(name, (ALL arguments, work));                                                                   \
  }

#define SYMM(name, T)                                                                                         \
  BLAS(name,                                                                                                  \
       (Letter side, Letter uplo, Size m, Size n, const T& alpha, const T* a, Size lda, const T* b, Size ldb, \
        const T& beta, T* c, Size ldc),                                                                       \
       (side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc),                                               \
       product_stays(small<T>(m, n, is(side, 'L') ? m : n), alpha,                                            \
                     is(side, 'L') ? region(a, m, m, lda) : region(a, n, n, lda), region(b, m, n, ldb),       \
                     region(c, m, n, ldc)))
#define SYRK(name, T, Factor)                                                                                     \
  BLAS(name,                                                                                                      \
       (Letter uplo, Letter trans, Size n, Size k, const Factor& alpha, const T* a, Size lda, const Factor& beta, \
        T* c, Size ldc),                                                                                          \
       (uplo, trans, n, k, alpha, a, lda, beta, c, ldc), update_stays<T>(trans, n, k, alpha, a, lda, a, lda, c, ldc))
#define SYR2K(name, T, Beta)                                                                                   \
  BLAS(name,                                                                                                   \
       (Letter uplo, Letter trans, Size n, Size k, const T& alpha, const T* a, Size lda, const T* b, Size ldb, \
        const Beta& beta, T* c, Size ldc),                                                                     \
       (uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc),                                               \
       update_stays(trans, n, k, alpha, a, lda, b, ldb, c, ldc))
#define TRSM(name, T, solves)                                                                                      \
  BLAS(name,                                                                                                       \
       (Letter side, Letter uplo, Letter trans, Letter diag, Size m, Size n, const T& alpha, const T* a, Size lda, \
        T* b, Size ldb),                                                                                           \
       (side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb),                                                     \
       triangle_stays(solves, side, diag, m, n, alpha, a, lda, b, ldb))
#define SOLVE_STAYS(T, diag) triangle_stays<T>(true, 'L', diag, n, nrhs, 1, a, lda, b, ldb)

#define ROUTINES(p, T, mqr, gqr, lan)                                                                                 \
  BLAS(p##gemm,                                                                                                       \
       (Letter transa, Letter transb, Size m, Size n, Size k, const T& alpha, const T* a, Size lda, const T* b,       \
        Size ldb, const T& beta, T* c, Size ldc),                                                                     \
       (transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc),                                                \
       product_stays(small<T>(m, n, k), alpha, region(a, m, k, lda, !is(transa, 'N')),                                \
                     region(b, k, n, ldb, !is(transb, 'N')), region(c, m, n, ldc)));                                  \
  SYMM(p##symm, T);                                                                                                   \
  SYRK(p##syrk, T, T);                                                                                                \
  SYR2K(p##syr2k, T, T);                                                                                              \
  TRSM(p##trmm, T, false);                                                                                            \
  TRSM(p##trsm, T, true);                                                                                             \
  PLAIN(p##trtrs, (Letter uplo, Letter trans, Letter diag, Size n, Size nrhs, const T* a, Size lda, T* b, Size ldb),  \
        (uplo, trans, diag, n, nrhs, a, lda, b, ldb), nrhs == 0 || SOLVE_STAYS(T, diag));                             \
  PLAIN(p##trtri, (Letter uplo, Letter diag, Size n, T * a, Size lda), (uplo, diag, n, a, lda),                       \
        small<T>(n, n, n / 6.0));                                                                                     \
  PLAIN(p##lauum, (Letter uplo, Size n, T * a, Size lda), (uplo, n, a, lda), small<T>(n, n, n / 6.0));                \
  TRIED(p##potrf, T, (Letter uplo, Size n, T * a, Size lda), (uplo, n, a, lda), ({a, n, n, lda, triangle(uplo)}),     \
        tilery_##p##potrf(uplo, n, a, lda));                                                                          \
  PLAIN(p##potrs, (Letter uplo, Size n, Size nrhs, const T* a, Size lda, T* b, Size ldb),                             \
        (uplo, n, nrhs, a, lda, b, ldb), SOLVE_STAYS(T, 'N'));                                                        \
  TRIED(p##posv, T, (Letter uplo, Size n, Size nrhs, T * a, Size lda, T * b, Size ldb),                               \
        (uplo, n, nrhs, a, lda, b, ldb), ({a, n, n, lda, triangle(uplo)}, {b, n, nrhs, ldb}),                         \
        tilery_##p##posv(uplo, n, nrhs, a, lda, b, ldb));                                                             \
  PLAIN(p##potri, (Letter uplo, Size n, T * a, Size lda), (uplo, n, a, lda), small<T>(n, n, n / 3.0));                \
  TRIED(p##getrf, T, (Size m, Size n, T * a, Size lda, int* ipiv), (m, n, a, lda, ipiv), ({a, m, n, lda}),            \
        PIVOTS(std::min(m, n), tilery_##p##getrf(m, n, a, lda, pivots)));                                             \
  LAPACK(p##getrs, (Letter trans, Size n, Size nrhs, const T* a, Size lda, const int* ipiv, T* b, Size ldb),          \
         (trans, n, nrhs, a, lda, ipiv, b, ldb), SOLVE_STAYS(T, 'N') && apart(ipiv, n, b, n, nrhs, ldb),              \
         PIVOTS(n, tilery_##p##getrs(trans, n, nrhs, a, lda, pivots, b, ldb)));                                       \
  TRIED(p##gesv, T, (Size n, Size nrhs, T * a, Size lda, int* ipiv, T* b, Size ldb), (n, nrhs, a, lda, ipiv, b, ldb), \
        ({a, n, n, lda}, {b, n, nrhs, ldb}), PIVOTS(n, tilery_##p##gesv(n, nrhs, a, lda, pivots, b, ldb)));           \
  LAPACK(p##getri, (Size n, T * a, Size lda, const int* ipiv, T* work, Size lwork), (n, a, lda, ipiv, work, lwork),   \
         (small<T>(n, n, n) && apart(ipiv, n, a, n, n, lda)) || !suffices(work, lwork, n),                            \
         PIVOTS(n, tilery_##p##getri(n, a, lda, pivots)));                                                            \
  WORKING(p##geqrf, T, (Size m, Size n, T * a, Size lda, T * tau), (m, n, a, lda, tau),                               \
          small<T>(m, n, std::min(m, n)), n);                                                                         \
  WORKING(p##mqr, T,                                                                                                  \
          (Letter side, Letter trans, Size m, Size n, Size k, const T* a, Size lda, const T* tau, T* c, Size ldc),    \
          (side, trans, m, n, k, a, lda, tau, c, ldc),                                                                \
          product_stays<T>(small<T>(m, n, k), 1, region(a, is(side, 'L') ? m : n, k, lda), region(tau, k, 1, k),      \
                           region(c, m, n, ldc)),                                                                     \
          is(side, 'L') ? n : m);                                                                                     \
  WORKING(p##gqr, T, (Size m, Size n, Size k, T * a, Size lda, const T* tau), (m, n, k, a, lda, tau),                 \
          (small<T>(m, n, k) && apart(tau, k, a, m, n, lda)), n);                                                     \
  WORKING(p##gels, T, (Letter trans, Size m, Size n, Size nrhs, T * a, Size lda, T * b, Size ldb),                    \
          (trans, m, n, nrhs, a, lda, b, ldb), nrhs == 0 || small<T>(m, n, std::min(m, n) + nrhs),                    \
          std::min(m, n) + std::max(std::min(m, n), nrhs));                                                           \
  NORM(p##lange, T, (Letter norm, Size m, Size n, const T* a, Size lda), (norm, m, n, a, lda), small<T>(m, n, 10));   \
  NORM(p##lan, T, (Letter norm, Letter uplo, Size n, const T* a, Size lda), (norm, uplo, n, a, lda),                  \
       small<T>(n, n, 5));                                                                                            \
  NORM(p##lantr, T, (Letter norm, Letter uplo, Letter diag, Size m, Size n, const T* a, Size lda),                    \
       (norm, uplo, diag, m, n, a, lda), small<T>(m, n, 5));                                                          \
  LAPACK(p##gecon,                                                                                                    \
         (Letter norm, Size n, const T* a, Size lda, const Real<T>& anorm, Real<T>* rcond, T* work, void* more),      \
         (norm, n, a, lda, anorm, rcond, work, more), small<T>(n, n, 10),                                             \
         tilery_##p##gecon(norm, n, a, lda, anorm, rcond));                                                           \
  LAPACK(p##pocon,                                                                                                    \
         (Letter uplo, Size n, const T* a, Size lda, const Real<T>& anorm, Real<T>* rcond, T* work, void* more),      \
         (uplo, n, a, lda, anorm, rcond, work, more), small<T>(n, n, 10),                                             \
         tilery_##p##pocon(uplo, n, a, lda, anorm, rcond));                                                           \
  LAPACK(p##trcon,                                                                                                    \
         (Letter norm, Letter uplo, Letter diag, Size n, const T* a, Size lda, Real<T>* rcond, T* work, void* more),  \
         (norm, uplo, diag, n, a, lda, rcond, work, more), small<T>(n, n, 5),                                         \
         tilery_##p##trcon(norm, uplo, diag, n, a, lda, rcond));

#define HERMITIAN(p, T)      \
  SYMM(p##hemm, T);          \
  SYRK(p##herk, T, Real<T>); \
  SYR2K(p##her2k, T, Real<T>);

// The complex ones have a third workspace.
#define MIXED(pair, p, T, workspaces, names)                                                                     \
  LAPACK(pair##gesv,                                                                                             \
         (Size n, Size nrhs, T * a, Size lda, int* ipiv, const T* b, Size ldb, T* x, Size ldx, ALL workspaces,   \
          int& iter),                                                                                            \
         (n, nrhs, a, lda, ipiv, b, ldb, x, ldx, ALL names, iter),                                               \
         refinement_stays(n / 3.0, n, nrhs, a, lda, b, ldb, x, ldx) && apart(ipiv, n, b, n, nrhs, ldb),          \
         PIVOTS(n, widened(&iter, 1, [&](Index* count) {                                                         \
                  return tilery_##p##gesv_mixed(n, nrhs, a, lda, pivots, b, ldb, x, ldx, count);                 \
                })));                                                                                            \
  LAPACK(pair##posv,                                                                                             \
         (Letter uplo, Size n, Size nrhs, T * a, Size lda, const T* b, Size ldb, T* x, Size ldx, ALL workspaces, \
          int& iter),                                                                                            \
         (uplo, n, nrhs, a, lda, b, ldb, x, ldx, ALL names, iter),                                               \
         refinement_stays(n / 6.0, n, nrhs, a, lda, b, ldb, x, ldx), widened(&iter, 1, [&](Index* count) {       \
           return tilery_##p##posv_mixed(uplo, n, nrhs, a, lda, b, ldb, x, ldx, count);                          \
         }));

ROUTINES(s, float, ormqr, orgqr, lansy)
ROUTINES(d, double, ormqr, orgqr, lansy)
ROUTINES(c, std::complex<float>, unmqr, ungqr, lanhe)
ROUTINES(z, std::complex<double>, unmqr, ungqr, lanhe)
HERMITIAN(c, std::complex<float>)
HERMITIAN(z, std::complex<double>)
MIXED(ds, d, double, (void* work, void* swork), (work, swork))
MIXED(zc, z, std::complex<double>, (void* work, void* swork, void* rwork), (work, swork, rwork))
// NOLINTEND(readability-identifier-naming)

}  // namespace tilery::dropin
