#include "tests/draws.hpp"

#include <numeric>

#include "tests/setups.hpp"

namespace tilery::test {

Call Draws::call(const std::string& routine, char type) {
  const auto factor = [&] {
    const auto value = one_of(std::array<Widest, 4>{1, -1, 0.5, {-0.75, 0.5}});
    return is_real(type) ? value.real() : value;
  };
  const std::array norms{Norm::one, Norm::infinity, Norm::max, Norm::frobenius};
  const Index norm_choices = routine.ends_with("con") ? 2 : 4;
  return {routine,     type,        one_of(sides), one_of(uplos),
          one_of(ops), one_of(ops), one_of(diags), norms.at(below(norm_choices)),
          factor(),    factor()};
}

std::vector<Values> Draws::operands(const Call& call, Index m, Index n, Index k) {
  const Index order = call.side == Side::left ? m : n;
  const auto before = [&](Op op, Index rows, Index cols) { return with_op(op, uniform(rows, cols)); };
  const auto factored = [&](const char* routine, const Values& a) {
    std::vector<Values> factors{a, Values(std::min(a.rows, a.cols), 1)};
    run_on_reference({routine, call.type}, factors);
    return std::vector{factors[0], factors[1]};
  };
  if (call.routine == "gemm") return {before(call.op, m, k), before(call.op_b, k, n), uniform(m, n)};
  if (call.is_one_of({"symm", "hemm"})) return {uniform(order, order), uniform(m, n), uniform(m, n)};
  if (call.is_one_of({"syrk", "herk"})) return {before(call.op, n, k), uniform(n, n)};
  if (call.is_one_of({"syr2k", "her2k"})) return {before(call.op, n, k), before(call.op, n, k), uniform(n, n)};
  if (call.is_one_of({"trmm", "trsm"})) return {dominant(order, order), uniform(m, n)};
  if (call.is_one_of({"trtrs", "potrs", "posv"})) return {definite(m), uniform(m, n)};
  if (call.routine == "posv_mixed") return {definite(m), uniform(m, n), Values(m, n)};
  if (call.routine == "gesv") return {shuffled(m, m), Values(m, 1), uniform(m, n)};
  if (call.routine == "gels") return {dominant(m, n), uniform(std::max(m, n), k)};
  if (call.is_one_of({"trtri", "lauum", "potrf", "potri", "lanhe", "gecon", "pocon", "trcon"})) return {definite(n)};
  if (call.is_one_of({"lange", "lantr", "fill_random"})) return {uniform(m, n)};
  if (call.is_one_of({"add", "dot"})) return {before(call.routine == "add" ? call.op : Op::none, m, n), uniform(m, n)};
  if (call.routine == "getrf") return {shuffled(m, n), Values(std::min(m, n), 1)};
  if (call.routine == "geqrf") return {dominant(m, n), Values(std::min(m, n), 1)};
  if (call.routine == "getri") return factored("getrf", shuffled(n, n));
  if (call.routine == "ungqr") return factored("geqrf", dominant(m, std::min(m, n)));
  if (call.routine == "gesv_mixed") return {shuffled(m, m), Values(m, 1), uniform(m, n), Values(m, n)};
  if (!call.is_one_of({"getrs", "unmqr"})) throw std::logic_error("there are no operands for " + call.routine);
  auto all = call.routine == "getrs" ? factored("getrf", shuffled(m, m)) : factored("geqrf", dominant(order, k));
  all.push_back(uniform(m, n));
  return all;
}

Values Draws::uniform(Index rows, Index cols) {
  const auto draw = [&] { return static_cast<double>(generator_() >> 11) * 0x1p-52 - 1; };
  return Values::of(rows, cols, [&](Index, Index) { return Widest{draw(), draw()}; });
}

Values Draws::dominant(Index rows, Index cols) {
  Values a = uniform(rows, cols);
  const double size = 2 + 3 * std::sqrt(std::max(rows, cols));
  a.for_each([&](Index i, Index j) { a(i, j) = a(i, j) / size + (i == j ? 1.0 : 0.0); });
  return a;
}

Values Draws::definite(Index n) { return dominant(n, n).mirrored(Uplo::lower, Op::adjoint); }

Values Draws::shuffled(Index rows, Index cols) {
  std::vector<Index> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), generator_);
  const Values a = dominant(rows, cols);
  return Values::of(rows, cols, [&](Index i, Index j) { return a(order[i], j); });
}

}  // namespace tilery::test
