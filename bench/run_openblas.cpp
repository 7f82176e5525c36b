// A problem, through the system's OpenBLAS.
#include <stdexcept>
#include <string>

#include "bench/cblas_options.hpp"
#include "bench/lapacke.hpp"
#include "bench/problem.hpp"

namespace bench {
namespace {

void verify(int info) {
  if (info != 0) throw std::runtime_error("OpenBLAS gave info " + std::to_string(info));
}

template <class T>
void run(Problem& problem) {
  using cblas::diagonal, cblas::side, cblas::triangle;
  constexpr int columns = LAPACK_COL_MAJOR;
  const auto narrow = [](Index size) { return static_cast<int>(size); };
  const std::string& o = problem.options;
  const std::vector<Array>& operands = problem.operands;
  const Array& second = operands[operands.size() > 1 ? 1 : 0];
  T *a = operands.front().data<T>(), *b = second.data<T>(), *c = operands.back().data<T>();
  const int lda = narrow(operands.front().ld()), ldb = narrow(second.ld()), ldc = narrow(operands.back().ld());
  const int m = narrow(problem.m), n = narrow(problem.n), k = narrow(problem.k);
  const auto op = [&](int place) { return cblas::operation(o[place]); };
  const cblas::One<T> one;
  int* ipiv = problem.short_pivots.data();
  tilery::Real<T> value = 0;
  switch (problem.routine) {
    case Routine::gemm:
      return BENCH_PICK(cblas_, gemm)(CblasColMajor, op(0), op(1), m, n, k, one, a, lda, b, ldb, one, c, ldc);
    case Routine::symm:
      return BENCH_PICK(cblas_, symm)(CblasColMajor, side(o[0]), triangle(o[1]), m, n, one, a, lda, b, ldb, one, c,
                                      ldc);
    case Routine::hemm:
      return BENCH_PICK_EITHER(cblas_, symm, hemm)(CblasColMajor, side(o[0]), triangle(o[1]), m, n, one, a, lda, b, ldb,
                                                   one, c, ldc);
    case Routine::syrk:
      return BENCH_PICK(cblas_, syrk)(CblasColMajor, triangle(o[0]), op(1), n, k, one, a, lda, one, c, ldc);
    case Routine::herk:
      return BENCH_PICK_EITHER(cblas_, syrk, herk)(CblasColMajor, triangle(o[0]), op(1), n, k, one, a, lda, one, c,
                                                   ldc);
    case Routine::syr2k:
      return BENCH_PICK(cblas_, syr2k)(CblasColMajor, triangle(o[0]), op(1), n, k, one, a, lda, b, ldb, one, c, ldc);
    case Routine::her2k:
      return BENCH_PICK_EITHER(cblas_, syr2k, her2k)(CblasColMajor, triangle(o[0]), op(1), n, k, one, a, lda, b, ldb,
                                                     one, c, ldc);
    case Routine::trmm:
      return BENCH_PICK(cblas_, trmm)(CblasColMajor, side(o[0]), triangle(o[1]), op(2), diagonal(o[3]), m, n, one, a,
                                      lda, c, ldc);
    case Routine::trsm:
      return BENCH_PICK(cblas_, trsm)(CblasColMajor, side(o[0]), triangle(o[1]), op(2), diagonal(o[3]), m, n, one, a,
                                      lda, c, ldc);
    case Routine::trtrs:
      return verify(BENCH_PICK(LAPACKE_, trtrs)(columns, o[0], o[1], o[2], n, k, a, lda, c, ldc));
    case Routine::trtri:
      return verify(BENCH_PICK(LAPACKE_, trtri)(columns, o[0], o[1], n, a, lda));
    case Routine::lauum:
      return verify(BENCH_PICK(LAPACKE_, lauum)(columns, o[0], n, a, lda));
    case Routine::potrf:
      return verify(BENCH_PICK(LAPACKE_, potrf)(columns, o[0], n, a, lda));
    case Routine::potrs:
      return verify(BENCH_PICK(LAPACKE_, potrs)(columns, o[0], n, k, a, lda, c, ldc));
    case Routine::posv:
      return verify(BENCH_PICK(LAPACKE_, posv)(columns, o[0], n, k, a, lda, c, ldc));
    case Routine::potri:
      return verify(BENCH_PICK(LAPACKE_, potri)(columns, o[0], n, a, lda));
    case Routine::getrf:
      return verify(BENCH_PICK(LAPACKE_, getrf)(columns, m, n, a, lda, ipiv));
    case Routine::getrs:
      return verify(BENCH_PICK(LAPACKE_, getrs)(columns, o[0], n, k, a, lda, ipiv, c, ldc));
    case Routine::gesv:
      return verify(BENCH_PICK(LAPACKE_, gesv)(columns, n, k, a, lda, ipiv, c, ldc));
    case Routine::getri:
      return verify(BENCH_PICK(LAPACKE_, getri)(columns, n, a, lda, ipiv));
    case Routine::geqrf:
      return verify(BENCH_PICK(LAPACKE_, geqrf)(columns, m, n, a, lda, c));
    case Routine::ormqr:
      return verify(BENCH_PICK_EITHER(LAPACKE_, ormqr, unmqr)(columns, o[0], o[1], m, n, k, a, lda, b, c, ldc));
    case Routine::orgqr:
      return verify(BENCH_PICK_EITHER(LAPACKE_, orgqr, ungqr)(columns, m, n, n, a, lda, c));
    case Routine::gels:
      return verify(BENCH_PICK(LAPACKE_, gels)(columns, o[0], m, n, k, a, lda, c, ldc));
    case Routine::lange:
      return verify(BENCH_PICK(LAPACKE_, lange)(columns, o[0], m, n, a, lda) < 0);
    case Routine::gecon:
      return verify(BENCH_PICK(LAPACKE_, gecon)(columns, o[0], n, a, lda, 1, &value));
    case Routine::pocon:
      return verify(BENCH_PICK(LAPACKE_, pocon)(columns, o[0], n, a, lda, 1, &value));
    case Routine::trcon:
      return verify(BENCH_PICK(LAPACKE_, trcon)(columns, o[0], o[1], o[2], n, a, lda, &value));
    case Routine::gesv_mixed:
    case Routine::posv_mixed:
      break;
  }
  if constexpr (std::is_same_v<tilery::Real<T>, double>) {
    int iterations = 0;
    verify(
        problem.routine == Routine::gesv_mixed
            ? pick<T>(0, LAPACKE_dsgesv, 0, LAPACKE_zcgesv)(columns, n, k, a, lda, ipiv, b, ldb, c, ldc, &iterations)
            : pick<T>(0, LAPACKE_dsposv, 0, LAPACKE_zcposv)(columns, o[0], n, k, a, lda, b, ldb, c, ldc, &iterations));
  }
}

}  // namespace

void Problem::run_openblas() {
  LAPACKE_set_nancheck(0);  // which would scan the operands first
  with_type(type, [&]<class T>(T) { run<T>(*this); });
}

}  // namespace bench
