// Where tasks run, and what is moved for them.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

Statistics cost_of_lu(const Settings& settings, Index n) {
  configure(settings);
  return cost_of([&] { check_getrf<double>({}, n, n); });
}

using OnCpus = WithSettings;

TEST_F(OnCpus, SmallProblemIsOneTaskUnlessTilesAreForced) {
  EXPECT_EQ(cost_of_lu({}, 30).cpu_tasks, 1);
  EXPECT_GT(cost_of_lu({.tile = 8}, 30).cpu_tasks, 8);
  const Statistics large = cost_of_lu({.devices = Devices::cpu}, 1000);
  EXPECT_GT(large.cpu_tasks, 16);
  EXPECT_EQ(large.gpu_tasks, 0);
}

TEST_F(OnCpus, WorkersShareATallPanel) {
  configure({.devices = Devices::cpu, .tile = 200});
  check_getrf<double>({}, 20001, 200);
  check_getrf<double>({}, 5001, 450, true);
}

TEST_F(OnCpus, RankUpdatesOfLargeTiles) {
  configure({.devices = Devices::cpu, .tile = 130});
  for (const Uplo uplo : uplos) {
    for (const Op op : {Op::none, Op::transpose}) {
      check_syrk<double>({}, uplo, op, 370, 141);
      check_syrk<float>({}, uplo, op, 370, 141, 1, 0);
    }
  }
}

TEST_F(OnCpus, WorkersHelpTheCaller) {
  configure({.devices = Devices::cpu});
  const Statistics cost = cost_of([] {
    check_gemm<double>({}, Op::none, Op::transpose, 301, 150, 99);
    check_gemm<double>({}, Op::transpose, Op::none, 150, 301, 99, 1, 0);
    for (const Uplo uplo : uplos) check_syrk<double>({}, uplo, Op::none, 301, 99);
    for (const Side side : {Side::left, Side::right}) {
      check_trsm<double>({}, side, Uplo::upper, Op::none, Diag::unit, 150, 301);
    }
  });
  EXPECT_EQ(cost.cpu_tasks, 6);
}

TEST_F(OnCpus, OnlyOverlappingBlocksAreCopied) {
  const Matrix<double> a(20, 20);
  const auto tasks = [&](Index row) {
    return cost_of([&] {
             gemm(Op::none, Op::none, 1, a.block(row, 0, 10, 10), a.block(0, 10, 10, 10), 1, a.block(10, 0, 10, 10))
                 .wait();
           })
        .cpu_tasks;
  };
  EXPECT_EQ(tasks(0), 1);
  EXPECT_EQ(tasks(1), 2);
}

TEST_F(TwoNodes, TilesMoveAndAreEvicted) {
  const Index n = 2100;  // twice the second node's memory
  const Statistics cost = cost_of_lu({.devices = Devices::cpu, .tile = 128, .placement = Placement::alternate}, n);
  EXPECT_GT(cost.bytes_moved, 2 * n * n * 8);
}

TEST_F(TwoNodes, CostsSpreadTheWork) {
  configure({.devices = Devices::cpu});
  EXPECT_GT(cost_of([] { check_potrf<double>({}, Uplo::lower, 2100); }).bytes_moved, 0);
}

using OnTheGpu = WithGpu;

TEST_F(OnTheGpu, SettingsChooseWorkersAndKernels) {
  const Statistics alone = cost_of_lu({.devices = Devices::gpu, .tile = 64}, 400);
  EXPECT_EQ(alone.cpu_tasks, 0);
  EXPECT_GT(alone.gpu_tasks, 0);
  const Statistics both = cost_of_lu({.tile = 64, .placement = Placement::alternate}, 400);
  EXPECT_GT(both.cpu_tasks, 10);
  EXPECT_GT(both.gpu_tasks, 10);
  EXPECT_GT(cost_of_lu({.devices = Devices::gpu, .tile = 64, .kernels = Kernels::cublas}, 400).vendor_calls, 0);
  EXPECT_GT(cost_of_lu({}, 2500).gpu_tasks, 0);
}

TEST_F(OnTheGpu, CholeskyMovesOneTriangleOnce) {
  configure({.devices = Devices::gpu, .tile = 64});
  const Index tiles = 10 * 11 / 2;
  const Index moved = cost_of([] { check_potrf<double>({}, Uplo::upper, 640); }).bytes_moved;
  EXPECT_NEAR(moved, 2 * tiles * 64 * 64 * 8, 100);  // and the status
}

TEST_F(OnTheGpu, OwnedMatricesStayThere) {
  const Index n = 1200;
  const auto input = Dense<double>::definite(n);
  const Matrix<double> a(n, n);
  const Matrix<double> x(n, 1);
  copy(Matrix<double>::borrow(input.values.data(), n, n, n), a);
  configure({.devices = Devices::gpu});
  posv(Uplo::lower, a, x).wait();
  configure({});
  const Statistics cost = cost_of([&] {
    for (int step = 0; step < 10; ++step) potrs(Uplo::lower, a, x).wait();
  });
  EXPECT_EQ(cost.bytes_moved, 0);
  EXPECT_EQ(cost.cpu_tasks, 0);
}

TEST_F(OnTheGpu, GemmUploadsNoOutputAndDownloadsNoInput) {
  configure({.devices = Devices::gpu, .tile = 64});
  const Index moved = cost_of([] { check_gemm<double>({}, Op::none, Op::none, 200, 300, 700, 1, 0); }).bytes_moved;
  EXPECT_EQ(moved, 8 * (200 * 700 + 700 * 300 + 200 * 300));
}

TEST_F(OnTheGpu, CpusHelpASlowCard) {
  configure({.gemm_sms = 1});
  const Statistics cost = cost_of([] { check_gemm<double>({}, Op::none, Op::none, 4000, 4000, 3200); });
  EXPECT_GT(cost.cpu_tasks, 0);
  EXPECT_GT(cost.gpu_tasks, 0);
}

TEST_F(OnTheGpu, UserChoosesTheCards) {
  EXPECT_GT(cost_of_lu({.devices = Devices::gpu, .gpus = {0}}, 100).gpu_tasks, 0);
  EXPECT_THAT(
      [] {
        cost_of_lu({.devices = Devices::gpu, .gpus = {0, 1, 2, 3, 4, 5, 6, 7}}, 100);
      },
      testing::ThrowsMessage<InvalidSetting>(testing::HasSubstr("TILERY_GPUS names GPU")));
}

TEST_F(OnTheGpu, LargeGraphsWithDefaultPlans) {
  for (const Memory memory : {Memory::pageable, Memory::device}) {
    check_getrf<double>({.memory = memory}, 4300, 4200);
    check_potrf<double>({.memory = memory, .odd_ld = true}, Uplo::upper, 4200);
  }
}

}  // namespace
}  // namespace tilery::test
