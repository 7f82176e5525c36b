#include "codelets/blas.hpp"

#include <cblas.h>

#include <string_view>

#include "runtime/locks.hpp"

static_assert(sizeof(blasint) == sizeof(tilery::Index), "the private OpenBLAS must have 64-bit integers");

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's and OpenBLAS's names
extern "C" {

// The serial build's only shared state is its table of work buffers. The linker routes its calls through these.
void* __real_blas_memory_alloc(int position);
void __real_blas_memory_free(void* buffer);

void* __wrap_blas_memory_alloc(int position) {
  const auto lock = lock_of(tilery::runtime::Guarded::blas_buffers);
  return __real_blas_memory_alloc(position);
}

void __wrap_blas_memory_free(void* buffer) {
  const auto lock = lock_of(tilery::runtime::Guarded::blas_buffers);
  __real_blas_memory_free(buffer);
}

// OpenBLAS goes by the CPU's model number, and gives a CPU newer than itself the kernels of 2004. When it asks the
// environment for an override, it is told by the CPU's features.
const char* __real_getenv(const char* name);

const char* __wrap_getenv(const char* name) {
  const char* value = __real_getenv(name);
#if defined(__x86_64__)
  if (value == nullptr && std::string_view(name) == "OPENBLAS_CORETYPE") {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) return "SkylakeX";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      return __builtin_cpu_is("amd") ? "Zen" : "Haswell";
    }
  }
#endif
  return value;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace tilery::codelets::blas {

template <class T>
void gemm(T alpha, const Block<T>& a, const Block<T>& b, T beta, const Block<T>& c) {
  if (c.rows == 1 && c.cols > 1) return gemm(alpha, transpose(b), transpose(a), beta, transpose(c));
  // The call takes C's layout, so an input is transposed if its own differs.
  const auto op = [&](const Block<T>& input) {
    if (input.transposed == c.transposed) return input.conjugated ? CblasConjNoTrans : CblasNoTrans;
    return input.conjugated ? CblasConjTrans : CblasTrans;
  };
  const auto call = [&](auto matrix_routine, auto vector_routine, auto first, auto second) {
    const CBLAS_ORDER layout = c.transposed ? CblasRowMajor : CblasColMajor;
    if (c.cols > 1 || b.conjugated) {
      return matrix_routine(layout, op(a), op(b), c.rows, c.cols, a.cols, first, &a(0, 0), a.ld, &b(0, 0), b.ld, second,
                            &c(0, 0), c.ld);
    }
    // gemm would first pack all of A.
    const bool same = a.transposed == c.transposed;
    for (Index i = 0; beta == T{0} && i < c.rows; ++i) c(i, 0) = T{0};  // some versions would multiply a NaN
    vector_routine(layout, op(a), same ? a.rows : a.cols, same ? a.cols : a.rows, first, &a(0, 0), a.ld, &b(0, 0),
                   b.down(), second, &c(0, 0), c.down());
  };
  if constexpr (std::is_same_v<T, float>) call(cblas_sgemm, cblas_sgemv, alpha, beta);
  if constexpr (std::is_same_v<T, double>) call(cblas_dgemm, cblas_dgemv, alpha, beta);
  if constexpr (std::is_same_v<T, Complex<float>>) call(cblas_cgemm, cblas_cgemv, &alpha, &beta);
  if constexpr (std::is_same_v<T, Complex<double>>) call(cblas_zgemm, cblas_zgemv, &alpha, &beta);
}

template <class T>
void add_square(T alpha, const Block<T>& a, const Block<T>& c) {
  const auto call = [&](auto routine) {
    routine(c.transposed ? CblasRowMajor : CblasColMajor, CblasLower,
            a.transposed == c.transposed ? CblasNoTrans : CblasTrans, c.rows, a.cols, alpha, &a(0, 0), a.ld, 1,
            &c(0, 0), c.ld);
  };
  if constexpr (std::is_same_v<T, float>) call(cblas_ssyrk);
  if constexpr (std::is_same_v<T, double>) call(cblas_dsyrk);
}

template decltype(add_square<float>) add_square<float>;
template decltype(add_square<double>) add_square<double>;

#define INSTANTIATE(T) template decltype(gemm<T>) gemm<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets::blas
