// Shared by the benchmark's CUDA files.
#pragma once

#include <cublas_v2.h>

#include "bench/precision.hpp"
#include "runtime/cuda_handles.hpp"

namespace bench::nvidia {

using tilery::runtime::check;

inline void check(cublasStatus_t status, const char* what = "cuBLAS") {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string(what) + ": " + cublasGetStatusString(status));
}

template <class T>
using CudaType = decltype(pick<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

cublasHandle_t blas();

inline cublasOperation_t operation(char trans) {
  return trans == 'N' ? CUBLAS_OP_N : trans == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}
inline cublasFillMode_t triangle(char uplo) { return uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER; }
inline cublasDiagType_t diagonal(char diag) { return diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT; }

}  // namespace bench::nvidia
