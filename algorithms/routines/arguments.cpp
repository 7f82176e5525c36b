#include "algorithms/routines/arguments.hpp"

#include <fmt/format.h>

namespace tilery::algorithms {

std::string Arguments::describe_view(const detail::View& view, const char* elements) {
  const std::string kind = view.layout      ? fmt::format("distributed matrix {}", view.layout->number)
                           : view.read_only ? "read-only matrix"
                                            : "matrix";
  return fmt::format("{}{} of {} x {} {}-byte {}", view.transposed ? "transposed " : "", kind, view.rows(), view.cols(),
                     view.region.element, elements);
}

std::string Arguments::describe_number(std::complex<double> value) {
  return value.imag() == 0 ? fmt::format("{}", value.real()) : fmt::format("{}{:+}i", value.real(), value.imag());
}

void Arguments::agree(const std::vector<std::string>& descriptions) const {
  ranks_->agree(routine_, runtime::insist([&] { return fmt::format("{}", fmt::join(descriptions, ", ")); }));
  if (!one_grid_) refuse("grid", "different for two operands", "the same Grid");
}

void Arguments::refuse(const char* name, std::string_view value, std::string_view rule) const {
  throw InvalidArgument(name, fmt::format("{}: {} is {}, but must be {}", routine_, name, value, rule));
}

void Arguments::refuse(Named matrix, std::string_view rule) const {
  refuse(matrix.name, fmt::format("{} x {}", matrix.view.rows(), matrix.view.cols()), rule);
}

void Arguments::input(Named matrix, Index rows, Index cols, const char* rule) const {
  if (matrix.view.rows() != rows || matrix.view.cols() != cols) {
    refuse(matrix, fmt::format("{} x {}: {}", rows, cols, rule));
  }
}

void Arguments::output(Named matrix, Index rows, Index cols, const char* rule) const {
  input(matrix, rows, cols, rule);
  output(matrix);
}

void Arguments::output(Named matrix) const {
  if (matrix.view.read_only) refuse(matrix.name, "borrowed from a const pointer", "writable");
}

Index Arguments::square_input(Named matrix) const {
  input(matrix, matrix.view.rows(), matrix.view.rows(), "square");
  return matrix.view.rows();
}

Index Arguments::square_output(Named matrix) const {
  output(matrix);
  return square_input(matrix);
}

Index Arguments::beside(Side side, Named a, Named b) const {
  const bool left = side == Side::left;
  const Index n = left ? b.view.rows() : b.view.cols();
  input(a, n, n, left ? "square, with as many rows as b" : "square, with as many columns as b");
  return n;
}

void Arguments::disjoint(std::initializer_list<Named> matrices) const {
  for (const Named& later : matrices) {
    for (const Named* earlier = matrices.begin(); earlier != &later; ++earlier) {
      const bool here = later.view.region.overlaps(earlier->view.region);
      if (!(ranks_ != nullptr ? ranks_->any(here) : here)) continue;
      throw InvalidArgument(later.name, fmt::format("{}: {} overlaps {}, but outputs must be disjoint", routine_,
                                                    later.name, earlier->name));
    }
  }
}

}  // namespace tilery::algorithms
