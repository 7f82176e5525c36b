// Tilery inside someone else's process. Each case runs in a fresh one, so that its first call is really the first.
#include <cblas.h>
#include <dlfcn.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <latch>
#include <thread>

#include "tests/checks.hpp"
#include "tilery/tilery.h"

namespace tilery::test {
namespace {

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

// With a product and a failure still pending.
bool works_in_both_after_a_fork(const Settings& settings) {
  configure(settings);
  const Matrix<double> product(400, 400), zeros(50, 50);
  const auto ones = owned(Dense<double>(400, 400, 1));
  gemm(Op::none, Op::none, 1, ones, ones, 0, product);
  const Result failed = potrf(Uplo::lower, zeros);
  const pid_t child = fork();
  if (child == 0) configure({.tile = 16});
  EXPECT_EQ(content(product), Dense<double>(400, 400, 400));
  EXPECT_EQ(failed.info(), 1);
  gemm(Op::none, Op::none, 1, ones, ones, 1, product);
  EXPECT_EQ(content(product), Dense<double>(400, 400, 800));
  int status = 1;
  if (child == 0) _exit(testing::Test::HasFailure() ? 1 : 0);
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(Process, WorksInBothAfterAFork) {
  in_new_process([] { return works_in_both_after_a_fork({.devices = Devices::cpu, .tile = 16}); });
}

TEST(Process, ForksWhileOtherThreadsCall) {
  in_new_process([] {
    configure({.devices = Devices::cpu, .tile = 16});
    const std::jthread other([](const std::stop_token& stop) {
      while (!stop.stop_requested()) potrf(Uplo::lower, identity(60)).wait();
    });
    potrf(Uplo::lower, identity(60)).wait();
    for (int round = 0, status = 1; round < 10; ++round) {
      const pid_t child = fork();
      if (child == 0) _exit(static_cast<int>(potrf(Uplo::lower, identity(60)).info()));
      if (waitpid(child, &status, 0) != child || status != 0) return false;
    }
    return true;
  });
}

TEST(Process, ForksWhileOtherThreadsMakeSmallCalls) {
  in_new_process([] {
    const auto small_call = [] {
      double a = 4;
      return static_cast<int>(tilery_dpotrf('L', 1, &a, 1));
    };
    small_call();
    const std::jthread other([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) small_call();
    });
    for (int round = 0, status = 1; round < (sanitized() ? 0 : 300); ++round) {  // its allocator does not expect this
      const pid_t child = fork();
      if (child == 0) {
        alarm(20);
        _exit(small_call());
      }
      if (waitpid(child, &status, 0) != child || status != 0) return false;
    }
    return true;
  });
}

TEST(Process, ThreadsMayMakeTheFirstCallTogether) {
  in_new_process([] {
    setenv("TILERY_TILE", "16", 1);
    std::latch ready(8);
    std::vector<std::jthread> threads;
    for (Index id = 0; id < 8; ++id) {
      threads.emplace_back([&, id] {
        auto a = Dense<double>::identity(50);
        a(id, id) = -1;
        ready.arrive_and_wait();
        EXPECT_EQ(tilery_dpotrf('L', 50, a.values.data(), 50), id + 1);
        EXPECT_THAT(tilery_last_error(), testing::HasSubstr("order " + std::to_string(id + 1)));
      });
    }
    return true;
  });
}

TEST(Process, WrongVariablesAreNamed) {
  for (const char* name :
       {"TILERY_DEVICES", "TILERY_TILE", "TILERY_GPU_MEMORY", "TILERY_GPUS", "TILERY_KERNELS", "TILERY_PLACEMENT",
        "TILERY_GEMM_SMS", "TILERY_STATS", "TILERY_TRACE", "TILERY_WORKERS", "TILERY_LOOKAHEAD", "TILERY_POLICY"}) {
    in_new_process([&] {
      setenv(name, "/proc/no/where", 1);
      EXPECT_THAT(
          [] { potrf(Uplo::lower, identity(2)); },
          testing::ThrowsMessage<InvalidSetting>(testing::HasSubstr(name + std::string(" is '/proc/no/where'"))));
      return true;
    });
  }
}

TEST(Process, FailureOutlivesItsMatrixAndItsResult) {
  in_new_process([] {
    for (const Index tile : {0, 16}) {
      configure({.tile = tile});
      Dense<double> zeros(40, 40);
      potrf(Uplo::lower, Matrix<double>::borrow(zeros.values.data(), 40, 40, 40));
      EXPECT_EQ(potrf(Uplo::lower, Matrix<double>(40, 40)).info(), 1);
      EXPECT_THAT(wait_all, testing::ThrowsMessage<NumericalError>(testing::HasSubstr("potrf")));
      getrf(Matrix<double>(40, 40), Pivots(40, 1));
      EXPECT_THAT(wait_all, testing::ThrowsMessage<NumericalError>(testing::HasSubstr("getrf")));
      wait_all();
    }
    return true;
  });
}

// What the application has set up, as text.
std::string surroundings() {
  std::string text = std::to_string(openblas_get_num_threads());
  for (char** variable = environ; *variable != nullptr; ++variable) text += *variable;
  cpu_set_t cores;
  sigset_t blocked;
  sched_getaffinity(0, sizeof(cores), &cores);
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int core = 0; core < CPU_SETSIZE; ++core) text += CPU_ISSET(core, &cores) ? '+' : '-';
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    text += label(reinterpret_cast<std::intptr_t>(action.sa_handler), sigismember(&blocked, signal));
  }
  return text;
}

double busy_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

bool is_a_good_guest(const Settings& settings) {
  const std::string before = surroundings();
  configure(settings);
  const auto a = identity(300);
  potrf(Uplo::lower, a).wait();
  EXPECT_EQ(surroundings(), before);

  std::this_thread::sleep_for(std::chrono::milliseconds(300));  // the system's OpenBLAS spins at first
  const double busy = busy_seconds();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  EXPECT_LT(busy_seconds() - busy, 0.01) << "of a core, while idle";
  release_memory();
  return surroundings() == before;
}

TEST(Process, IsLeftAsItWasAndRestsWhenIdle) {
  in_new_process([] { return is_a_good_guest({.devices = Devices::cpu, .tile = 16}); });
}

TEST(Process, SignalsGoToTheApplicationsThreads) {
  setenv("OPENBLAS_NUM_THREADS", "1", 1);  // its threads would take them
  in_new_process([] {
    configure({.devices = Devices::cpu, .tile = 16});
    potrf(Uplo::lower, identity(100)).wait();
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
    kill(getpid(), SIGUSR1);  // which ends the process, if any thread does not block it
    int signal = 0;
    return sigwait(&wanted, &signal) == 0;
  });
  unsetenv("OPENBLAS_NUM_THREADS");
}

TEST(Process, WorkersKeepToAMaskWithGaps) {
  in_new_process([] {
    cpu_set_t mask;
    sched_getaffinity(0, sizeof(mask), &mask);
    for (int core = CPU_SETSIZE - 1, seen = 0; core >= 0; --core) {
      if (CPU_ISSET(core, &mask) && seen++ % 3 != 0) CPU_CLR(core, &mask);
    }
    const auto threads = [] { return std::filesystem::directory_iterator("/proc/self/task"); };
    const auto id = [](const auto& thread) { return std::stoi(thread.path().filename()); };
    for (const auto& thread : threads()) sched_setaffinity(id(thread), sizeof(mask), &mask);
    configure({.devices = Devices::cpu, .tile = 16});
    check_potrf<double>({}, Uplo::lower, 200);
    for (const auto& thread : threads()) {
      cpu_set_t own;
      sched_getaffinity(id(thread), sizeof(own), &own);
      CPU_OR(&own, &own, &mask);
      EXPECT_TRUE(CPU_EQUAL(&own, &mask));
    }
    return hardware().cores <= CPU_COUNT(&mask);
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

TEST_F(GpuProcess, IsLeftAsItWasAndRestsWhenIdle) {
  in_new_process([] {
    free_gpu_bytes();  // CUDA's own start is not ours
    return is_a_good_guest({.devices = Devices::gpu, .tile = 100});
  });
}

TEST_F(GpuProcess, WorksInBothAfterAFork) {
  in_new_process([] { return works_in_both_after_a_fork({.devices = Devices::gpu, .tile = 100}); });
}

TEST_F(GpuProcess, SmallCallMakesNoContextAndLargeOnesKeepTheCurrentOne) {
  in_new_process([] {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
    const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
      EXPECT_EQ(reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...), 0) << name;
    };
    unsigned flags = 0;
    int active = 1;
    potrf(Uplo::lower, identity(2)).wait();
    call("cuDevicePrimaryCtxGetState", 0, &flags, &active);
    EXPECT_EQ(active, 0);

    void *own = nullptr, *current = nullptr;
    call("cuCtxCreate_v2", &own, 0U, 0);
    for (const Index tile : {0, 100}) {
      configure({.devices = Devices::gpu, .tile = tile});
      EXPECT_EQ(potrf(Uplo::lower, identity(300)).info(), 0);
      check_getrf<double>({}, 300, 300);
      release_memory();
      call("cuCtxGetCurrent", &current);
      EXPECT_EQ(current, own);
    }
    return true;
  });
}

TEST_F(GpuProcess, CallsFollowTheCallersStreams) {
  for (const bool named : {false, true}) {
    for (const Memory memory : {Memory::device, Memory::pinned}) {
      const Array<double> a(Dense<double>(50, 50), memory), late(Dense<double>(50, 50, 1), Memory::device);
      const auto stream = copy_later(a.data(), late.data(), sizeof(double) * (49 * a.ld() + 50));
      use_stream(named ? stream.get() : nullptr);
      EXPECT_EQ(norm(Norm::one, a.lend()), 50);
      use_stream(nullptr);
    }
  }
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
