#include "bench/array.hpp"

#include <cblas.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "bench/nvidia.hpp"

namespace bench {

Array::Array(const Shape& shape, Memory memory, std::uint64_t seed) : shape_(shape), memory_(memory), seed_(seed) {
  const auto count = static_cast<std::size_t>(shape.rows * shape.cols);
  if (memory != Memory::pageable) {
    data_ = nvidia::allocate(count, memory);
    return;
  }
  data_.reset(static_cast<double*>(std::calloc(count, sizeof(double))), std::free);
  if (!data_) throw std::bad_alloc();
}

void Array::fill() const {
  if (memory_ == Memory::device) return nvidia::fill(data(), shape_, seed_);
  const Index threads = std::clamp<Index>(shape_.rows * shape_.cols >> 20, 1, std::thread::hardware_concurrency());
  const auto fill_share = [&](Index share) {
    for (Index col = shape_.cols * share / threads; col < shape_.cols * (share + 1) / threads; ++col) {
      for (Index row = 0; row < shape_.rows; ++row) data()[row + col * ld()] = entry(shape_, seed_, row, col);
    }
  };
  std::vector<std::jthread> helpers;
  for (Index share = 1; share < threads; ++share) helpers.emplace_back(fill_share, share);
  fill_share(0);
}

Vector Array::block_times(char trans, Index row, Index col, Index rows, Index cols, const Vector& x) const {
  const double* block = data() + row + col * ld();
  if (memory_ == Memory::device) return nvidia::gemv(trans, rows, cols, block, ld(), x);
  Vector y(trans == 'N' ? rows : cols);
  cblas_dgemv(CblasColMajor, trans == 'N' ? CblasNoTrans : CblasTrans, static_cast<int>(rows), static_cast<int>(cols),
              1, block, static_cast<int>(ld()), x.data(), 1, 0, y.data(), 1);
  return y;
}

Vector Array::times(char trans, const Vector& x) const { return block_times(trans, 0, 0, shape_.rows, shape_.cols, x); }

Vector Array::triangle_times(char uplo, char trans, char diag, const Vector& x) const {
  const Index n = std::min(shape_.rows, shape_.cols);
  Vector y(x.begin(), x.begin() + n);
  if (memory_ == Memory::device) {
    nvidia::trmv(uplo, trans, diag, data(), ld(), y);
  } else {
    cblas_dtrmv(CblasColMajor, uplo == 'L' ? CblasLower : CblasUpper, trans == 'N' ? CblasNoTrans : CblasTrans,
                diag == 'U' ? CblasUnit : CblasNonUnit, static_cast<int>(n), data(), static_cast<int>(ld()), y.data(),
                1);
  }
  // The rectangle of a trapezoid. Only LU has one, and never transposes it.
  if (uplo == 'L' && shape_.rows > n) {
    const Vector below = block_times('N', n, 0, shape_.rows - n, n, x);
    y.insert(y.end(), below.begin(), below.end());
  } else if (uplo == 'U' && shape_.cols > n) {
    const Vector beside = block_times('N', 0, n, n, shape_.cols - n, Vector(x.begin() + n, x.end()));
    std::transform(y.begin(), y.end(), beside.begin(), y.begin(), std::plus());
  }
  return y;
}

}  // namespace bench
