// cuBLAS gets one call for each piece of a product.
//
// To split a product, each element becomes a high and a low 16-bit part, which together keep 22 bits. The three terms
// that count are then one product of three times the depth: [low high high] [high; low; high]. A complex product
// becomes a real one of twice the rows and depth, with [re -im; im re] for each element of A.
#include <cuda_fp16.h>

#include "codelets/cuda/elementwise.cuh"
#include "codelets/cuda/gemm_cublas.cuh"
#include "codelets/pieces.hpp"
#include "runtime/cublas.hpp"

namespace tilery::codelets::cuda {
namespace {

// Elements are near 1, or have grown to less than 2^11. This keeps their low parts clear of the subnormal numbers.
constexpr float lift = 32;

template <class T>
struct Factors {
  T alpha, beta, one;
};

// cuBLAS cannot test a status, so after a failure it is given factors that leave C as it is.
template <class T>
__global__ void choose_factors(const Status* guard, T alpha, T beta, Factors<T>* factors) {
  *factors = !enter(guard) ? Factors<T>{T{0}, T{1}, T{1}} : Factors<T>{alpha, beta, T{1}};
}

template <class T>
const Factors<T>* send_factors(GpuWorker& on, T alpha, T beta) {
  auto* factors = on.scratch<Factors<T>>(1);
  launch(on, choose_factors<T>, {1, 1}, on.statuses.guard, alpha, beta, factors);
  return factors;
}

template <class T>
constexpr cudaDataType data_type = std::is_same_v<T, __half>   ? CUDA_R_16F
                                   : std::is_same_v<T, float>  ? CUDA_R_32F
                                   : std::is_same_v<T, double> ? CUDA_R_64F
                                   : sizeof(T) == 8            ? CUDA_C_32F
                                                               : CUDA_C_64F;

// C is not transposed, and an input is conjugated only if it is transposed.
template <class In, class T>
void gemm_piece(GpuWorker& on, const T* alpha, const Block<In>& a, const Block<In>& b, const T* beta,
                const Block<T>& c) {
  const auto op = [](const Block<In>& x) {
    return x.conjugated ? CUBLAS_OP_C : x.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  TILERY_CUBLAS(cublasGemmEx_64, on.cublas(), op(a), op(b), c.rows, c.cols, a.cols, alpha, &a(0, 0), data_type<In>,
                a.ld, &b(0, 0), data_type<In>, b.ld, beta, &c(0, 0), data_type<T>, c.ld,
                std::is_same_v<T, Wide<T>> ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

// A piece as cuBLAS can read it: it cannot conjugate without transposing.
template <class T>
Block<T> readable(GpuWorker& on, const Block<T>& x, std::optional<Scratch<T>>& copy) {
  if (!x.conjugated || x.transposed) return x;
  bodies::blend(on, copying<T>(), x, copy.emplace(on, x.rows, x.cols));
  return *copy;
}

template <class T>
struct Splitting {
  Strided<__half> to;
  int depth;  // of each of the three terms, in real numbers
  bool left;

  __device__ void operator()(int row, int col, T x, T, T*) const {
    const int i = parts<T> * row, j = left ? parts<T> * col : col;
    put(i, j, real(x));
    if (is_complex<T>) put(i + 1, j, imag(x));
    if (is_complex<T> && left) {
      put(i, j + 1, -imag(x));
      put(i + 1, j + 1, real(x));
    }
  }

  __device__ void put(int i, int j, float x) const {
    const __half high = __float2half(x * lift), low = __float2half(x * lift - __half2float(high));
    const Index next = depth * (left ? to.across : to.down);
    __half* first = &to(i, j);
    first[0] = left ? low : high;
    first[next] = left ? high : low;
    first[2 * next] = high;
  }
};

template <class T>
void split_product(GpuWorker& on, T alpha, const Block<T>& a, const Block<T>& b, T beta, const Block<T>& c) {
  constexpr Index most_rows = 8192 / parts<T> / parts<T>;  // which bounds the scratch memory
  const auto* factors = send_factors(on, real(alpha) / (lift * lift), real(beta));
  const int depth = static_cast<int>(parts<T> * a.cols);
  const Scratch<__half> right(on, 3 * depth, c.cols);
  for_each_element(on, everywhere, true, b, false, b, Splitting<T>{make_strided(right), depth, false});
  for (Index top = 0; top < c.rows; top += most_rows) {
    const Index rows = std::min(most_rows, c.rows - top);
    const auto from = a.block(top, 0, rows, a.cols), to = c.block(top, 0, rows, c.cols);
    const Scratch<__half> left(on, parts<T> * rows, 3 * depth);
    for_each_element(on, everywhere, true, from, false, from, Splitting<T>{make_strided(left), depth, true});
    for_each_piece(to, to, [&](Index row, Index col, Index height, Index width) {
      const Block<float> piece{
          {.rows = parts<T> * height, .cols = width, .ld = parts<T> * c.ld, .base = &to(row, col)}};
      gemm_piece(on, &factors->alpha, left.block(parts<T> * row, 0, piece.rows, left.cols),
                 right.block(0, col, right.rows, width), &factors->beta, piece);
    });
  }
}

}  // namespace

template <class T>
void call_cublas(GpuWorker& on, [[maybe_unused]] bool splits, T alpha, Block<T> a, Block<T> b, T beta, Block<T> c) {
  if (c.transposed) return call_cublas(on, splits, alpha, transpose(b), transpose(a), beta, transpose(c));
  if constexpr (std::is_same_v<T, Narrow<T>>) {
    if (splits) return split_product(on, alpha, a, b, beta, c);
  }
  const auto* factors = send_factors(on, alpha, beta);
  bodies::for_each_product(a, b, c, [&](bool first, const Block<T>& x, const Block<T>& y, const Block<T>& z) {
    std::optional<Scratch<T>> x_copy, y_copy;
    const Block<T> left = readable(on, x, x_copy);
    gemm_piece(on, &factors->alpha, left, readable(on, y, y_copy), first ? &factors->beta : &factors->one, z);
  });
}

#define INSTANTIATE(T) template decltype(call_cublas<T>) call_cublas<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets::cuda
