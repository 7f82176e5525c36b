#include "interfaces/cli/dense.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace tilery::cli {
namespace {

Matrix<double> allocate(Index rows, Index cols) {
  constexpr double copies = 2;  // the original is kept for the residual
  const double needed = copies * static_cast<double>(rows) * static_cast<double>(cols) * sizeof(double);
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (needed > memory || std::max(rows, cols) > largest_dimension) {
    throw BadInput(fmt::format("a dense {} x {} matrix and its factors need {:.1f} GB, but this machine has {:.1f} GB",
                               rows, cols, needed / 1e9, memory / 1e9));
  }
  return {rows, cols};
}

}  // namespace

Dense::Dense(Index rows, Index cols) : matrix_(allocate(rows, cols)), data_(matrix_.data()) {}

Dense Dense::clone() const {
  Dense result(rows(), cols());
  result.assign(*this);
  return result;
}

void Dense::assign(const Dense& other) const { std::copy_n(other.data_, rows() * cols(), data_); }

}  // namespace tilery::cli
