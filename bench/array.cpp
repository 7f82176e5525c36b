#include "bench/array.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "bench/cblas_options.hpp"
#include "bench/nvidia.hpp"

namespace bench {
namespace {

template <class T>
std::vector<T> narrowed(const Vector& x) {
  if constexpr (is_complex<T>) {
    return {x.begin(), x.end()};
  } else {
    std::vector<T> result(x.size());
    std::transform(x.begin(), x.end(), result.begin(), [](auto value) { return static_cast<T>(value.real()); });
    return result;
  }
}

}  // namespace

Array::Array(const Shape& shape, Memory memory, std::uint64_t seed) : shape_(shape), memory_(memory), seed_(seed) {
  if (memory != Memory::pageable) {
    data_ = nvidia::allocate(shape.bytes(), memory);
    return;
  }
  data_.reset(std::calloc(shape.rows * shape.cols, shape.element()), std::free);
  if (!data_) throw std::bad_alloc();
}

void Array::fill() const {
  if (memory_ == Memory::device) return nvidia::fill(data(), shape_, seed_);
  const Index threads = std::clamp<Index>(shape_.rows * shape_.cols >> 20, 1, std::thread::hardware_concurrency());
  const auto fill_share = [&](Index share) {
    const Shape shape = shape_;
    for (Index col = shape.cols * share / threads; col < shape.cols * (share + 1) / threads; ++col) {
      for (Index row = 0; row < shape.rows; ++row) set_entry(data(), shape, seed_, row, col);
    }
  };
  std::vector<std::jthread> helpers;
  for (Index share = 1; share < threads; ++share) helpers.emplace_back(fill_share, share);
  fill_share(0);
}

Vector Array::column(Index col) const {
  return with_type(shape_.type, [&]<class T>(T) {
    const T* first = data<T>() + col * ld();
    if (memory_ != Memory::device) return Vector(first, first + ld());
    std::vector<T> values(ld());
    nvidia::copy(values.data(), first, ld() * sizeof(T));
    return Vector(values.begin(), values.end());
  });
}

Vector Array::block_times(char trans, Index row, Index col, Index rows, Index cols, const Vector& x) const {
  return with_type(shape_.type, [&]<class T>(T) {
    const T* block = data<T>() + row + col * ld();
    const std::vector<T> in = narrowed<T>(x);
    std::vector<T> out(trans == 'N' ? rows : cols);
    if (memory_ == Memory::device) {
      nvidia::gemv(shape_, trans, rows, cols, block, in.data(), out.data());
    } else {
      BENCH_PICK(cblas_, gemv)
      (CblasColMajor, cblas::operation(trans), static_cast<int>(rows), static_cast<int>(cols), cblas::One<T>(), block,
       static_cast<int>(ld()), in.data(), 1, cblas::One<T>(), out.data(), 1);
    }
    return Vector(out.begin(), out.end());
  });
}

Vector Array::times(char trans, const Vector& x) const { return block_times(trans, 0, 0, shape_.rows, shape_.cols, x); }

Vector Array::triangle_times(char uplo, char trans, char diag, const Vector& x) const {
  const Index n = std::min(shape_.rows, shape_.cols);
  Vector y = with_type(shape_.type, [&]<class T>(T) {
    std::vector<T> values = narrowed<T>(x);
    if (memory_ == Memory::device) {
      nvidia::trmv(shape_, uplo, trans, diag, data(), values.data());
    } else {
      BENCH_PICK(cblas_, trmv)
      (CblasColMajor, cblas::triangle(uplo), cblas::operation(trans), cblas::diagonal(diag), static_cast<int>(n),
       data<T>(), static_cast<int>(ld()), values.data(), 1);
    }
    return Vector(values.begin(), values.begin() + n);
  });
  // The rectangle of a trapezoid. Only LU and QR have one, and never transpose it.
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
