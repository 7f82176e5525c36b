#include "bench/cuda_support.hpp"
#include "bench/nvidia.hpp"

namespace bench::nvidia {
namespace {

__global__ void fill_kernel(double* a, Shape shape, std::uint64_t seed) {
  for (Index col = blockIdx.x; col < shape.cols; col += gridDim.x) {
    for (Index row = threadIdx.x; row < shape.rows; row += blockDim.x) {
      a[row + col * shape.rows] = entry(shape, seed, row, col);
    }
  }
}

std::shared_ptr<double> upload(const Vector& x) {
  auto copy = allocate(x.size(), Memory::device);
  check(cudaMemcpy(copy.get(), x.data(), x.size() * sizeof(double), cudaMemcpyDefault), "cudaMemcpy");
  return copy;
}

void download(Vector& x, const double* from) {
  check(cudaMemcpy(x.data(), from, x.size() * sizeof(double), cudaMemcpyDefault), "cudaMemcpy");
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

std::shared_ptr<double> allocate(std::size_t count, Memory memory) {
  double* data = nullptr;
  const bool pinned = memory == Memory::pinned;
  check(pinned ? cudaMallocHost(&data, count * sizeof(double)) : cudaMalloc(&data, count * sizeof(double)),
        "allocating an array");
  return {data, pinned ? cudaFreeHost : cudaFree};
}

void fill(double* a, const Shape& shape, std::uint64_t seed) {
  fill_kernel<<<2048, 512>>>(a, shape, seed);
  check(cudaGetLastError(), "filling an array");
  check(cudaDeviceSynchronize(), "filling an array");
}

Vector gemv(char trans, Index rows, Index cols, const double* a, Index ld, const Vector& x) {
  const double one = 1;
  Vector y(trans == 'N' ? rows : cols);
  const auto in = upload(x), out = upload(y);
  check(cublasDgemv_64(blas(), operation(trans), rows, cols, &one, a, ld, in.get(), 1, &one, out.get(), 1),
        "cublasDgemv");
  download(y, out.get());
  return y;
}

void trmv(char uplo, char trans, char diag, const double* a, Index ld, Vector& x) {
  const auto copy = upload(x);
  check(cublasDtrmv_64(blas(), triangle(uplo), operation(trans), diagonal(diag), x.size(), a, ld, copy.get(), 1),
        "cublasDtrmv");
  download(x, copy.get());
}

}  // namespace bench::nvidia
