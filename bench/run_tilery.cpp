// A problem, through Tilery's C API.
#include <tilery/tilery.h>

#include <stdexcept>

#include "bench/precision.hpp"
#include "bench/problem.hpp"

namespace bench {
namespace {

template <class T>
Index run(Problem& problem, tilery::Real<T>* value) {
  const std::string& o = problem.options;
  const std::vector<Array>& operands = problem.operands;
  const Array& second = operands[operands.size() > 1 ? 1 : 0];
  T *a = operands.front().data<T>(), *b = second.data<T>(), *c = operands.back().data<T>();
  const Index lda = operands.front().ld(), ldb = second.ld(), ldc = operands.back().ld();
  const Index m = problem.m, n = problem.n, k = problem.k;
  Index* ipiv = problem.pivots.data();
  switch (problem.routine) {
    case Routine::gemm:
      return BENCH_PICK(tilery_, gemm)(o[0], o[1], m, n, k, 1, a, lda, b, ldb, 1, c, ldc);
    case Routine::symm:
      return BENCH_PICK(tilery_, symm)(o[0], o[1], m, n, 1, a, lda, b, ldb, 1, c, ldc);
    case Routine::hemm:
      return BENCH_PICK_EITHER(tilery_, symm, hemm)(o[0], o[1], m, n, 1, a, lda, b, ldb, 1, c, ldc);
    case Routine::syrk:
      return BENCH_PICK(tilery_, syrk)(o[0], o[1], n, k, 1, a, lda, 1, c, ldc);
    case Routine::herk:
      return BENCH_PICK_EITHER(tilery_, syrk, herk)(o[0], o[1], n, k, 1, a, lda, 1, c, ldc);
    case Routine::syr2k:
      return BENCH_PICK(tilery_, syr2k)(o[0], o[1], n, k, 1, a, lda, b, ldb, 1, c, ldc);
    case Routine::her2k:
      return BENCH_PICK_EITHER(tilery_, syr2k, her2k)(o[0], o[1], n, k, 1, a, lda, b, ldb, 1, c, ldc);
    case Routine::trmm:
      return BENCH_PICK(tilery_, trmm)(o[0], o[1], o[2], o[3], m, n, 1, a, lda, c, ldc);
    case Routine::trsm:
      return BENCH_PICK(tilery_, trsm)(o[0], o[1], o[2], o[3], m, n, 1, a, lda, c, ldc);
    case Routine::trtrs:
      return BENCH_PICK(tilery_, trtrs)(o[0], o[1], o[2], n, k, a, lda, c, ldc);
    case Routine::trtri:
      return BENCH_PICK(tilery_, trtri)(o[0], o[1], n, a, lda);
    case Routine::lauum:
      return BENCH_PICK(tilery_, lauum)(o[0], n, a, lda);
    case Routine::potrf:
      return BENCH_PICK(tilery_, potrf)(o[0], n, a, lda);
    case Routine::potrs:
      return BENCH_PICK(tilery_, potrs)(o[0], n, k, a, lda, c, ldc);
    case Routine::posv:
      return BENCH_PICK(tilery_, posv)(o[0], n, k, a, lda, c, ldc);
    case Routine::potri:
      return BENCH_PICK(tilery_, potri)(o[0], n, a, lda);
    case Routine::getrf:
      return BENCH_PICK(tilery_, getrf)(m, n, a, lda, ipiv);
    case Routine::getrs:
      return BENCH_PICK(tilery_, getrs)(o[0], n, k, a, lda, ipiv, c, ldc);
    case Routine::gesv:
      return BENCH_PICK(tilery_, gesv)(n, k, a, lda, ipiv, c, ldc);
    case Routine::getri:
      return BENCH_PICK(tilery_, getri)(n, a, lda, ipiv);
    case Routine::geqrf:
      return BENCH_PICK(tilery_, geqrf)(m, n, a, lda, c);
    case Routine::ormqr:
      return BENCH_PICK_EITHER(tilery_, ormqr, unmqr)(o[0], o[1], m, n, k, a, lda, b, c, ldc);
    case Routine::orgqr:
      return BENCH_PICK_EITHER(tilery_, orgqr, ungqr)(m, n, n, a, lda, c);
    case Routine::gels:
      return BENCH_PICK(tilery_, gels)(o[0], m, n, k, a, lda, c, ldc);
    case Routine::lange:
      return BENCH_PICK(tilery_, lange)(o[0], m, n, a, lda, value);
    case Routine::gecon:
      return BENCH_PICK(tilery_, gecon)(o[0], n, a, lda, 1, value);
    case Routine::pocon:
      return BENCH_PICK(tilery_, pocon)(o[0], n, a, lda, 1, value);
    case Routine::trcon:
      return BENCH_PICK(tilery_, trcon)(o[0], o[1], o[2], n, a, lda, value);
    case Routine::gesv_mixed:
    case Routine::posv_mixed:
      break;
  }
  Index info = 0;
  if constexpr (std::is_same_v<tilery::Real<T>, double>) {
    Index iterations = 0;
    info = problem.routine == Routine::gesv_mixed
               ? pick<T>(0, tilery_dgesv_mixed, 0, tilery_zgesv_mixed)(n, k, a, lda, ipiv, b, ldb, c, ldc, &iterations)
               : pick<T>(0, tilery_dposv_mixed, 0, tilery_zposv_mixed)(o[0], n, k, a, lda, b, ldb, c, ldc, &iterations);
    *value = static_cast<double>(iterations);
  }
  return info;
}

}  // namespace

void Problem::run_tilery() {
  with_type(type, [&]<class T>(T) {
    tilery::Real<T> number = 0;
    if (run<T>(*this, &number) != 0) throw std::runtime_error(tilery_last_error());
    value = number;
  });
}

}  // namespace bench
