#include "bench/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace bench {
namespace {

struct Signature {
  std::string_view name;
  std::string_view sizes;  // which of m, n and k it has; a K counts right-hand sides
  // The letters allowed at each place; the first is the usual one.
  std::vector<std::string_view> options;
  std::string_view types = "sdcz";
};

// In the order of Routine.
const std::vector<Signature> signatures{{"gemm", "mnk", {"NTC", "NTC"}},
                                        {"symm", "mn", {"LR", "LU"}},
                                        {"hemm", "mn", {"LR", "LU"}, "cz"},
                                        {"syrk", "nk", {"LU", "NT"}},
                                        {"herk", "nk", {"LU", "NC"}, "cz"},
                                        {"syr2k", "nk", {"LU", "NT"}},
                                        {"her2k", "nk", {"LU", "NC"}, "cz"},
                                        {"trmm", "mn", {"LR", "LU", "NTC", "NU"}},
                                        {"trsm", "mn", {"LR", "LU", "NTC", "NU"}},
                                        {"trtrs", "nK", {"LU", "NTC", "NU"}},
                                        {"trtri", "n", {"LU", "NU"}},
                                        {"lauum", "n", {"LU"}},
                                        {"potrf", "n", {"LU"}},
                                        {"potrs", "nK", {"LU"}},
                                        {"posv", "nK", {"LU"}},
                                        {"potri", "n", {"LU"}},
                                        {"getrf", "mn", {}},
                                        {"getrs", "nK", {"N"}},
                                        {"gesv", "nK", {}},
                                        {"getri", "n", {}},
                                        {"geqrf", "mn", {}},
                                        {"ormqr", "mnk", {"L", "N"}},
                                        {"orgqr", "mn", {}},
                                        {"gels", "mnK", {"N"}},
                                        {"gesv_mixed", "nK", {}, "dz"},
                                        {"posv_mixed", "nK", {"LU"}, "dz"},
                                        {"lange", "mn", {"O"}},
                                        {"gecon", "n", {"O"}},
                                        {"pocon", "n", {"LU"}},
                                        {"trcon", "n", {"O", "LU", "NU"}}};

const Signature& signature_of(const std::string& routine) {
  for (const Signature& signature : signatures) {
    if (signature.name == routine) return signature;
  }
  throw std::invalid_argument(fmt::format("the routine is '{}', but must be one of {}", routine, routine_names()));
}

bool has(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

Shape input(Shape shape) {
  shape.role = Role::input;
  return shape;
}

Shape input(char trans, Index rows, Index cols) { return input(trans == 'N' ? Shape{rows, cols} : Shape{cols, rows}); }
Shape definite(Index n, char uplo) { return {n, n, Content::positive_definite, uplo}; }
Shape triangular(Index n, char uplo) { return {n, n, Content::triangular, uplo}; }
Shape tau(Index count, Index length) { return {count, 1, Content::tau, 'A', Role::input, length}; }

struct Demand {
  std::vector<Shape> operands;
  double flops;  // if it were real
};

Demand demand(Routine routine, const Case& which) {
  const auto& [name, type, o, m, n, k, memory] = which;
  const auto volume = [](Index x, Index y, Index z) {
    return static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(z);
  };
  const Index order = o.starts_with('L') ? m : n;
  const Index least = std::min(m, n);
  const double third = volume(n, n, n) / 3;
  const double solve = 2 * volume(n, n, k);
  const double elimination = volume(m, n, least) - volume(least, least, least) / 3;
  switch (routine) {
    case Routine::gemm:
      return {{input(o[0], m, k), input(o[1], k, n), {m, n}}, 2 * volume(m, n, k)};
    case Routine::symm:
    case Routine::hemm:
      return {{input(definite(order, o[1])), input({m, n}), {m, n}}, 2 * volume(m, n, order)};
    case Routine::syrk:
    case Routine::herk:
      return {{input(o[1], n, k), definite(n, o[0])}, solve / 2};
    case Routine::syr2k:
    case Routine::her2k:
      return {{input(o[1], n, k), input(o[1], n, k), definite(n, o[0])}, solve};
    case Routine::trmm:
    case Routine::trsm:
      return {{input(triangular(order, o[1])), {m, n}}, volume(m, n, order)};
    case Routine::trtrs:
      return {{input(triangular(n, o[0])), {n, k}}, solve / 2};
    case Routine::trtri:
    case Routine::lauum:
      return {{triangular(n, o[0])}, third};
    case Routine::potrf:
      return {{definite(n, o[0])}, third};
    case Routine::potrs:
      return {{input(triangular(n, o[0])), {n, k}}, solve};
    case Routine::posv:
      return {{definite(n, o[0]), {n, k}}, third + solve};
    case Routine::potri:
      return {{triangular(n, o[0])}, 2 * third};
    case Routine::getrf:
      return {{{m, n}}, elimination};
    case Routine::getrs:
      return {{input(triangular(n, 'A')), {n, k}}, solve};
    case Routine::gesv:
      return {{{n, n}, {n, k}}, 2 * third + solve};
    case Routine::getri:
      return {{triangular(n, 'A')}, 4 * third};
    case Routine::geqrf:
      return {{{m, n}, {least, 1}}, 2 * elimination};
    case Routine::ormqr:
      return {{input({m, k, Content::reflectors}), tau(k, m), {m, n}}, 4 * volume(m, n, k) - 2 * volume(k, n, k)};
    case Routine::orgqr:
      return {{{m, n, Content::reflectors}, tau(n, m)}, 2 * elimination};
    case Routine::gels:
      return {{{m, n}, {m, k}}, 2 * elimination + 4 * volume(m, n, k)};
    case Routine::gesv_mixed:
      return {{{n, n, Content::general, 'A', Role::spoilt}, input({n, k}), {n, k}}, 2 * third + solve};
    case Routine::posv_mixed:
      return {{{n, n, Content::positive_definite, o[0], Role::spoilt}, input({n, k}), {n, k}}, third + solve};
    case Routine::lange:
      return {{input({m, n})}, volume(m, n, 1)};
    case Routine::gecon:
    case Routine::pocon:
    case Routine::trcon:
      break;
  }
  return {{input(triangular(n, 'A'))}, volume(n, n, 10)};
}

}  // namespace

std::string routine_names() {
  std::vector<std::string_view> names(signatures.size());
  std::transform(signatures.begin(), signatures.end(), names.begin(), [](const Signature& one) { return one.name; });
  return fmt::format("{}", fmt::join(names, ", "));
}

Routine validate(const Case& which) {
  const Signature& signature = signature_of(which.routine);
  const auto routine = static_cast<Routine>(&signature - signatures.data());
  if (which.type.size() != 1 || !has(signature.types, which.type[0])) {
    throw std::invalid_argument(fmt::format("the type is '{}', but for {} must be one of {}", which.type, which.routine,
                                            fmt::join(signature.types, ", ")));
  }
  if (!std::equal(signature.options.begin(), signature.options.end(), which.options.begin(), which.options.end(),
                  has)) {
    throw std::invalid_argument(fmt::format("the options are '{}', but must be one letter from each of [{}]",
                                            which.options, fmt::join(signature.options, ", ")));
  }
  for (const auto& [name, size] : {std::pair{'m', which.m}, {'n', which.n}, {'k', which.k}, {'K', which.k}}) {
    if (has(signature.sizes, name) && size < 1) {
      throw std::invalid_argument(fmt::format("{} must be at least 1", name == 'K' ? 'k' : name));
    }
  }
  if (routine >= Routine::ormqr && routine <= Routine::gels &&
      which.m < (routine == Routine::ormqr ? which.k : which.n)) {
    throw std::invalid_argument("m must be at least the number of reflectors");
  }
  return routine;
}

Case square_case(const std::string& routine, const std::string& type, Index size, const std::string& memory) {
  const Signature& signature = signature_of(routine);
  const Index k = has(signature.sizes, 'k') ? size : has(signature.sizes, 'K') ? 1 : 0;
  Case which{routine, type, "", has(signature.sizes, 'm') ? size : 0, size, k, memory};
  for (const std::string_view letters : signature.options) which.options += letters.front();
  return which;
}

Problem::Problem(const Case& which, Memory memory)
    : routine(validate(which)),
      type(which.type[0]),
      options(which.options),
      m(which.m),
      n(which.n),
      k(which.k),
      flops(demand(routine, which).flops * (adjoint() == 'C' ? 4 : 1)) {
  for (Shape shape : demand(routine, which).operands) {
    shape.type = type;
    operands.emplace_back(shape, memory, operands.size() + 1);
  }
  if (!which.routine.starts_with("getr") && !which.routine.starts_with("gesv")) return;
  // For the routines that take them as input.
  for (Index i = 0; i < std::min(operands[0].ld(), n); ++i) pivots.push_back(i + 1 + (i * 7919 + 13) % (n - i));
  short_pivots.assign(pivots.begin(), pivots.end());
}

void Problem::fill_inputs() const {
  for (const Array& operand : operands) {
    if (operand.shape().role == Role::input) operand.fill();
  }
}

void Problem::fill_outputs() const {
  for (const Array& operand : operands) {
    if (operand.shape().role != Role::input) operand.fill();
  }
}

}  // namespace bench
