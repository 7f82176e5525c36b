// The C API, and wrong arguments in both APIs.
#include <sys/mman.h>
#include <tilery/tilery.h>

#include "tests/checks.hpp"

namespace tilery::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using CApi = WithSettings;

TEST_F(CApi, WrongArgumentIsNamedAndNothingIsTouched) {
  std::vector<double> values(18, 5);
  double* a = values.data();
  double* b = a + 9;
  std::array<Index, 3> pivots{1, 7, 3};
  const auto expect = [&](Index code, Index wanted, const char* message) {
    EXPECT_EQ(code, wanted) << message;
    EXPECT_STREQ(tilery_last_error(), message);
    EXPECT_EQ(values, std::vector<double>(18, 5)) << message;
  };
  expect(tilery_dgemm(111, 'N', 3, 3, 3, 1, a, 3, a, 3, 0, b, 3), -1,
         "tilery_dgemm: transa is 'o' (111), but must be one of N, T, C");
  expect(tilery_dgemm('N', 'N', 3, 3, -2, 1, a, 0, a, 3, 0, b, 3), -5,
         "tilery_dgemm: k is -2, but must be from 0 to 2000000000");
  expect(tilery_dgemm('N', 'T', 1, 3, 1, 1, a, 3, a, 2, 0, b, 3), -10,
         "tilery_dgemm: ldb is 2, but must be at least 3");
  expect(tilery_dsyrk('L', 'N', 3, 3, 1, a, 3, 0, nullptr, 3), -9, "tilery_dsyrk: c is null, but must point to data");
  expect(tilery_dtrsm('L', 'L', 'N', 0, 3, 3, 1, a, 3, b, 3), -4, "tilery_dtrsm: diag is 0, but must be one of N, U");
  expect(tilery_dtrtri('X', 'N', 3, a, 3), -1, "tilery_dtrtri: uplo is 'X' (88), but must be one of L, U");
  expect(tilery_dpotrf('L', 0, a, 0), -4, "tilery_dpotrf: lda is 0, but must be at least 1");
  expect(tilery_dpotrf('L', 2, a, INT64_MAX), -4,
         "tilery_dpotrf: lda is 9223372036854775807, but must be at most 2251799813685248");
  expect(tilery_dposv('L', 3, 1, a, 3, a + 8, 3), -6, "tilery_dposv: b overlaps a, but outputs must be disjoint");
  expect(tilery_dgetrf(3, 3, a, 3, nullptr), -5, "tilery_dgetrf: ipiv is null, but must point to data");
  expect(tilery_dgetrs('N', 3, 1, a, 3, pivots.data(), b, 3), -6,
         "tilery_dgetrs: pivot 2 is 7, but must be from 1 to 3");
  expect(tilery_dgesv(3, 1, a, 3, pivots.data(), b, 2), -7, "tilery_dgesv: ldb is 2, but must be at least 3");
  expect(tilery_zherk('L', 'T', 0, 0, 1, nullptr, 1, 0, nullptr, 1), -2,
         "tilery_zherk: trans is 'T' (84), but must be one of N, C");
  expect(tilery_dorgqr(3, 2, 3, a, 3, b), -3, "tilery_dorgqr: k is 3, but must be from 0 to 2");
  expect(tilery_dgeqrf(3, 3, a, 3, a), -5, "tilery_dgeqrf: tau overlaps a, but outputs must be disjoint");
  expect(tilery_dgels('N', 2, 3, 1, a, 3, b, 2), -8, "tilery_dgels: ldb is 2, but must be at least 3");
  expect(tilery_dgetri(3, a, 3, pivots.data()), -4, "tilery_dgetri: pivot 2 is 7, but must be from 1 to 3");
  expect(tilery_dgecon('M', 3, a, 3, 1, b), -1, "tilery_dgecon: norm is 'M' (77), but must be one of 1, O, I");
  expect(tilery_dgecon('1', 3, a, 3, -1, b), -5, "tilery_dgecon: anorm is -1, but must be at least 0");
  expect(tilery_dlange('1', 3, 3, a, 3, nullptr), -6, "tilery_dlange: value is null, but must point to data");
  expect(tilery_set("TILERY_DEVICES", "tpu"), TILERY_ERROR_SETTING,
         "tilery_set: TILERY_DEVICES is 'tpu', but must be one of all, cpu, gpu");
}

TEST_F(CApi, TrtrsChecksTheDiagonalWithoutRightHandSides) {
  const std::array<double, 4> a{1, 0, 0, 0};
  EXPECT_EQ(tilery_dtrtrs('L', 'N', 'N', 2, 0, a.data(), 2, nullptr, 2), 2);
}

TEST_F(CApi, GivesLapacksInfo) {
  std::array<double, 4> a{1, 2, 2, 1};
  EXPECT_EQ(tilery_dpotrf('L', 2, a.data(), 2), 2);
  EXPECT_STREQ(tilery_last_error(), "tilery_dpotrf: the leading minor of order 2 is not positive definite");
  a = {4, 2, 2, 5};
  EXPECT_EQ(tilery_dpotrf('L', 2, a.data(), 2), 0);

  const double huge = 1e100;
  double x = 0;
  Index iter = 0;
  EXPECT_EQ(tilery_dposv_mixed('L', 1, 1, a.data(), 1, &huge, 1, &x, 1, &iter), 0);
  EXPECT_EQ(iter, TILERY_OUT_OF_RANGE);
  EXPECT_DOUBLE_EQ(x, huge / 2);
}

template <class T>
class CApiOf : public WithSettings {};
using Precisions = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(CApiOf, Precisions);

TYPED_TEST(CApiOf, NumbersOfCblasAreNotLetters) {
  using T = TypeParam;
  const auto gemm = BENCH_PICK(tilery_, gemm);
  T a{2}, c{};
  EXPECT_EQ(gemm(CblasNoTrans, 'N', 1, 1, 1, T{1}, &a, 1, &a, 1, T{0}, &c, 1), -1);
  EXPECT_THAT(tilery_last_error(), HasSubstr("transa is 'o' (111), but must be one of N, T, C"));
  EXPECT_EQ(gemm('n', 'T', 1, 1, 1, T{1}, &a, 1, &a, 1, T{0}, &c, 1), 0);
  EXPECT_EQ(c, T{4});
}

TYPED_TEST(CApiOf, EmptyMatrixStillNeedsALeadingDimension) {
  using T = TypeParam;
  const auto potrf = BENCH_PICK(tilery_, potrf);
  EXPECT_EQ(potrf('L', 0, nullptr, 1), 0);
  EXPECT_EQ(potrf('L', 0, nullptr, 0), -4);
}

TYPED_TEST(CApiOf, OffsetsHave64Bits) {
  using T = TypeParam;
  const auto potrf = BENCH_PICK(tilery_, potrf);
  const Index n = 5;
  const Index ld = (Index{1} << 31) + 3;
  const std::size_t bytes = n * ld * sizeof(T);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);  // NOLINT(performance-no-int-to-ptr)
  auto* a = static_cast<T*>(memory);
  const Dense<T> shape(n, n);
  for (const Settings& settings :
       {Settings{}, Settings{.devices = has_gpu() ? Devices::gpu : Devices::cpu, .tile = 2}}) {
    configure(settings);
    shape.for_each([&](Index i, Index j) { a[i + j * ld] = number<T>(std::min(i, j) + 1); });
    EXPECT_EQ(potrf('L', n, a, ld), 0) << tilery_last_error();
    shape.for_each([&](Index i, Index j) { EXPECT_EQ(a[i + j * ld], number<T>(i >= j ? 1 : i + 1)); });
  }
  munmap(memory, bytes);
}

using CppApi = WithSettings;

TEST_F(CppApi, MisuseThrowsAtTheCall) {
  const Matrix<double> a(3, 4);
  const std::array<double, 4> constant{};
  const auto throws = [](const char* text) { return ThrowsMessage<InvalidArgument>(HasSubstr(text)); };
  EXPECT_THAT([&] { potrf(Uplo::lower, a); }, throws("potrf: a is 3 x 4, but must be 3 x 3: square"));
  EXPECT_THAT([&] { gemm(Op::none, Op::none, 1, a, a, 0, a); }, throws("op(b) is 3 x 4, but must be 4 x 4"));
  EXPECT_THAT([&] { getrf(a, Pivots(4, 1)); }, throws("pivots is 4 x 1, but must be 3 x 1"));
  EXPECT_THAT([&] { potrf(Uplo::lower, Matrix<double>::borrow(constant.data(), 2, 2, 2)); },
              throws("must be writable"));
  EXPECT_THAT([&] { posv(Uplo::lower, a.block(0, 0, 3, 3), a.block(0, 2, 3, 2)); }, throws("b overlaps a"));
  EXPECT_THAT([&] { static_cast<void>(a.block(1, 1, 3, 1)); }, throws("the 3 x 1 block at (1, 1) must lie within"));
  EXPECT_THAT([] { Matrix<double>(-1, 2); }, throws("rows is -1"));
  EXPECT_THAT([&] { Matrix<double>::borrow(constant.data(), 2, 2, 1); }, throws("ld is 1"));
}

TEST_F(CppApi, SettingsAreParsedAndChecked) {
  Settings settings;
  settings.set("TILERY_GPU_MEMORY", "1.5GiB");
  EXPECT_EQ(settings.gpu_memory, Index{3} << 29);
  settings.set("TILERY_GPUS", "0,2");
  EXPECT_EQ(settings.gpus, (std::vector{0, 2}));
  for (const auto& [name, value] : {std::pair{"TILERY_GPU_MEMORY", "2 gigs"},
                                    {"TILERY_TILE", "-4"},
                                    {"TILERY_TILE", "32x"},
                                    {"TILERY_GPUS", "0,"},
                                    {"TILERY_GPUS", "8"},
                                    {"TILERY_TYPO", "1"}}) {
    const auto set = [&, name = name, value = value] { settings.set(name, value); };
    EXPECT_THAT(set, ThrowsMessage<InvalidSetting>(HasSubstr(name)));
  }
  configure({.tile = 1});
  EXPECT_THAT([] { potrf(Uplo::lower, Matrix<double>(4000, 4000)); },
              ThrowsMessage<InvalidSetting>(HasSubstr("at most 262144 tiles")));
  if (has_gpu()) return;
  configure({.devices = Devices::gpu});
  EXPECT_THAT([] { potrf(Uplo::lower, Matrix<double>(2, 2)); },
              ThrowsMessage<InvalidSetting>(HasSubstr("there is no GPU")));
}

template <class Parameter>
using Pivoting = Arranged<Parameter>;
TYPED_TEST_SUITE(Pivoting, OnBoth<double>, Names);

TYPED_TEST(Pivoting, PivotsMayPointAnywhereInRangeButNotBeyond) {
  using T = typename TypeParam::T;
  this->for_each_arrangement([](const Arrangement& on) {
    const Index n = on.size();
    const auto b = Dense<T>::random(n, 2);
    auto rows = Dense<Index>::of(n, 1, [&](Index i, Index) { return (i * i + 3) % n + 1; });
    auto swapped = b;
    swapped.for_each([&](Index i, Index j) { std::swap(swapped(i, j), swapped(rows(i, 0) - 1, j)); });
    const Array<T> a(Dense<T>::identity(n), on);
    const Array<Index> pivots(rows, on);
    const Array<T> x(b, on);
    getrs(Op::none, a.lend(), pivots.lend(), x.lend()).wait();
    EXPECT_EQ(x.get(), swapped);

    rows(n - 1, 0) = n + 1;
    pivots.set(rows);
    EXPECT_THROW(getrs(Op::none, a.lend(), pivots.lend(), x.lend()).wait(), InvalidArgument);
    EXPECT_EQ(x.get(), swapped);
  });
}

}  // namespace
}  // namespace tilery::test
