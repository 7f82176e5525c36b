// gemm by cuBLAS: for cards that our kernel is not tuned for, and for the 16-bit products of mixed precision.
#pragma once

#include "codelets/cuda/launch.cuh"

namespace tilery::codelets::cuda {

/// Whether a product may be made from 16-bit parts, and is large enough to pay for cutting them.
template <class T>
bool worth_splitting(const GpuWorker& on, T alpha, const Block<T>& a, T beta, const Block<T>& c) {
  return on.coarse && std::is_same_v<T, Narrow<T>> && imag(alpha) == 0 && imag(beta) == 0 &&
         std::min(c.rows, c.cols) >= 512 && a.cols >= 256;
}

/// C is not conjugated.
template <class T>
void call_cublas(GpuWorker& on, bool splits, T alpha, Block<T> a, Block<T> b, T beta, Block<T> c);

}  // namespace tilery::codelets::cuda
