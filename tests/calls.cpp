#include "tests/calls.hpp"

#include <map>

#include "tests/setups.hpp"

namespace tilery::test {
namespace {

Widest element_to_fill(Index i, Index j) { return {std::sin(i + 3 * j), std::cos(2 * i + j)}; }

template <class T>
T narrowed(Widest value) {
  return number<T>(value.real(), value.imag());
}

template <class T>
Submitted submit_as(const Call& call, std::vector<detail::View> operands) {
  const auto& [name, type, side, uplo, op, op_b, diag, which, wide_alpha, wide_beta] = call;
  operands.resize(4);
  const Matrix<T> a(operands[0]), b(operands[1]), c(operands[2]), d(operands[3]);
  const Pivots pivots(operands[1]);
  const T alpha = narrowed<T>(wide_alpha), beta = narrowed<T>(wide_beta);
  const auto value = [](T given) { return Submitted{.value = given}; };
  const auto root = [&](LogDeterminant<T> det) { return value(det.sign * std::exp(det.log_abs / a.rows())); };
  const auto mixed = [](const MixedResult& result) {
    return Submitted{static_cast<const Result&>(result), 0, result.fallback != Fallback::none};
  };

  if (name == "gemm") return {gemm(op, op_b, alpha, a, b, beta, c)};
  if (name == "symm") return {symm(side, uplo, alpha, a, b, beta, c)};
  if (name == "hemm") return {hemm(side, uplo, alpha, a, b, beta, c)};
  if (name == "syrk") return {syrk(uplo, op, alpha, a, beta, b)};
  if (name == "herk") return {herk(uplo, op, std::real(alpha), a, std::real(beta), b)};
  if (name == "syr2k") return {syr2k(uplo, op, alpha, a, b, beta, c)};
  if (name == "her2k") return {her2k(uplo, op, alpha, a, b, std::real(beta), c)};
  if (name == "trmm") return {trmm(side, uplo, op, diag, alpha, a, b)};
  if (name == "trsm") return {trsm(side, uplo, op, diag, alpha, a, b)};
  if (name == "trtrs") return {trtrs(uplo, op, diag, a, b)};
  if (name == "trtri") return {trtri(uplo, diag, a)};
  if (name == "lauum") return {lauum(uplo, a)};
  if (name == "potrf") return {potrf(uplo, a)};
  if (name == "potrs") return {potrs(uplo, a, b)};
  if (name == "posv") return {posv(uplo, a, b)};
  if (name == "potri") return {potri(uplo, a)};
  if (name == "getrf") return {getrf(a, pivots)};
  if (name == "getrs") return {getrs(op, a, pivots, c)};
  if (name == "gesv") return {gesv(a, pivots, c)};
  if (name == "getri") return {getri(a, pivots)};
  if (name == "geqrf") return {geqrf(a, b)};
  if (name == "unmqr") return {unmqr(side, op, a, b, c)};
  if (name == "ungqr") return {ungqr(a, b)};
  if (name == "gels") return {gels(op, a, b)};
  if constexpr (DoubleScalar<T>) {
    if (name == "gesv_mixed") return mixed(gesv_mixed(a, pivots, c, d));
    if (name == "posv_mixed") return mixed(posv_mixed(uplo, a, b, c));
  }
  if (name == "Cholesky") return {copy(Cholesky<T>(a, uplo).solve(b), c)};
  if (name == "LU") return {copy(LU<T>(a).solve(b, op), c)};
  if (name == "QR") return {copy(QR<T>(a).solve(b), c)};
  if (name == "lange") return value(norm(which, a));
  if (name == "lanhe") return value(norm(which, uplo, a));
  if (name == "lantr") return value(norm(which, uplo, diag, a));
  if (name == "gecon") return value(gecon(which, a, 1));
  if (name == "pocon") return value(pocon(uplo, a, 1));
  if (name == "trcon") return value(trcon(which, uplo, diag, a));
  if (name == "getrf_logdet") return root(logdet(a, pivots));
  if (name == "potrf_logdet") return root(logdet(a));
  if (name == "dot") return value(dot(a, b));
  if (name == "copy") return {copy(a, b)};
  if (name == "transpose") return {transpose(a, b)};
  if (name == "add") return {add(op, alpha, a, beta, b)};
  if (name == "scale") return {scale(alpha, a)};
  if (name == "shift_diagonal") return {shift_diagonal(alpha, a)};
  if (name == "fill_random") return {fill_random(a, 7)};
  if (name != "fill") throw std::logic_error("there is no routine " + name);
  fill(a, [](Index i, Index j) { return narrowed<T>(element_to_fill(i, j)); });
  return {};
}

// Only Tilery defines these numbers. They depend on the position alone, so a matrix of their own gives them.
Values random_fill(char type, Index rows, Index cols) {
  const auto view = detail::View::allocate(rows, cols, size_of(type));
  submit({"fill_random", type}, {view});
  view.wait();
  return unpack(type, {view.region.data, view.region.data + rows * cols * size_of(type)}, rows, cols);
}

// What LAPACK has no routine for.
Widest run_by_definition(const Call& call, Values& a, Values& b) {
  Widest value = 0;
  if (call.routine == "copy") b = a;
  if (call.routine == "transpose") b = with_op(Op::transpose, a);
  if (call.routine == "add") b = combine(call.alpha, with_op(call.op, a), call.beta, b);
  if (call.routine == "scale") a = combine(call.alpha, a, Widest{0}, a);
  if (call.routine == "shift_diagonal") a.for_each([&](Index i, Index j) { a(i, j) += i == j ? call.alpha : 0; });
  if (call.routine == "fill") a = Values::of(a.rows, a.cols, element_to_fill);
  if (call.routine == "fill_random") a = random_fill(call.type, a.rows, a.cols);
  if (call.routine == "dot") a.for_each([&](Index i, Index j) { value += std::conj(a(i, j)) * b(i, j); });
  if (call.is_one_of({"getrf_logdet", "potrf_logdet"})) {
    const bool lu = call.routine == "getrf_logdet";
    value = 1;
    for (Index i = 0; i < a.rows; ++i) {
      value *= std::pow(std::abs(a(i, i)), (lu ? 1.0 : 2.0) / static_cast<double>(a.rows));
      if (lu) value *= (b(i, 0) == static_cast<double>(i + 1) ? a(i, i) : -a(i, i)) / std::abs(a(i, i));
    }
  }
  return value;
}

char fortran(Side side) { return "LR"[static_cast<int>(side)]; }
char fortran(Uplo uplo) { return "LU"[static_cast<int>(uplo)]; }
char fortran(Op op) { return "NTC"[static_cast<int>(op)]; }
char fortran(Diag diag) { return "NU"[static_cast<int>(diag)]; }
char fortran(Norm norm) { return "1IMF"[static_cast<int>(norm)]; }

std::string fortran(const Call& call) {
  static const std::map<std::string, std::string> real_names{{"hemm", "symm"},   {"herk", "syrk"},
                                                             {"her2k", "syr2k"}, {"unmqr", "ormqr"},
                                                             {"ungqr", "orgqr"}, {"lanhe", "lansy"}};
  return is_real(call.type) && real_names.contains(call.routine) ? real_names.at(call.routine) : call.routine;
}

Answer run_fortran(const Call& call, Values& a, Values& b, Values& c) {
  using reference::Argument;
  const char type = call.type, side = fortran(call.side), uplo = fortran(call.uplo), op = fortran(call.op);
  const char diag = fortran(call.diag), norm = fortran(call.norm);
  const std::string name = fortran(call);
  const Index m = a.rows, n = a.cols;
  const Widest alpha = call.alpha, beta = call.beta;  // a routine that takes a real one reads the first part
  const auto blas = [&](const std::vector<Argument>& arguments) {
    reference::call(type, name, arguments);
    return Answer{};
  };
  const auto lapack = [&](const std::vector<Argument>& arguments) {
    return Answer{reference::info_of(type, name, arguments)};
  };
  const auto function = [&](const std::vector<Argument>& arguments) {
    return Answer{0, reference::value_of(type, name, arguments)};
  };

  if (call.routine == "gemm") {
    return blas({op, fortran(call.op_b), c.rows, c.cols, call.op == Op::none ? n : m, alpha, a, b, beta, c});
  }
  if (call.is_one_of({"symm", "hemm"})) return blas({side, uplo, c.rows, c.cols, alpha, a, b, beta, c});
  if (call.is_one_of({"trmm", "trsm"})) return blas({side, uplo, op, diag, b.rows, b.cols, alpha, a, b});
  if (call.is_one_of({"syrk", "herk", "syr2k", "her2k"})) {  // in BLAS each of these lacks one op
    Values x = with_op(call.op, a), y = with_op(call.op, b);
    return call.is_one_of({"syrk", "herk"}) ? blas({uplo, 'N', x.rows, x.cols, alpha, x, beta, b})
                                            : blas({uplo, 'N', x.rows, x.cols, alpha, x, y, beta, c});
  }

  if (call.routine == "trtrs") return lapack({uplo, op, diag, n, b.cols, a, b});
  if (call.routine == "trtri") return lapack({uplo, diag, n, a});
  if (call.is_one_of({"lauum", "potrf", "potri"})) return lapack({uplo, n, a});
  if (call.is_one_of({"potrs", "posv"})) return lapack({uplo, n, b.cols, a, b});
  if (call.routine == "getrf") return lapack({m, n, a, {'i', b}});
  if (call.routine == "getrs") return lapack({op, n, c.cols, a, {'i', b}, c});
  if (call.routine == "gesv") return lapack({n, c.cols, a, {'i', b}, c});

  const Index lwork = 4 * (m + n + b.cols + c.rows + c.cols);  // too little for long blocks, so these work unblocked
  Values space(lwork, 1), rcond(1, 1);
  const Argument work(type, space), estimate(is_single(type) ? 's' : 'd', rcond);
  const char unitary_op = call.op == Op::none ? 'N' : is_real(type) ? 'T' : 'C';
  if (call.routine == "getri") return lapack({n, a, {'i', b}, work, lwork});
  if (call.routine == "geqrf") return lapack({m, n, a, {type, b}, work, lwork});
  if (call.routine == "ungqr") return lapack({m, n, b.rows, a, {type, b}, work, lwork});
  if (call.is_one_of({"unmqr", "gels"})) {  // a transpose is the adjoint, with the other operand conjugated
    Values& other = call.routine == "gels" ? b : c;
    const auto conjugate_other = [&] {
      if (call.op == Op::transpose) other = with_op(Op::transpose, with_op(Op::adjoint, other));
    };
    conjugate_other();
    const Answer answer = call.routine == "gels"
                              ? lapack({unitary_op, m, n, b.cols, a, b, work, lwork})
                              : lapack({side, unitary_op, c.rows, c.cols, b.rows, a, {type, b}, c, work, lwork});
    conjugate_other();
    return answer;
  }

  if (call.routine == "lange") return function({norm, m, n, a, work});
  if (call.routine == "lanhe") return function({norm, uplo, n, a, work});
  if (call.routine == "lantr") return function({norm, uplo, diag, m, n, a, work});
  if (call.routine == "gecon") return {lapack({norm, n, a, Widest{1}, estimate, work, work}).info, rcond(0, 0)};
  if (call.routine == "pocon") return {lapack({uplo, n, a, Widest{1}, estimate, work, work}).info, rcond(0, 0)};
  if (call.routine == "trcon") return {lapack({norm, uplo, diag, n, a, estimate, work, work}).info, rcond(0, 0)};
  return {0, run_by_definition(call, a, b)};
}

}  // namespace

std::function<bool(Index, Index)> Call::writes(std::size_t operand) const {
  // A letter for each operand up to the last output: read, written, a triangle, a perhaps unit one, or the diagonal.
  static const std::map<std::string, std::string> roles{
      {"gemm", "rrw"},     {"symm", "rrw"},        {"hemm", "rrw"},       {"syrk", "rt"},          {"herk", "rt"},
      {"syr2k", "rrt"},    {"her2k", "rrt"},       {"trmm", "rw"},        {"trsm", "rw"},          {"trtrs", "rw"},
      {"trtri", "u"},      {"lauum", "t"},         {"potrf", "t"},        {"potrs", "rw"},         {"posv", "tw"},
      {"potri", "t"},      {"getrf", "ww"},        {"getrs", "rrw"},      {"gesv", "www"},         {"getri", "w"},
      {"geqrf", "ww"},     {"unmqr", "rrw"},       {"ungqr", "w"},        {"gels", "ww"},          {"LU", "rrw"},
      {"Cholesky", "rrw"}, {"gesv_mixed", "wwrw"}, {"posv_mixed", "trw"}, {"QR", "rrw"},           {"copy", "rw"},
      {"transpose", "rw"}, {"add", "rw"},          {"scale", "w"},        {"shift_diagonal", "d"}, {"fill", "w"},
      {"fill_random", "w"}};
  const std::string letters = roles.contains(routine) ? roles.at(routine) : "";
  const char role = operand < letters.size() ? letters[operand] : 'r';
  return [role, lower = uplo == Uplo::lower, unit = diag == Diag::unit](Index i, Index j) {
    if (i == j) return role != 'r' && !(role == 'u' && unit);
    return role == 'w' || ((role == 't' || role == 'u') && (i > j) == lower);
  };
}

std::ostream& operator<<(std::ostream& out, const Call& call) {
  return out << call.type << call.routine << " side " << fortran(call.side) << " uplo " << fortran(call.uplo) << " op "
             << fortran(call.op) << fortran(call.op_b) << " diag " << fortran(call.diag) << " norm "
             << fortran(call.norm) << " alpha " << call.alpha << " beta " << call.beta;
}

Submitted submit(const Call& call, const std::vector<detail::View>& operands) {
  return bench::with_type(call.type, [&]<class T>(T) { return submit_as<T>(call, operands); });
}

Answer run_on_reference(const Call& call, std::vector<Values>& operands) {
  operands.resize(4, Values(0, 0));
  Values &a = operands[0], &b = operands[1], &c = operands[2], &d = operands[3];
  const auto run_as = [&](const char* routine, Values& first, Values& second, Values& third) {
    Call other = call;
    other.routine = routine;
    if (call.routine == "QR") other.op = Op::none;
    return run_fortran(other, first, second, third);
  };
  if (call.routine == "gesv_mixed") return run_as("gesv", a, b, d = c);
  if (call.is_one_of({"posv_mixed", "Cholesky"})) return run_as("posv", a, c = b, d);
  if (call.routine == "LU") {
    d = Values(a.rows, 1);
    run_as("getrf", a, d, c);
    return run_as("getrs", a, d, c = b);
  }
  if (call.routine != "QR") return run_fortran(call, a, b, c);
  Values both(std::max(a.rows, a.cols), b.cols);
  both.put(0, 0, b);
  const Answer answer = run_as("gels", a, both, d);
  c = both.block(0, 0, c.rows, c.cols);
  return answer;
}

}  // namespace tilery::test
