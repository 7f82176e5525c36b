// Letters and scalars as CBLAS takes them.
#pragma once

#include <cblas.h>

#include "bench/precision.hpp"

namespace bench::cblas {

inline CBLAS_TRANSPOSE operation(char trans) {
  return trans == 'N' ? CblasNoTrans : trans == 'T' ? CblasTrans : CblasConjTrans;
}
inline CBLAS_UPLO triangle(char uplo) { return uplo == 'L' ? CblasLower : CblasUpper; }
inline CBLAS_DIAG diagonal(char diag) { return diag == 'U' ? CblasUnit : CblasNonUnit; }
inline CBLAS_SIDE side(char letter) { return letter == 'L' ? CblasLeft : CblasRight; }

/// By value or by address, as the routine wants it.
template <class T>
struct One {
  T value{1};

  operator float() const { return 1; }             // NOLINT(google-explicit-constructor)
  operator double() const { return 1; }            // NOLINT(google-explicit-constructor)
  operator const void*() const { return &value; }  // NOLINT(google-explicit-constructor)
};

}  // namespace bench::cblas
