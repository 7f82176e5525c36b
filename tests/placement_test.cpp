// Where tasks run, and what is moved for them.
#include <cstdlib>

#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Run>
Statistics cost_of(Run run) {
  const Statistics before = statistics();
  run();
  const Statistics after = statistics();
  return {after.cpu_tasks - before.cpu_tasks, after.gpu_tasks - before.gpu_tasks,
          after.vendor_calls - before.vendor_calls, after.bytes_moved - before.bytes_moved};
}

Statistics cost_of_lu(const Settings& settings, Index n) {
  configure(settings);
  return cost_of([&] { check_getrf<double>({}, n, n); });
}

using OnCpus = WithSettings;

TEST_F(OnCpus, SmallProblemIsOneTaskUnlessTilesAreForced) {
  EXPECT_EQ(cost_of_lu({}, 30).cpu_tasks, 1);
  EXPECT_GT(cost_of_lu({.tile = 8}, 30).cpu_tasks, 16);
  const Statistics large = cost_of_lu({.devices = Devices::cpu}, 1000);
  EXPECT_GT(large.cpu_tasks, 16);
  EXPECT_EQ(large.gpu_tasks, 0);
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

class TwoNodes : public WithSettings {
  void SetUp() override {
    if (std::getenv("STARPU_USE_NUMA") == nullptr) GTEST_SKIP() << "these run in the test two-memory-nodes";
  }
};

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

TEST_F(OnTheGpu, OperandsMayLieAnywhere) {
  const std::array memories{Memory::pageable, Memory::pinned, Memory::device};
  for (int mix = 0; mix < 27; ++mix) {
    const Array<double> a(Dense<double>(600, 520, 1), memories.at(mix % 3));
    const Array<double> b(Dense<double>(520, 530, 2), memories.at(mix / 3 % 3));
    const Array<double> c(Dense<double>(600, 530, nan), memories.at(mix / 9));
    gemm(Op::none, Op::none, 1, a.lend(), b.lend(), 0, c.lend()).wait();
    EXPECT_TRUE(same(c.get(), Dense<double>(600, 530, 1040))) << mix;
  }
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

TEST_F(OnTheGpu, CappedMemoryStillFinishes) {
  const Index n = 2500;
  EXPECT_GT(cost_of_lu({.devices = Devices::gpu, .tile = 128, .gpu_memory = n * n * 8 / 4}, n).gpu_tasks, 0);
  EXPECT_GT(cost_of_lu({.devices = Devices::gpu, .gpu_memory = 1 << 20}, 1100).cpu_tasks, 0);
}

TEST_F(OnTheGpu, LargeGraphsWithDefaultPlans) {
  for (const Memory memory : {Memory::pageable, Memory::device}) {
    check_getrf<double>({.memory = memory}, 4300, 4200);
    check_potrf<double>({.memory = memory, .odd_ld = true}, Uplo::upper, 4200);
  }
}

}  // namespace
}  // namespace tilery::test
