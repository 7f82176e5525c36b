// Each GPU kernel at a size that compute-sanitizer's racecheck, which is very slow, gets through.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using SmallKernels = Arranged<Parameter>;
TYPED_TEST_SUITE(SmallKernels, OnGpu, Names);

const Arrangement device{"device", {}, Memory::device};

TYPED_TEST(SmallKernels, LargeGemm) {
  using T = typename TypeParam::T;
  configure({.gemm_sms = 2});
  for (const Op op : {Op::none, Op::transpose}) check_gemm<T>(device, op, Op::transpose, 256, 140, 130);
}

TYPED_TEST(SmallKernels, LargeGemmThatAdds) {
  using T = typename TypeParam::T;
  configure({.gemm_sms = 2});
  check_gemm<T>(device, Op::none, Op::none, 256, 256, 70, -1, 1);
}

TYPED_TEST(SmallKernels, SmallGemm) {
  using T = typename TypeParam::T;
  check_gemm<T>(device, Op::none, Op::none, 64, 120, 100);
  check_gemm<T>(device, Op::transpose, Op::none, 60, 5, 600);
  check_gemm<T>(device, Op::none, Op::transpose, 5, 60, 100);
}

TYPED_TEST(SmallKernels, Trsm) {
  using T = typename TypeParam::T;
  for (const Uplo uplo : uplos) {
    for (const Index others : {3, 70}) {
      check_trsm<T>(device, Side::left, uplo, Op::none, Diag::non_unit, 270, others);
    }
  }
  check_trtri<T>(device, Uplo::lower, Diag::non_unit, 70);
}

TYPED_TEST(SmallKernels, Potrf) {
  using T = typename TypeParam::T;
  for (const Uplo uplo : uplos) check_potrf<T>(device, uplo, 270);
}

TYPED_TEST(SmallKernels, PanelInACluster) {
  using T = typename TypeParam::T;
  for (const auto& [m, n] : {std::pair{100, 100}, {300, 70}, {2049, 35}, {8193, 18}, {16385, 10}}) {
    check_getrf<T>(device, m, n);
  }
}

TYPED_TEST(SmallKernels, PanelInAGrid) {
  using T = typename TypeParam::T;
  check_getrf<T>(device, 32769, 18);
  check_getrf<T>(device, 300001, 3);
}

TYPED_TEST(SmallKernels, QrPanel) {
  using T = typename TypeParam::T;
  check_geqrf(device, Dense<T>::random(300, 37));
  configure({.kernels = Kernels::plain});
  check_geqrf(device, Dense<T>::random(600, 10));
}

TYPED_TEST(SmallKernels, Reductions) {
  using T = typename TypeParam::T;
  const Array<T> a(Dense<T>(70, 40, 1), device);
  EXPECT_EQ(norm(Norm::one, a.lend()), 70);
  EXPECT_EQ(norm(Norm::infinity, a.lend()), 40);
}

}  // namespace
}  // namespace tilery::test
