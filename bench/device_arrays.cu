#include "bench/cuda_support.hpp"
#include "bench/nvidia.hpp"

namespace bench::nvidia {
namespace {

__global__ void fill_kernel(void* a, Shape shape, std::uint64_t seed) {
  for (Index col = blockIdx.x; col < shape.cols; col += gridDim.x) {
    for (Index row = threadIdx.x; row < shape.rows; row += blockDim.x) set_entry(a, shape, seed, row, col);
  }
}

template <class T>
std::shared_ptr<CudaType<T>> upload(const void* x, Index count) {
  const auto memory = allocate(count * sizeof(T), Memory::device);
  copy(memory.get(), x, count * sizeof(T));
  return std::static_pointer_cast<CudaType<T>>(memory);
}

}  // namespace

std::string name() {
  cudaDeviceProp properties{};
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? properties.name : "";
}

cublasHandle_t blas() {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) check(cublasCreate(&handle), "cublasCreate");
  return handle;
}

std::shared_ptr<void> allocate(std::size_t bytes, Memory memory) {
  void* data = nullptr;
  const bool pinned = memory == Memory::pinned;
  check(pinned ? cudaMallocHost(&data, bytes) : cudaMalloc(&data, bytes), "allocating an array");
  return {data, pinned ? cudaFreeHost : cudaFree};
}

void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
}

void fill(void* a, const Shape& shape, std::uint64_t seed) {
  fill_kernel<<<2048, 512>>>(a, shape, seed);
  check(cudaGetLastError(), "filling an array");
  check(cudaDeviceSynchronize(), "filling an array");
}

void gemv(const Shape& shape, char trans, Index rows, Index cols, const void* a, const void* x, void* y) {
  with_type(shape.type, [&]<class T>(T) {
    const CudaType<T> one{1};
    const Index count = trans == 'N' ? rows : cols;
    const auto in = upload<T>(x, rows + cols - count), out = upload<T>(y, count);
    check(BENCH_PICK_CAPITAL(cublas, gemv_v2_64)(blas(), operation(trans), rows, cols, &one,
                                                 static_cast<const CudaType<T>*>(a), shape.rows, in.get(), 1, &one,
                                                 out.get(), 1),
          "gemv");
    copy(y, out.get(), count * sizeof(T));
  });
}

void trmv(const Shape& shape, char uplo, char trans, char diag, const void* a, void* x) {
  with_type(shape.type, [&]<class T>(T) {
    const Index n = std::min(shape.rows, shape.cols);
    const auto vector = upload<T>(x, n);
    check(BENCH_PICK_CAPITAL(cublas, trmv_v2_64)(blas(), triangle(uplo), operation(trans), diagonal(diag), n,
                                                 static_cast<const CudaType<T>*>(a), shape.rows, vector.get(), 1),
          "trmv");
    copy(x, vector.get(), n * sizeof(T));
  });
}

}  // namespace bench::nvidia
