// The command line's matrices, and its error for input that it cannot use.
#pragma once

#include <tilery/tilery.hpp>

#include <algorithm>
#include <stdexcept>
#include <variant>

namespace tilery::cli {

using Complex = std::complex<double>;

struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// In bytes.
Index physical_memory();

/// Throws BadInput if this machine could not solve a system of that size.
void require_memory(Index rows, Index cols, Index element);

/// An owned matrix while the host works on it.
template <class T>
class Dense {
 public:
  bool is_vector = false;  // it is one column, and has one dimension in a .npy file

  /// Zeros.
  Dense(Index rows, Index cols) : matrix_(allocate(rows, cols)), data_(matrix_.data()) {}

  /// Of element(row, col).
  template <class Element>
  Dense(Index rows, Index cols, Element element) : Dense(rows, cols) {
    for_each([&](Index row, Index col) { (*this)(row, col) = element(row, col); });
  }

  [[nodiscard]] Index rows() const { return matrix_.rows(); }
  [[nodiscard]] Index cols() const { return matrix_.cols(); }
  T& operator()(Index row, Index col) const { return data_[row + col * rows()]; }

  /// In the order of memory.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Index col = 0; rows() > 0 && col < cols(); ++col) {
      for (Index row = 0; row < rows(); ++row) visit(row, col);
    }
  }

  /// For the library. Call its wait() before reading elements again.
  [[nodiscard]] const Matrix<T>& matrix() const { return matrix_; }

 private:
  static Matrix<T> allocate(Index rows, Index cols) {
    require_memory(rows, cols, sizeof(T));
    return {rows, cols};
  }

  Matrix<T> matrix_;
  T* data_;
};

template <class T>
bool is_hermitian(const Dense<T>& a) {
  constexpr Index step = 64;  // compares block by block, which keeps both sides in the cache
  for (Index first = 0; first < a.cols(); first += step) {
    for (Index row = first; row < a.rows(); ++row) {
      for (Index col = first; col < std::min(row + 1, first + step); ++col) {
        if (a(row, col) != std::conj(a(col, row))) return false;
      }
    }
  }
  return true;
}

/// For a square.
template <class T>
bool may_be_positive_definite(const Dense<T>& a) {
  for (Index i = 0; i < a.rows(); ++i) {
    if (!(std::real(a(i, i)) > 0)) return false;
  }
  return is_hermitian(a);
}

using AnyDense = std::variant<Dense<double>, Dense<Complex>>;

}  // namespace tilery::cli
