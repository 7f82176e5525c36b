#include "bench/problem.hpp"

#include <cblas.h>
#include <fmt/format.h>
#include <lapacke.h>
#include <tilery/tilery.h>

#include <algorithm>
#include <array>

namespace bench {
namespace {

struct Signature {
  std::string_view name;
  std::string_view sizes;                 // which of m, n and k it has
  std::vector<std::string_view> options;  // the letters allowed at each place; the first is the usual one
};

// In the order of Routine.
const std::array<Signature, 8> signatures{{{"gemm", "mnk", {"NTC", "NTC"}},
                                           {"syrk", "nk", {"LU", "NT"}},
                                           {"trsm", "mn", {"LR", "LU", "NTC", "NU"}},
                                           {"trtri", "n", {"LU", "NU"}},
                                           {"potrf", "n", {"LU"}},
                                           {"posv", "nk", {"LU"}},
                                           {"getrf", "mn", {}},
                                           {"gesv", "nk", {}}}};

const Signature& signature_of(const std::string& routine) {
  std::vector<std::string_view> names;
  for (const Signature& signature : signatures) {
    if (signature.name == routine) return signature;
    names.push_back(signature.name);
  }
  throw std::invalid_argument(
      fmt::format("the routine is '{}', but must be one of {}", routine, fmt::join(names, ", ")));
}

Shape input(char trans, Index rows, Index cols) {
  return {.rows = trans == 'N' ? rows : cols, .cols = trans == 'N' ? cols : rows, .output = false};
}

std::vector<Shape> shapes(Routine routine, const std::string& options, Index m, Index n, Index k) {
  switch (routine) {
    case Routine::gemm:
      return {input(options[0], m, k), input(options[1], k, n), {m, n}};
    case Routine::syrk:
      return {input(options[1], n, k), {n, n, Content::positive_definite, options[0]}};
    case Routine::trsm: {
      const Index order = options[0] == 'L' ? m : n;
      return {{order, order, Content::triangular, options[1], false}, {m, n}};
    }
    case Routine::trtri:
      return {{n, n, Content::triangular, options[0]}};
    case Routine::potrf:
      return {{n, n, Content::positive_definite, options[0]}};
    case Routine::posv:
      return {{n, n, Content::positive_definite, options[0]}, {n, k}};
    case Routine::getrf:
      return {{m, n}};
    case Routine::gesv:
      return {{n, n}, {n, k}};
  }
  return {};
}

}  // namespace

Routine validate(const Case& which) {
  const Signature& signature = signature_of(which.routine);
  if (which.type != "d") throw std::invalid_argument(fmt::format("the type is '{}', but must be d", which.type));
  const auto allowed = [](char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (!std::equal(which.options.begin(), which.options.end(), signature.options.begin(), signature.options.end(),
                  allowed)) {
    throw std::invalid_argument(fmt::format("the options are '{}', but must be one letter from each of [{}]",
                                            which.options, fmt::join(signature.options, ", ")));
  }
  for (const auto& [name, size] : {std::pair{'m', which.m}, {'n', which.n}, {'k', which.k}}) {
    if (allowed(name, signature.sizes) && size < 1) {
      throw std::invalid_argument(fmt::format("{} must be at least 1", name));
    }
  }
  return static_cast<Routine>(&signature - signatures.data());
}

Case square_case(const std::string& routine, Index size, const std::string& memory) {
  const Signature& signature = signature_of(routine);
  const auto has = [&](char name) { return signature.sizes.find(name) != std::string_view::npos; };
  Case which{routine, "d", "", has('m') ? size : 0, size, has('k') ? size : 0, memory};
  if (routine.ends_with("sv")) which.k = 1;
  for (const std::string_view letters : signature.options) which.options += letters.front();
  return which;
}

Problem::Problem(const Case& which, Memory memory)
    : routine(validate(which)), options(which.options), m(which.m), n(which.n), k(which.k) {
  for (const Shape& shape : shapes(routine, options, m, n, k)) {
    operands.emplace_back(shape, memory, operands.size() + 1);
  }
  if (routine == Routine::getrf || routine == Routine::gesv) pivots.resize(std::min(operands[0].shape().rows, n));
}

double Problem::flops() const {
  const auto rows = static_cast<double>(m);
  const auto cols = static_cast<double>(n);
  const auto depth = static_cast<double>(k);
  const double least = std::min(rows, cols);
  const double cube = cols * cols * cols;
  const double solve = 2 * cols * cols * depth;
  // In the order of Routine.
  return std::array{2 * rows * cols * depth,
                    solve / 2,
                    rows * cols * (options.starts_with('L') ? rows : cols),
                    cube / 3,
                    cube / 3,
                    cube / 3 + solve,
                    rows * cols * least - least * least * least / 3,
                    2 * cube / 3 + solve}
      .at(static_cast<int>(routine));
}

void Problem::fill_inputs() const {
  for (const Array& operand : operands) {
    if (!operand.shape().output) operand.fill();
  }
}

void Problem::fill_outputs() const {
  for (const Array& operand : operands) {
    if (operand.shape().output) operand.fill();
  }
}

void Problem::run_tilery() {
  const Array& a = operands.front();
  const Array& last = operands.back();
  const std::string& o = options;
  const auto call = [&] {
    switch (routine) {
      case Routine::gemm:
        return tilery_dgemm(o[0], o[1], m, n, k, 1, a.data(), a.ld(), operands[1].data(), operands[1].ld(), 1,
                            last.data(), last.ld());
      case Routine::syrk:
        return tilery_dsyrk(o[0], o[1], n, k, 1, a.data(), a.ld(), 1, last.data(), last.ld());
      case Routine::trsm:
        return tilery_dtrsm(o[0], o[1], o[2], o[3], m, n, 1, a.data(), a.ld(), last.data(), last.ld());
      case Routine::trtri:
        return tilery_dtrtri(o[0], o[1], n, a.data(), a.ld());
      case Routine::potrf:
        return tilery_dpotrf(o[0], n, a.data(), a.ld());
      case Routine::posv:
        return tilery_dposv(o[0], n, k, a.data(), a.ld(), last.data(), last.ld());
      case Routine::getrf:
        return tilery_dgetrf(m, n, a.data(), a.ld(), pivots.data());
      case Routine::gesv:
        break;
    }
    return tilery_dgesv(n, k, a.data(), a.ld(), pivots.data(), last.data(), last.ld());
  };
  if (call() != 0) throw std::runtime_error(tilery_last_error());
}

void Problem::run_openblas() {
  const auto narrow = [](Index size) { return static_cast<int>(size); };
  const auto trans = [&](int place) { return options[place] == 'N' ? CblasNoTrans : CblasTrans; };
  const auto uplo = [&](int place) { return options[place] == 'L' ? CblasLower : CblasUpper; };
  double* a = operands.front().data();
  double* last = operands.back().data();
  const int lda = narrow(operands.front().ld());
  const int ld = narrow(operands.back().ld());
  const int rows = narrow(m);
  const int cols = narrow(n);
  const int depth = narrow(k);
  auto* ipiv = reinterpret_cast<int*>(pivots.data());
  int info = 0;
  // The _work forms do not scan for NaN first.
  switch (routine) {
    case Routine::gemm:
      return cblas_dgemm(CblasColMajor, trans(0), trans(1), rows, cols, depth, 1, a, lda, operands[1].data(),
                         narrow(operands[1].ld()), 1, last, ld);
    case Routine::syrk:
      return cblas_dsyrk(CblasColMajor, uplo(0), trans(1), cols, depth, 1, a, lda, 1, last, ld);
    case Routine::trsm:
      return cblas_dtrsm(CblasColMajor, options[0] == 'L' ? CblasLeft : CblasRight, uplo(1), trans(2),
                         options[3] == 'U' ? CblasUnit : CblasNonUnit, rows, cols, 1, a, lda, last, ld);
    case Routine::trtri:
      info = LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, options[0], options[1], cols, a, lda);
      break;
    case Routine::potrf:
      info = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, options[0], cols, a, lda);
      break;
    case Routine::posv:
      info = LAPACKE_dposv_work(LAPACK_COL_MAJOR, options[0], cols, depth, a, lda, last, ld);
      break;
    case Routine::getrf:
      info = LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, rows, cols, a, lda, ipiv);
      break;
    case Routine::gesv:
      info = LAPACKE_dgesv_work(LAPACK_COL_MAJOR, cols, depth, a, lda, ipiv, last, ld);
  }
  if (info != 0) throw std::runtime_error(fmt::format("OpenBLAS gave info {}", info));
}

}  // namespace bench
