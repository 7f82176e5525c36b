// Tilery inside someone else's process. Each case runs in a fresh one, so that its first call is really the first.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "tests/checks.hpp"

namespace tilery::test {
namespace {

// Passes if `run` returns true and nothing is printed.
template <class Run>
void in_new_process(Run run) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(run() && !testing::Test::HasFailure() ? 0 : 1), testing::ExitedWithCode(0), "^$");
}

Matrix<double> identity(Index n) {
  Matrix<double> a(n, n);
  for (Index i = 0; i < n; ++i) a.data()[i + i * n] = 1;
  return a;
}

TEST(Process, SmallCallStartsNoThread) {
  in_new_process([] {
    const Index before = thread_count();
    return potrf(Uplo::lower, identity(2)).info() == 0 && thread_count() == before;
  });
}

TEST(Process, NeedsNoHomeAndIgnoresTheApplicationsStarpuSettings) {
  in_new_process([] {
    setenv("HOME", "/proc/nowhere", 1);
    setenv("STARPU_SCHED", "help", 1);
    setenv("STARPU_NCPU", "0", 1);
    configure({.tile = 16});
    check_potrf<double>({}, Uplo::lower, 100);
    return true;
  });
}

TEST(Process, ExitsWithWorkQueued) {
  in_new_process([] {
    configure({.tile = 64});
    static const Matrix<double> outlives_the_runtime = identity(600);
    potrf(Uplo::lower, outlives_the_runtime);
    getrf(identity(900), Pivots(900, 1));
    return true;
  });
}

TEST(Process, WorksInBothAfterAFork) {
  setenv("LSAN_OPTIONS", "detect_leaks=0", 1);  // what the parent's threads hold would count as leaked in the child
  in_new_process([] {
    configure({.tile = 16});
    const auto factor = [] { return potrf(Uplo::lower, identity(100)).info() == 0; };
    if (!factor()) return false;
    const pid_t child = fork();
    if (child == 0) return factor();
    int status = 1;
    return factor() && waitpid(child, &status, 0) == child && status == 0;
  });
  unsetenv("LSAN_OPTIONS");
}

TEST(Process, WrongVariableIsNamed) {
  in_new_process([] {
    setenv("TILERY_TILE", "big", 1);
    EXPECT_THAT([] { potrf(Uplo::lower, identity(2)); },
                testing::ThrowsMessage<InvalidSetting>(testing::HasSubstr("TILERY_TILE is 'big'")));
    return true;
  });
}

using GpuProcess = WithGpu;

TEST_F(GpuProcess, FirstStartLeavesTheCallersDeviceMemory) {
  in_new_process([] {
    setenv("HOME", "/proc/nowhere", 1);
    const auto content = Dense<double>::random(300, 300);
    const Array<double> callers(content, Memory::device);
    configure({.devices = Devices::gpu});
    check_getrf<double>({}, 300, 300);
    return callers.get() == content;
  });
}

TEST_F(GpuProcess, GpuJoinsAfterWorkOnCpus) {
  in_new_process([] {
    configure({.devices = Devices::cpu, .tile = 32});
    const Matrix<double> a = identity(200);
    gemm(Op::none, Op::none, 3, identity(200), identity(200), 1, a);
    configure({.devices = Devices::gpu, .tile = 32});
    potrf(Uplo::lower, a);
    return a(199, 199) == 2 && statistics().gpu_tasks > 0;
  });
}

}  // namespace
}  // namespace tilery::test
