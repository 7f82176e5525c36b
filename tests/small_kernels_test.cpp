// Each GPU kernel at a size that compute-sanitizer's racecheck, which is very slow, gets through.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

using SmallKernels = WithGpu;

const Arrangement device{"device", {}, Memory::device};

TEST_F(SmallKernels, LargeGemm) {
  configure({.gemm_sms = 2});
  for (const Op op : {Op::none, Op::transpose}) check_gemm<double>(device, op, Op::transpose, 256, 140, 130);
}

TEST_F(SmallKernels, LargeGemmThatAdds) {
  configure({.gemm_sms = 2});
  check_gemm<double>(device, Op::none, Op::none, 256, 256, 70, -1, 1);
}

TEST_F(SmallKernels, SmallGemm) {
  check_gemm<double>(device, Op::none, Op::none, 64, 120, 100);
  check_gemm<double>(device, Op::transpose, Op::none, 60, 5, 600);
  check_gemm<double>(device, Op::none, Op::transpose, 5, 60, 100);
}

TEST_F(SmallKernels, Trsm) {
  for (const Uplo uplo : uplos) {
    for (const Index others : {3, 70}) {
      check_trsm<double>(device, Side::left, uplo, Op::none, Diag::non_unit, 270, others);
    }
  }
  check_trtri<double>(device, Uplo::lower, Diag::non_unit, 70);
}

TEST_F(SmallKernels, Potrf) {
  for (const Uplo uplo : uplos) check_potrf<double>(device, uplo, 270);
}

TEST_F(SmallKernels, PanelInACluster) {
  for (const auto& [m, n] : {std::pair{100, 100}, {300, 70}, {2049, 35}, {8193, 18}, {16385, 10}}) {
    check_getrf<double>(device, m, n);
  }
}

TEST_F(SmallKernels, PanelInAGrid) {
  check_getrf<double>(device, 32769, 18);
  check_getrf<double>(device, 300001, 3);
}

}  // namespace
}  // namespace tilery::test
