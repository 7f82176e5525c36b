// One run of a routine on random data, judged by its residual.
#pragma once

#include "tests/setups.hpp"

namespace tilery::test {

template <class T>
void check_gemm(const Arrangement& on, Op op_a, Op op_b, Index m, Index n, Index k, T alpha = number<T>(0.7, -0.4),
                T beta = number<T>(-1.3, 0.2));
template <class T>
void check_syrk(const Arrangement& on, Uplo uplo, Op op, Index n, Index k, T alpha = number<T>(0.7, -0.4),
                T beta = number<T>(-1.3, 0.2));
template <class T>
void check_trsm(const Arrangement& on, Side side, Uplo uplo, Op op, Diag diag, Index order, Index others);
template <class T>
void check_trtri(const Arrangement& on, Uplo uplo, Diag diag, Index n);
template <class T>
void check_potrf(const Arrangement& on, Uplo uplo, Index n);
template <class T>
void check_getrf(const Arrangement& on, Index m, Index n, bool row_major = false);

/// Of A with each column j multiplied by 2^power(j). LAPACK's own routine applies the reflectors.
template <class T>
void check_geqrf(
    const Arrangement& on, const Dense<T>& a, const std::function<int(Index)>& power = [](Index) { return 0; },
    bool row_major = false);

template <class T>
void expect_cholesky_factor(Uplo uplo, const Dense<T>& stored, const Dense<T>& a);
template <class T>
void expect_lu_factors(const Dense<T>& stored, const Dense<Index>& pivots, Dense<T> a);

template <class T>
Dense<Index> lapack_pivots(Dense<T> a);
template <class T>
Dense<T> lapack_q_times(const Dense<T>& stored, const Dense<T>& tau, Dense<T> c);

}  // namespace tilery::test
