// How much memory Tilery takes, what it does with too little, and how it gives it back.
#include <unistd.h>

#include <fstream>
#include <thread>

#include "tests/checks.hpp"

namespace tilery::test {
namespace {

constexpr Index mib = 1 << 20;

Index resident_bytes() {
  Index pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

// Its Cholesky factor, and its LU factors, are all ones.
Dense<double> staircase(Index n) {
  return Dense<double>::of(n, n, [](Index i, Index j) { return std::min(i, j) + 1; });
}

Matrix<double> lend(Dense<double>& a) { return Matrix<double>::borrow(a.values.data(), a.rows, a.cols, a.rows); }

// The bytes that Cholesky, LU and gemm move, each over the size of one matrix.
std::array<double, 3> traffic(Index n) {
  const auto moved = [&](auto call) {
    return static_cast<double>(cost_of([&] { call().wait(); }).bytes_moved) / static_cast<double>(8 * n * n);
  };
  Dense<double> ones(n, n, 1);
  auto a = staircase(n);
  const double cholesky = moved([&] { return potrf(Uplo::lower, lend(a)); });
  EXPECT_TRUE(same(a.triangle(Uplo::lower), ones.triangle(Uplo::lower)));
  a = staircase(n);
  const double lu = moved([&] { return getrf(lend(a), Pivots(n, 1)); });
  EXPECT_TRUE(same(a, ones));
  const double product = moved([&] { return gemm(Op::none, Op::transpose, 1, lend(ones), lend(ones), 1, lend(a)); });
  EXPECT_TRUE(same(a, Dense<double>(n, n, static_cast<double>(n + 1))));
  return {cholesky, lu, product};
}

// Solves and multiplies in turn, without waits. Gives what the steps after the first 10,000 cost.
std::pair<Statistics, Index> run_chain(Index n) {
  const auto input = Dense<double>::definite(n);
  const auto start = Dense<double>::random(n, 2);
  const auto a = owned(input);
  const auto factors = owned(input);
  const auto x = owned(start);
  const Matrix<double> y(n, 2);
  const Pivots pivots(n, 1);
  getrf(factors, pivots);
  const auto run = [&] {
    Result last;
    for (int step = 0; step < 10000; step += 2) {
      gemm(Op::none, Op::none, 1, a, x, 0, y);
      getrs(Op::none, factors, pivots, y);
      last = copy(y, x);
    }
    last.wait();
  };
  run();
  const Index before = resident_bytes();
  const Statistics cost = cost_of(run);
  const Index growth = resident_bytes() - before;
  EXPECT_TRUE(close(content(x), start, 10000, start.norm()));
  return {cost, growth};
}

// A Gaussian process's likelihood, again and again. Gives how much the host's memory grows after the first 100 times.
Index run_likelihoods(Index n) {
  const Matrix<double> k(n, n);
  const auto y = owned(Dense<double>(n, 1, 1));
  Index before = 0;
  for (int step = 0; step < 400; ++step) {
    if (step == 100) before = resident_bytes();
    fill(k, [](Index i, Index j) { return std::ldexp(1.0, -static_cast<int>(std::abs(i - j))); });
    const Cholesky factor(k);
    EXPECT_NEAR(factor.logdet().log_abs, static_cast<double>(n - 1) * std::log(0.75), 1e-9);
    EXPECT_NEAR(dot(y, factor.solve(y)), static_cast<double>(n + 2) / 3, 1e-9);
  }
  return resident_bytes() - before;
}

using MemoryOfCpus = WithSettings;

TEST_F(MemoryOfCpus, StaysFlatOverALongChain) {
  if (sanitized()) GTEST_SKIP() << "AddressSanitizer holds on to freed memory";
  configure({.devices = Devices::cpu, .tile = 16});
  EXPECT_LT(run_chain(16).second, 32 * mib);
  configure({.devices = Devices::cpu, .tile = 100});
  EXPECT_LT(run_likelihoods(300), 32 * mib);
}

// Eight threads call at once, for TILERY_TEST_SECONDS. Gives how much the host's memory and the GPU's grow after the
// first third.
std::pair<Index, Index> run_threads(const Arrangement& on) {
  const char* given = std::getenv("TILERY_TEST_SECONDS");
  const std::chrono::duration<double> third((given != nullptr ? std::stod(given) : 3) / 3);
  configure(on.settings);
  std::vector<std::jthread> threads;
  for (Index id = 0; id < 8; ++id) {
    threads.emplace_back([&, id](const std::stop_token& stop) {
      for (Index n = 20 * id; !stop.stop_requested() && !testing::Test::HasFailure(); n = (n + 37) % 170) {
        check_getrf<double>(on, n + id, n);
        check_potrf<float>(on, Uplo::upper, n);
        potrf(Uplo::lower, Matrix<double>(n, n));  // a failure that nobody asks about
        EXPECT_EQ(LU(owned(Dense<double>::identity(n))).solve(Matrix<double>(n, 1)).rows(), n);
      }
    });
  }
  const auto gpu_bytes = [&] { return on.settings.devices == Devices::gpu ? -free_gpu_bytes() : 0; };
  std::this_thread::sleep_for(third);
  const Index on_host = resident_bytes(), on_gpu = gpu_bytes();
  std::this_thread::sleep_for(2 * third);
  std::cout << "memory grew by " << resident_bytes() - on_host << " and " << gpu_bytes() - on_gpu << " bytes\n";
  return {resident_bytes() - on_host, gpu_bytes() - on_gpu};
}

TEST_F(MemoryOfCpus, StaysFlatUnderEightThreads) {
  const Index growth = run_threads({"", {.devices = Devices::cpu, .tile = 32}}).first;
  EXPECT_TRUE(sanitized() || growth < 32 * mib) << growth;
}

using MemoryOfBoth = WithGpu;

TEST_F(MemoryOfBoth, StaysFlatUnderEightThreads) {
  const auto [on_host, on_gpu] = run_threads({"", {.devices = Devices::gpu, .tile = 64}});
  EXPECT_LT(on_host, 32 * mib);
  EXPECT_LE(on_gpu, 64 * mib);
}

TEST_F(MemoryOfCpus, ReleaseEndsTheThreadsAndKeepsMatrices) {
  configure({.devices = Devices::cpu, .tile = 16});
  const auto a = owned(staircase(100));
  potrf(Uplo::lower, a);
  const Index threads = thread_count();
  release_memory();
  EXPECT_LT(thread_count(), threads);
  EXPECT_EQ(a(99, 98), 1);
  check_getrf<double>({}, 100, 100);
}

TEST_F(TwoNodes, BandsReuseWhatIsResident) {
  const Index n = 1280;
  Settings settings{.devices = Devices::cpu, .tile = 32, .placement = Placement::columns};
  settings.gpu_memory = n * n * 8 / 4;
  configure(settings);
  // Without bands, the second node's half of the matrix would come and go at each of the 40 steps.
  EXPECT_THAT(traffic(n), testing::ElementsAre(testing::Lt(2), testing::Lt(6), testing::Lt(10)));
}

using MemoryOfTheGpu = WithGpu;

TEST_F(MemoryOfTheGpu, BandsReuseWhatIsResident) {
  const Index n = 2560;
  configure({.devices = Devices::gpu, .tile = 64, .gpu_memory = n * n * 8 / 4});
  EXPECT_THAT(traffic(n), testing::ElementsAre(testing::Lt(2), testing::Lt(8), testing::Lt(12)));
}

TEST_F(MemoryOfTheGpu, TooLittleStillFinishes) {
  for (const Index cap : {12 * mib, 1 * mib}) {
    configure({.devices = Devices::gpu, .gpu_memory = cap});
    const Statistics cost = cost_of([] { traffic(2100); });
    EXPECT_GT(cap > mib ? cost.gpu_tasks : cost.cpu_tasks, 0);
  }
}

TEST_F(MemoryOfTheGpu, MostOfItMayBeTheApplications) {
  release_memory();
  configure({.devices = Devices::gpu});
  check_potrf<double>({}, Uplo::lower, 10);
  const auto taken = allocate(Memory::device, free_gpu_bytes() - 340 * mib);
  EXPECT_GT(cost_of([] { traffic(4100); }).gpu_tasks, 0);
}

TEST_F(MemoryOfTheGpu, LargeCholeskyNeverStalls) {
  const Index n = 8192;
  for (const Index cap : {128 * mib, 1 * mib, Index{0}}) {
    release_memory();
    const auto taken = allocate(Memory::device, cap == 0 ? free_gpu_bytes() - 16 * mib : 0);
    configure({.gpu_memory = cap});
    auto a = staircase(n);
    EXPECT_EQ(potrf(Uplo::lower, lend(a)).info(), 0);
    EXPECT_TRUE(a.triangle(Uplo::lower, Diag::non_unit, 1) == Dense<double>(n, n, 1)) << cap;
  }
  release_memory();  // so that the next call opens the card again
}

TEST_F(MemoryOfTheGpu, OperandsThatLieThereNeedNoRoom) {
  configure({.tile = 64, .gpu_memory = 1});
  EXPECT_EQ(cost_of([] { check_potrf<double>({.memory = Memory::device}, Uplo::lower, 200); }).cpu_tasks, 0);
}

TEST_F(MemoryOfTheGpu, ChainsMoveNothingAndStayFlat) {
  configure({.devices = Devices::gpu});
  const auto [cost, growth] = run_chain(100);
  EXPECT_LT(growth, 32 * mib);
  EXPECT_LE(cost.bytes_moved, 10000 * 64);  // statuses alone
  const Index free_before = free_gpu_bytes();
  EXPECT_LT(run_likelihoods(500), 32 * mib);
  EXPECT_LT(free_before - free_gpu_bytes(), 128 * mib);
}

TEST_F(MemoryOfTheGpu, ExtraMemoryIsBoundedAndGivenBack) {
  const Index n = 12000;  // 1099 MiB
  auto a = staircase(n);
  const auto on_device = allocate(Memory::device, n * n * 8);
  copy_bytes(on_device.get(), a.values.data(), n * n * 8);
  release_memory();
  const Index free_before = free_gpu_bytes();
  const Index resident_before = resident_bytes();

  getrf(Matrix<double>::borrow(static_cast<double*>(on_device.get()), n, n, n), Pivots(n, 1)).wait();
  EXPECT_LT(free_before - free_gpu_bytes(), 256 * mib);
  getrf(lend(a), Pivots(n, 1)).wait();
  EXPECT_EQ(a(n - 1, n - 2), 1);
  EXPECT_LT(resident_bytes() - resident_before, 256 * mib);
  EXPECT_GT(free_before - free_gpu_bytes(), 1000 * mib);
  release_memory();
  EXPECT_LT(free_before - free_gpu_bytes(), 64 * mib);  // the kernels' code stays
}

}  // namespace
}  // namespace tilery::test
