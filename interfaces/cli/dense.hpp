// The command line's matrices, and its error for input that it cannot use.
#pragma once

#include <tilery/tilery.hpp>

#include <stdexcept>

namespace tilery::cli {

struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An owned matrix while the host works on it.
class Dense {
 public:
  /// Zeros. Throws BadInput if this machine could not solve a system of that size.
  Dense(Index rows, Index cols);

  [[nodiscard]] Index rows() const { return matrix_.rows(); }
  [[nodiscard]] Index cols() const { return matrix_.cols(); }
  double& operator()(Index row, Index col) const { return data_[row + col * rows()]; }

  /// For the library. Call its wait() before reading elements again.
  [[nodiscard]] const Matrix<double>& matrix() const { return matrix_; }

  [[nodiscard]] Dense clone() const;
  void assign(const Dense& other) const;

 private:
  Matrix<double> matrix_;
  double* data_;
};

}  // namespace tilery::cli
