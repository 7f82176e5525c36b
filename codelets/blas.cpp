#include "codelets/blas.hpp"

#include <cblas.h>

#include <mutex>
#include <string_view>

static_assert(sizeof(blasint) == sizeof(tilery::Index), "the private OpenBLAS must have 64-bit integers");

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's and OpenBLAS's names
extern "C" {

// OpenBLAS writes these two in C, so they take no hidden string lengths.
int dpotrf_(const char* uplo, const blasint* n, double* a, const blasint* lda, blasint* info);
int dtrtri_(const char* uplo, const char* diag, const blasint* n, double* a, const blasint* lda, blasint* info);

// The serial build's only shared state is its table of work buffers. The linker routes its calls through these.
static std::mutex buffer_table;
void* __real_blas_memory_alloc(int position);
void __real_blas_memory_free(void* buffer);

void* __wrap_blas_memory_alloc(int position) {
  const std::lock_guard lock(buffer_table);
  return __real_blas_memory_alloc(position);
}

void __wrap_blas_memory_free(void* buffer) {
  const std::lock_guard lock(buffer_table);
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
namespace {

// Every call takes its output's layout, so an input is transposed if its own differs.
CBLAS_ORDER layout(const Block<double>& output) { return output.transposed ? CblasRowMajor : CblasColMajor; }

CBLAS_TRANSPOSE relative(const Block<double>& input, const Block<double>& output) {
  return input.transposed == output.transposed ? CblasNoTrans : CblasTrans;
}

const char* stored_triangle(const Block<double>& lower) { return lower.transposed ? "U" : "L"; }

}  // namespace

void gemm(double alpha, const Block<double>& a, const Block<double>& b, double beta, const Block<double>& c) {
  cblas_dgemm(layout(c), relative(a, c), relative(b, c), c.rows, c.cols, a.cols, alpha, &a(0, 0), a.ld, &b(0, 0), b.ld,
              beta, &c(0, 0), c.ld);
}

void syrk_lower(double alpha, const Block<double>& a, double beta, const Block<double>& c) {
  cblas_dsyrk(layout(c), CblasLower, relative(a, c), c.rows, a.cols, alpha, &a(0, 0), a.ld, beta, &c(0, 0), c.ld);
}

void trsm_left(Triangle triangle, double alpha, const Block<double>& a, const Block<double>& b) {
  const bool lower = (triangle.uplo == Uplo::lower) == (a.transposed == b.transposed);
  cblas_dtrsm(layout(b), CblasLeft, lower ? CblasLower : CblasUpper, relative(a, b),
              triangle.diag == Diag::unit ? CblasUnit : CblasNonUnit, b.rows, b.cols, alpha, &a(0, 0), a.ld, &b(0, 0),
              b.ld);
}

void trtri_lower(Diag diag, const Block<double>& a) {
  blasint info = 0;  // stays so: the diagonal has been checked
  dtrtri_(stored_triangle(a), diag == Diag::unit ? "U" : "N", &a.rows, &a(0, 0), &a.ld, &info);
}

Index potrf_lower(const Block<double>& a) {
  blasint info = 0;
  dpotrf_(stored_triangle(a), &a.rows, &a(0, 0), &a.ld, &info);
  return info;
}

}  // namespace tilery::codelets::blas
