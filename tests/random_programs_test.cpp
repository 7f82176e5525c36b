// Random programs over overlapping views, submitted without waits, against the same programs run in order on reference
// BLAS and LAPACK. TILERY_TEST_PROGRAMS sets how many, over the four precisions, and TILERY_TEST_SEED which.
#include <cstdlib>

#include "tests/draws.hpp"
#include "tests/twin.hpp"

namespace tilery::test {
namespace {

class Program {
 public:
  Program(char type, const Arrangement& on, bool with_gpu, std::uint64_t seed)
      : type_(type), on_(on), with_gpu_(with_gpu), draws_(seed), n_(2 + below(on.size())) {
    configure(on.settings);
    for (int count = 0; count < 2; ++count) shared_.push_back(twin_.add(type, draws_.uniform(n_, n_), home()));
  }

  /// Submits one routine, or a few that belong together.
  void step() {
    if (below(4) == 0) change_plan();
    constexpr std::array steps{&Program::elementwise, &Program::elementwise, &Program::measure,  &Program::gemm,
                               &Program::symmetric,   &Program::rank_update, &Program::triangle, &Program::triangle,
                               &Program::cholesky,    &Program::lu,          &Program::qr,       &Program::solver};
    (this->*draws_.one_of(steps))();
  }

  [[nodiscard]] testing::AssertionResult agrees() const { return twin_.agrees(); }

 private:
  using View = Twin::View;

  Index below(Index limit) { return draws_.below(limit); }
  Index size() { return below(4) == 0 ? n_ : 1 + below(n_); }  // whole views recur, and so keep their tiles

  Call call(std::initializer_list<const char*> routines) {
    return draws_.call(routines.begin()[below(std::ssize(routines))], type_);
  }

  Home home() {
    const std::array memories{Memory::pageable, Memory::pinned, Memory::device};
    return {with_gpu_ && below(3) == 0 ? draws_.one_of(memories) : on_.memory, below(4) == 0, 1 + below(4)};
  }

  void change_plan() {
    Settings changed = on_.settings;
    changed.tile = below(4) == 0 ? 0 : 2 + n_ / 6 + below(n_);
    changed.placement = draws_.one_of(std::array{Placement::cost, Placement::alternate, Placement::columns});
    configure(changed);
  }

  // Most views lie in the first buffer, where they overlap. The second has room for outputs that must not.
  View pick(Index rows, Index cols) {
    const View& buffer = shared_.at(below(5) == 0 ? 1 : 0);
    const View whole = below(3) == 0 ? buffer.transposed() : buffer;
    const Index row = below(n_ - rows + 1);
    const View view = whole.block(row, below(n_ - cols + 1), rows, cols);
    return below(2) == 0 ? view : twin_.borrowed_again(view);
  }

  View pick_before(Op op, Index rows, Index cols) { return op == Op::none ? pick(rows, cols) : pick(cols, rows); }

  View pick_apart(const View& other, Index rows, Index cols) {
    for (;;) {
      View view = pick(rows, cols);
      if (!view.matrix.region.overlaps(other.matrix.region)) return view;
    }
  }

  View new_pivots(Index count) { return twin_.add('l', Values(count, 1), home()); }

  // Solves need a matrix that is well conditioned, so they first copy one into a buffer.
  View place(const Values& values) {
    View view = pick(values.rows, values.cols);
    run({"copy", type_}, {twin_.add(type_, values, home()), view});
    return view;
  }

  void run(const Call& call, const std::vector<View>& operands) {
    const auto [submitted, wanted] = twin_.run(call, operands);
    EXPECT_EQ(wanted.info, 0) << twin_.log();
    if (call.routine.ends_with("con")) {  // two estimates, which rounding may lead to different columns
      EXPECT_NEAR(std::log(std::abs(submitted.value / wanted.value)), 0, std::log(3)) << twin_.log();
    } else if (submitted.value != wanted.value) {
      const auto terms = static_cast<double>(operands[0].rows() + operands[0].cols());
      EXPECT_LE(std::abs(submitted.value - wanted.value),
                terms * twin_.tolerance(type_, std::abs(wanted.value) / terms))
          << twin_.log();
    }
  }

  // Sometimes makes a factor zero, and keeps the elements of a product of A and B near 1.
  Call damped(Call call, const View& a, const View& b, Index depth) {
    const auto largest = [&](const View& view) {
      double result = 1;
      for (const Widest& value : twin_.wanted(view).values) result = std::max(result, std::norm(value));
      return std::sqrt(result);
    };
    call.alpha *= below(10) == 0 ? 0 : 1 / (largest(a) * largest(b) * std::sqrt(depth));
    if (below(4) == 0) call.beta = 0;
    return call;
  }

  void elementwise() {
    const Call next = call({"copy", "transpose", "add", "scale", "shift_diagonal", "fill", "fill_random"});
    const Index m = size(), n = size();
    const Op op = next.routine == "add" ? next.op : next.routine == "transpose" ? Op::transpose : Op::none;
    std::vector<View> operands{pick_before(op, m, n)};
    if (next.is_one_of({"copy", "transpose", "add"})) operands.push_back(pick(m, n));
    run(damped(next, operands[0], operands[0], 1), operands);
  }

  void measure() {
    const Call next = call({"lange", "lanhe", "lantr", "dot"});
    const Index m = size(), n = next.routine == "lanhe" ? m : size();
    run(next, {pick(m, n), pick(m, n)});
  }

  void gemm() {
    const Call next = call({"gemm"});
    const Index m = size(), n = size(), k = size();
    const View a = pick_before(next.op, m, k), b = pick_before(next.op_b, k, n);
    run(damped(next, a, b, k), {a, b, pick(m, n)});
  }

  void symmetric() {
    const Call next = call({"symm", "hemm", "trmm"});
    const Index m = size(), n = size(), order = next.side == Side::left ? m : n;
    const View a = pick(order, order), b = pick(m, n);
    run(damped(next, a, b, order), {a, b, pick(m, n)});
  }

  void rank_update() {
    const Call next = call({"syrk", "herk", "syr2k", "her2k"});
    const Index n = size(), k = size();
    const View a = pick_before(next.op, n, k), b = pick_before(next.op, n, k), c = pick(n, n);
    next.routine.ends_with("2k") ? run(damped(next, a, b, k), {a, b, c}) : run(damped(next, a, a, k * k), {a, c});
  }

  void triangle() {
    const Call next = call({"trsm", "trsm", "trtrs", "trtri", "lauum", "trcon"});
    const Index n = size();
    // LAPACK's lauum is for a factor of Cholesky, whose diagonal is real.
    const View a = place(next.routine == "lauum" ? draws_.definite(n) : draws_.dominant(n, n));
    const View b = next.routine == "trsm" && next.side == Side::right ? pick(size(), n) : pick(n, size());
    run(damped(next, a, a, 1), {a, b});
  }

  void cholesky() {
    const Call next = call({"potrs", "potri", "pocon", "potrf_logdet"});
    const View a = place(draws_.definite(size()));
    run({.routine = "potrf", .type = type_, .uplo = next.uplo}, {a});
    run(next, {a, pick(a.rows(), size())});
  }

  void lu() {
    const Index m = size(), n = below(3) == 0 ? size() : m;
    const View a = place(draws_.shuffled(m, n)), pivots = new_pivots(std::min(m, n));
    run(call({"getrf"}), {a, pivots});
    if (m == n) run(call({"getrs", "getrs", "getri", "gecon", "getrf_logdet"}), {a, pivots, pick(n, size())});
  }

  void qr() {
    const Index m = size(), n = size(), steps = std::min(m, n);
    const View a = place(draws_.dominant(m, n)), tau = pick_apart(a, steps, 1);
    run(call({"geqrf"}), {a, tau});
    const Call next = call({"unmqr", "unmqr", "ungqr"});
    const View c = next.side == Side::left ? pick(m, size()) : pick(size(), m);
    run(next, {a.block(0, 0, m, steps), tau.block(0, 0, below(2) == 0 ? steps : 1 + below(steps), 1), c});
  }

  void solver() {
    const Call next = is_single(type_) || below(3) != 0 ? call({"posv", "gesv", "gels", "gels", "Cholesky", "LU", "QR"})
                                                        : call({"posv_mixed", "gesv_mixed"});
    const bool any_shape = next.is_one_of({"gels", "QR"});
    const Index m = size(), n = any_shape ? size() : m, count = size();
    const View a = place(any_shape                                      ? draws_.dominant(m, n)
                         : next.is_one_of({"gesv", "gesv_mixed", "LU"}) ? draws_.shuffled(n, n)
                                                                        : draws_.definite(n));
    const bool keeps_a = next.is_one_of({"Cholesky", "LU", "QR"});
    std::vector<View> operands{a};
    if (next.type_of(1) == 'l') operands.push_back(new_pivots(n));
    if (keeps_a || next.routine.ends_with("_mixed")) operands.push_back(pick(m, count));
    operands.push_back(keeps_a ? pick(n, count) : pick_apart(a, std::max(m, n), count));
    run(next, operands);
  }

  char type_;
  const Arrangement& on_;
  bool with_gpu_;
  Draws draws_;
  Index n_;
  Twin twin_;
  std::vector<View> shared_;
};

std::uint64_t number_from_environment(const char* name, std::uint64_t otherwise) {
  const char* given = std::getenv(name);
  return given != nullptr ? std::stoull(given) : otherwise;
}

// A program depends on its seed alone, so TILERY_TEST_PROGRAMS=4 repeats the one of TILERY_TEST_SEED.
void run_programs(char type, const std::vector<Arrangement>& arrangements, bool with_gpu) {
  const std::uint64_t first = number_from_environment("TILERY_TEST_SEED", 0);
  const std::uint64_t count = (number_from_environment("TILERY_TEST_PROGRAMS", 400) + 3) / 4;
  for (std::uint64_t seed = first; seed < first + count && !testing::Test::HasFailure(); ++seed) {
    const Arrangement& on = arrangements[seed % arrangements.size()];
    SCOPED_TRACE(on.name + ", TILERY_TEST_SEED=" + std::to_string(seed));
    Program program(type, on, with_gpu, seed << 8 | static_cast<unsigned char>(type));
    for (int step = 0; step < 8; ++step) program.step();
    EXPECT_TRUE(program.agrees());
  }
}

template <class Parameter>
using RandomPrograms = Arranged<Parameter>;
TYPED_TEST_SUITE(RandomPrograms, Everywhere, Names);

TYPED_TEST(RandomPrograms, AgreeWithLapackInOrder) {
  using Where = typename TypeParam::Where;
  run_programs(letter<typename TypeParam::T>, Where::arrangements(), std::is_same_v<Where, Gpu>);
}

}  // namespace
}  // namespace tilery::test
