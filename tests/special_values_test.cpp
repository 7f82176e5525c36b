// One NaN or infinity among dense operands must spread exactly as far as in reference LAPACK.
#include "tests/draws.hpp"
#include "tests/twin.hpp"

namespace tilery::test {
namespace {

bool is_finite(Widest value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

// A call with one special value in one of its operands.
struct Planted {
  Call call;
  std::size_t operand;
  Index row, col;
  Twin twin;
  std::vector<Twin::View> views;
  Twin::Outcome outcome;

  // Whether Tilery's finite elements are right, and include those of LAPACK's that are `required`.
  void expect_no_wrong_number(std::size_t output, const std::function<bool(Index, Index)>& required) const {
    const Values got = twin.got(views[output]), wanted = twin.wanted(views[output]);
    Index wrong = 0;
    got.for_each([&](Index i, Index j) {
      const bool excused = !is_finite(got(i, j)) && !(is_finite(wanted(i, j)) && required(i, j));
      wrong += excused || std::abs(got(i, j) - wanted(i, j)) <= twin.tolerance(call.type) ? 0 : 1;
    });
    EXPECT_EQ(wrong, 0);
  }
};

void expect_the_same_spread(const Planted& test) { EXPECT_TRUE(test.twin.agrees()); }

void expect_the_same_norm(const Planted& test) {
  const double got = test.outcome.submitted.value.real(), wanted = test.outcome.wanted.value.real();
  if (std::isfinite(wanted)) {
    EXPECT_NEAR(got, wanted, test.twin.tolerance(test.call.type, wanted));
  } else {
    EXPECT_EQ(std::fpclassify(got), std::fpclassify(wanted));
  }
}

// LAPACK's careful solver gives 0, NaN or a number, by where the special value stands. An infinite pivot spoils no
// solve.
void expect_the_same_condition(const Planted& test) {
  const bool infinite_pivot =
      test.row == test.col && std::isinf(test.twin.wanted(test.views[0])(test.row, test.col).real());
  if (test.outcome.submitted.value != 0.0 && !infinite_pivot) expect_the_same_norm(test);
}

// After a failure the factor is undefined.
void expect_the_same_unless_it_fails(const Planted& test) {
  if (test.outcome.wanted.info == 0) expect_the_same_spread(test);
}

// A complex infinity turns into NaN sooner or later, by the order of operations, and only the infinity wins a search
// for a pivot. So from the first pivot that is not finite, later ones and the order of the rows may differ.
void expect_the_same_lu(const Planted& test) {
  if (is_real(test.call.type)) return expect_the_same_spread(test);
  const Values factors = test.twin.wanted(test.views[0]), pivots = test.twin.wanted(test.views[1]);
  const Values got = test.twin.got(test.views[1]);
  if (got == pivots) return expect_the_same_spread(test);
  Index step = 0;
  while (got(step, 0) == pivots(step, 0)) ++step;
  EXPECT_FALSE(is_finite(factors(step, step))) << step;
  test.expect_no_wrong_number(0, [&](Index i, Index) { return i < step; });
}

// An infinity in the corner makes a reflector of exact zeros, which LAPACK skips.
void expect_the_same_qr(const Planted& test) {
  if (test.row > 0 || test.col > 0) return expect_the_same_spread(test);
  test.expect_no_wrong_number(0, [](Index, Index j) { return j == 0; });
}

// The columns of Q before a spoiled reflector may be NaN too.
void expect_no_wrong_q(const Planted& test) {
  if (test.operand == 0 && test.row <= test.col) return expect_the_same_spread(test);  // R is not read
  test.expect_no_wrong_number(0, [](Index, Index) { return false; });
}

// The factors have their own tests.
void expect_the_same_solution(const Planted& test) {
  if (test.outcome.wanted.info != 0) return;
  test.expect_no_wrong_number(test.views.size() - 1, [](Index, Index) { return true; });
}

struct Subject {
  const char* routine;
  void (*expect)(const Planted&) = expect_the_same_spread;
};

void plant_in_each_operand(const Subject& subject, char type, const Arrangement& on, Draws& draws, double special) {
  const Index n = std::min<Index>(on.size(), 75);  // past the leaves of the CPU bodies, and the blocks of the kernels
  for (std::size_t operand = 0;; ++operand) {
    Planted test{draws.call(subject.routine, type), operand};
    const Index m = n + 2 - draws.below(5);
    std::vector<Values> operands = draws.operands(test.call, m, n, n - 3);
    if (operand == operands.size()) return;
    if (test.call.type_of(operand) == 'l') continue;
    Values& values = operands[operand];
    test.col = draws.one_of(std::array{Index{0}, values.cols - 1, draws.below(values.cols), draws.below(values.cols)});
    test.row = draws.one_of(std::array{Index{0}, values.rows - 1, draws.below(values.rows), test.col, test.col + 1}) %
               values.rows;
    // Most go to the triangle that is read.
    if (values.rows == values.cols && (test.row > test.col) != (test.call.uplo == Uplo::lower) && draws.below(4) != 0) {
      std::swap(test.row, test.col);
    }
    values(test.row, test.col).real(special);
    test.views = test.twin.add(test.call, operands, {on.memory, false, on.odd_ld ? 1 : 2});
    test.outcome = test.twin.run(test.call, test.views);
    SCOPED_TRACE(std::to_string(special) + " in operand, row, column " + label(operand, test.row, test.col) + "of " +
                 test.twin.log());
    // gels scales the rest of A to zeros, whose products with the first reflector LAPACK skips.
    if (test.call.routine == "gels" && std::isinf(special) && test.outcome.wanted.info == 2) {
      EXPECT_TRUE(test.outcome.submitted.result.info() == 2 || !is_finite(test.twin.got(test.views[1])(0, 0)));
      continue;
    }
    EXPECT_EQ(test.outcome.submitted.result.info(), test.outcome.wanted.info);
    subject.expect(test);
  }
}

void plant_in_each_routine(char type, const Arrangement& on, Draws& draws) {
  const std::vector<Subject> subjects{{"gemm"},
                                      {"symm"},
                                      {"hemm"},
                                      {"syrk"},
                                      {"herk"},
                                      {"syr2k"},
                                      {"her2k"},
                                      {"trmm"},
                                      {"trsm"},
                                      {"trtri"},
                                      {"lauum"},
                                      {"potri"},
                                      {"getri"},
                                      {"trtrs"},
                                      {"potrs"},
                                      {"getrs"},
                                      {"potrf", expect_the_same_unless_it_fails},
                                      {"posv", expect_the_same_unless_it_fails},
                                      {"gesv", expect_the_same_solution},
                                      {"gels", expect_the_same_solution},
                                      {"gecon", expect_the_same_condition},
                                      {"pocon", expect_the_same_condition},
                                      {"trcon", expect_the_same_condition},
                                      {"getrf", expect_the_same_lu},
                                      {"geqrf", expect_the_same_qr},
                                      {"unmqr"},
                                      {"ungqr", expect_no_wrong_q},
                                      {"lange", expect_the_same_norm},
                                      {"lanhe", expect_the_same_norm},
                                      {"lantr", expect_the_same_norm}};
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const Subject& subject : subjects) {
    for (const double special : {double{nan}, infinity, -infinity}) {
      plant_in_each_operand(subject, type, on, draws, special);
    }
  }
}

template <class Parameter>
using SpecialValues = Arranged<Parameter>;
TYPED_TEST_SUITE(SpecialValues, Everywhere, Names);

TYPED_TEST(SpecialValues, SpreadAsInLapack) {
  constexpr char type = letter<typename TypeParam::T>;
  Draws draws(type);
  this->for_each_arrangement([&](const Arrangement& on) { plant_in_each_routine(type, on, draws); });
}

TEST(Reference, IsNotOpenblas) {
  std::vector<Values> a{{{1, 0}, {0, nan}}};
  EXPECT_EQ(run_on_reference({"potrf"}, a).info, 2);
  const double t = 0x1p-1030;
  std::vector<Values> system{{{t}}, {{t}}};
  run_on_reference({"trsm"}, system);
  EXPECT_EQ(system[1](0, 0), 1.0);
}

}  // namespace
}  // namespace tilery::test
