// Products from our private OpenBLAS, on blocks that lie together in memory. A call runs on the calling thread alone.
#pragma once

#include "runtime/block.hpp"

namespace tilery::codelets::blas {

using runtime::Block;

/// C is not conjugated.
template <class T>
void gemm(T alpha, const Block<T>& a, const Block<T>& b, T beta, const Block<T>& c);

/// Adds alpha A A^T to the lower triangle of C, for real numbers.
template <class T>
void add_square(T alpha, const Block<T>& a, const Block<T>& c);

}  // namespace tilery::codelets::blas
