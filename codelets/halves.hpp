// Cuts a triangular solve in two, so that gemm, which is faster, does most of the work.
#pragma once

#include "codelets/bodies.hpp"
#include "runtime/region.hpp"

namespace tilery::codelets::bodies {

/// The upper half's size is a multiple of `grain`, which is less than A's.
template <class Worker, class T>
void trsm_by_halves(Worker& on, Triangle triangle, T alpha, Block<T> a, Block<T> b, Index grain) {
  const Index top = runtime::round_up(a.rows / 2, grain);
  const bool forward = triangle.uplo == Uplo::lower;
  const Index first = forward ? 0 : top, second = forward ? top : 0;
  const Index first_size = forward ? top : a.rows - top, second_size = a.rows - first_size;
  const auto solved = b.block(first, 0, first_size, b.cols), rest = b.block(second, 0, second_size, b.cols);
  trsm(on, triangle, alpha, a.block(first, first, first_size, first_size), solved);
  gemm(on, Part::whole, T{-1}, a.block(second, first, second_size, first_size), solved, alpha, rest);
  trsm(on, triangle, T{1}, a.block(second, second, second_size, second_size), rest);
}

}  // namespace tilery::codelets::bodies
