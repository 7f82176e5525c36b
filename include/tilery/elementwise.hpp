// What programs need between the solvers, as tasks, so that their data can stay on the GPU.
#pragma once

#include <functional>

#include "tilery/matrix.hpp"
#include "tilery/result.hpp"

namespace tilery {

/// B = A.
template <Scalar T>
TILERY_API Result copy(const Matrix<T>& a, const Matrix<T>& b);

/// B = A^T.
template <Scalar T>
TILERY_API Result transpose(const Matrix<T>& a, const Matrix<T>& b);

/// B = alpha op(A) + beta B. An operand whose factor is zero is not read.
template <Scalar T>
TILERY_API Result add(Op op, Value<T> alpha, const Matrix<T>& a, Value<T> beta, const Matrix<T>& b);

/// A = alpha A.
template <Scalar T>
TILERY_API Result scale(Value<T> alpha, const Matrix<T>& a);

/// A = A + shift I.
template <Scalar T>
TILERY_API Result shift_diagonal(Value<T> shift, const Matrix<T>& a);

/// A(i, j) = element(i, j), counted from 0. CPU workers call it, at the same time and in any order, and this waits for
/// them. It must not call Tilery.
template <Scalar T>
TILERY_API void fill(const Matrix<T>& a, const Value<std::function<T(Index, Index)>>& element);

/// Uniform in (-1, 1), in each part. An element depends only on the seed, its row and its column.
template <Scalar T>
TILERY_API Result fill_random(const Matrix<T>& a, std::uint64_t seed);

}  // namespace tilery
