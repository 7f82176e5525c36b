// CBLAS level 3. A row-major matrix is a transposed view.
#include "interfaces/lapack/routing.hpp"

namespace tilery::dropin {
namespace {

// CBLAS's numbers, and the first of each kind.
constexpr int row_major = 101, no_trans = 111, upper = 121, non_unit = 131, left = 141;

// Complex factors come by address.
template <class T>
using Factor = std::conditional_t<std::floating_point<T>, T, const T*>;

template <class T>
T value(T factor) {
  return factor;
}
template <class T>
T value(const T* factor) {
  return *factor;
}

// An operand as it is stored, before any op().
template <class T>
struct Stored {
  Stored(int layout, T* data, int rows, int cols, int ld, int trans = no_trans)
      : data(data),
        by_rows(layout == row_major),
        rows(by_rows == (trans == no_trans) ? cols : rows),
        cols(by_rows == (trans == no_trans) ? rows : cols),
        ld(ld) {}

  [[nodiscard]] detail::Region memory() const { return region(data, rows, cols, ld); }
  [[nodiscard]] auto lend() const {
    const auto columns = Matrix<std::remove_const_t<T>>::borrow(data, rows, cols, ld);
    return by_rows ? columns.transposed() : columns;
  }

  T* data;
  bool by_rows;
  int rows, cols, ld;
};

int choice(int number, int first, int count) {
  if (number < first || number >= first + count) throw InvalidArgument("", "");
  return number - first;
}

Op op_of(int number) { return static_cast<Op>(choice(number, no_trans, 3)); }
Uplo uplo_of(int number) { return choice(number, upper, 2) == 0 ? Uplo::upper : Uplo::lower; }
Side side_of(int number) { return static_cast<Side>(choice(number, left, 2)); }

// A complex update is either symmetric or Hermitian.
template <class T>
Op op_of(int number, Op mirror) {
  const Op op = op_of(number);
  if (!std::floating_point<T> && op != Op::none && op != mirror) throw InvalidArgument("", "");
  return op;
}

// Says whether the call is done, which it is not if an argument is wrong.
template <class Call>
bool run(int layout, Call call) {
  try {
    choice(layout, row_major, 2);
    call().wait();
    return true;
  } catch (const InvalidArgument&) {
    return false;
  } catch (const std::exception& error) {
    die(error.what());
  }
}

template <class T>
bool gemm(int layout, int transa, int transb, int m, int n, int k, Factor<T> alpha, const T* a, int lda, const T* b,
          int ldb, Factor<T> beta, T* c, int ldc) {
  const Stored x(layout, a, m, k, lda, transa), y(layout, b, k, n, ldb, transb);
  const Stored z(layout, c, m, n, ldc);
  return !product_stays(small<T>(m, n, k), value(alpha), x.memory(), y.memory(), z.memory()) && run(layout, [&] {
    return tilery::gemm(op_of(transa), op_of(transb), value(alpha), x.lend(), y.lend(), value(beta), z.lend());
  });
}

template <class T, auto ROUTINE>
bool symm(int layout, int side, int uplo, int m, int n, Factor<T> alpha, const T* a, int lda, const T* b, int ldb,
          Factor<T> beta, T* c, int ldc) {
  const int order = side == left ? m : n;
  const Stored x(layout, a, order, order, lda), y(layout, b, m, n, ldb);
  const Stored z(layout, c, m, n, ldc);
  return !product_stays(small<T>(m, n, order), value(alpha), x.memory(), y.memory(), z.memory()) && run(layout, [&] {
    return ROUTINE(side_of(side), uplo_of(uplo), value(alpha), x.lend(), y.lend(), value(beta), z.lend());
  });
}

template <class T, auto ROUTINE, Op MIRROR>
bool syrk(int layout, int uplo, int trans, int n, int k, auto alpha, const T* a, int lda, auto beta, T* c, int ldc) {
  const Stored x(layout, a, n, k, lda, trans);
  const Stored z(layout, c, n, n, ldc);
  return !product_stays(small<T>(n, n, k / 2.0), value(alpha), x.memory(), {}, z.memory()) && run(layout, [&] {
    return ROUTINE(uplo_of(uplo), op_of<T>(trans, MIRROR), value(alpha), x.lend(), value(beta), z.lend());
  });
}

template <class T, auto ROUTINE, Op MIRROR>
bool syr2k(int layout, int uplo, int trans, int n, int k, Factor<T> alpha, const T* a, int lda, const T* b, int ldb,
           auto beta, T* c, int ldc) {
  const Stored x(layout, a, n, k, lda, trans), y(layout, b, n, k, ldb, trans);
  const Stored z(layout, c, n, n, ldc);
  return !product_stays(small<T>(n, n, k), value(alpha), x.memory(), y.memory(), z.memory()) && run(layout, [&] {
    return ROUTINE(uplo_of(uplo), op_of<T>(trans, MIRROR), value(alpha), x.lend(), y.lend(), value(beta), z.lend());
  });
}

template <class T, bool SOLVES>
bool trsm(int layout, int side, int uplo, int trans, int diag, int m, int n, Factor<T> alpha, const T* a, int lda, T* b,
          int ldb) {
  const int order = side == left ? m : n;
  const Stored x(layout, a, order, order, lda);
  const Stored y(layout, b, m, n, ldb);
  return !solve_stays(small<T>(m, n, order / 2.0), value(alpha), !SOLVES || diag != non_unit, x.memory(), y.memory()) &&
         run(layout, [&] {
           return (SOLVES ? tilery::trsm<T> : trmm<T>)(side_of(side), uplo_of(uplo), op_of(trans),
                                                       static_cast<Diag>(choice(diag, non_unit, 2)), value(alpha),
                                                       x.lend(), y.lend());
         });
}

}  // namespace

#define ENTRY(name, ours, parameters, arguments)                                                   \
  extern "C" TILERY_API void cblas_##name parameters {                                             \
    if (ours arguments) return;                                                                    \
    static const auto next = reinterpret_cast<decltype(&cblas_##name)>(find_next("cblas_" #name)); \
    next arguments;                                                                                \
  }

#define SYMMETRIC(p, T, symm_name, syrk_name, syr2k_name, mirror, Scale)                                              \
  ENTRY(p##symm_name, (symm<T, tilery::symm_name<T>>),                                                                \
        (int layout, int side, int uplo, int m, int n, Factor<T> alpha, const T* a, int lda, const T* b, int ldb,     \
         Factor<T> beta, T* c, int ldc),                                                                              \
        (layout, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc));                                             \
  ENTRY(p##syrk_name, (syrk<T, tilery::syrk_name<T>, mirror>),                                                        \
        (int layout, int uplo, int trans, int n, int k, Scale alpha, const T* a, int lda, Scale beta, T* c, int ldc), \
        (layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc));                                                    \
  ENTRY(p##syr2k_name, (syr2k<T, tilery::syr2k_name<T>, mirror>),                                                     \
        (int layout, int uplo, int trans, int n, int k, Factor<T> alpha, const T* a, int lda, const T* b, int ldb,    \
         Scale beta, T* c, int ldc),                                                                                  \
        (layout, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc));
#define TRIANGULAR(name, T, solves)                                                                               \
  ENTRY(name, (trsm<T, solves>),                                                                                  \
        (int layout, int side, int uplo, int trans, int diag, int m, int n, Factor<T> alpha, const T* a, int lda, \
         T* b, int ldb),                                                                                          \
        (layout, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb))
#define ROUTINES(p, T)                                                                                              \
  ENTRY(p##gemm, gemm<T>,                                                                                           \
        (int layout, int transa, int transb, int m, int n, int k, Factor<T> alpha, const T* a, int lda, const T* b, \
         int ldb, Factor<T> beta, T* c, int ldc),                                                                   \
        (layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc));                                    \
  SYMMETRIC(p, T, symm, syrk, syr2k, Op::transpose, Factor<T>);                                                     \
  TRIANGULAR(p##trmm, T, false);                                                                                    \
  TRIANGULAR(p##trsm, T, true);

ROUTINES(s, float)
ROUTINES(d, double)
ROUTINES(c, std::complex<float>)
ROUTINES(z, std::complex<double>)
SYMMETRIC(c, std::complex<float>, hemm, herk, her2k, Op::adjoint, float)
SYMMETRIC(z, std::complex<double>, hemm, herk, her2k, Op::adjoint, double)

}  // namespace tilery::dropin
