// Our private OpenBLAS, on blocks that lie together in memory. Each call runs on the calling thread alone.
#pragma once

#include "codelets/triangle.hpp"
#include "runtime/block.hpp"

namespace tilery::codelets::blas {

using runtime::Block;

void gemm(double alpha, const Block<double>& a, const Block<double>& b, double beta, const Block<double>& c);
void syrk_lower(double alpha, const Block<double>& a, double beta, const Block<double>& c);
void trsm_left(Triangle triangle, double alpha, const Block<double>& a, const Block<double>& b);
void trtri_lower(Diag diag, const Block<double>& a);

/// Gives LAPACK's info, except that a NaN passes.
Index potrf_lower(const Block<double>& a);

}  // namespace tilery::codelets::blas
