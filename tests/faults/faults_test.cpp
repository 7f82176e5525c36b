// Runs programs again and again, with a fault at each of their allocations, launches, copies and calls to cuBLAS in
// turn.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <span>

#include "runtime/cores.hpp"
#include "tests/faults/injection.hpp"
#include "tests/setups.hpp"
#include "tilery/tilery.h"

namespace tilery::test {
namespace {

using Doubles = Dense<double>;
using testing::HasSubstr;

// Works on A and on B, which are n x n. Gives an error's message, or null. It must not allocate by itself.
struct Workload {
  const char* name;
  const char* (*run)(Index n, double* a, double* b, Index ld);
};

const char* message_of(Index code) {
  EXPECT_TRUE(code == 0 || code == TILERY_ERROR_MEMORY || code == TILERY_ERROR_MACHINE) << tilery_last_error();
  return code == 0 ? nullptr : tilery_last_error();
}

const char* const some_call_failed = "the outputs may have changed";

// A workload of the C++ API. Its earlier calls may have changed something, whichever fails.
template <void (*RUN)(Index n, const Matrix<double>& a, const Matrix<double>& b)>
const char* with_matrices(Index n, double* a_data, double* b_data, Index ld) try {
  const auto a = Matrix<double>::borrow(a_data, n, n, ld), b = Matrix<double>::borrow(b_data, n, n, ld);
  RUN(n, a, b);
  a.wait();
  b.wait();
  return nullptr;
} catch (const MachineError&) {
  return some_call_failed;
} catch (const std::bad_alloc&) {
  return some_call_failed;
}

// Owned and overlapping matrices, without waits.
void chain(Index n, const Matrix<double>& a, const Matrix<double>& b) {
  const Matrix<double> square(n, n);
  gemm(Op::none, Op::none, 1, a, a, 0, square);
  const auto corner = square.block(1, 1, n - 1, n - 1);
  potrf(Uplo::upper, corner);
  potrs(Uplo::upper, corner, b.block(0, 0, n - 1, 2));
  transpose(square, a);
}

void factor_objects(Index n, const Matrix<double>& a, const Matrix<double>& b) {
  const QR qr{LU<double>(a).inverse()};
  copy(qr.solve(b.block(0, 0, n, 1)), b.block(0, 0, n, 1));
  copy(qr.inverse(), a);
}

std::array<Index, 200> pivots;

const std::array<Workload, 7> workloads{{
    {"posv", [](Index n, double* a, double* b, Index ld) { return message_of(tilery_dposv('L', n, 2, a, ld, b, ld)); }},
    {"gesv", [](Index n, double* a, double* b,
                Index ld) { return message_of(tilery_dgesv(n, 2, a, ld, pivots.data(), b, ld)); }},
    {"gemm onto its input",
     [](Index n, double* a, double* b, Index ld) {
       return message_of(tilery_dgemm('N', 'T', n, n, n, 1, a, ld, b, ld, 1, b, ld));
     }},
    {"gels",
     [](Index n, double* a, double* b, Index ld) { return message_of(tilery_dgels('N', n, n - 1, 2, a, ld, b, ld)); }},
    {"posv_mixed",
     [](Index n, double* a, double* b, Index ld) {
       Index iterations = 0;
       return message_of(tilery_dposv_mixed('L', n, 1, a, ld, b, ld, b + ld, ld, &iterations));
     }},
    {"a chain", with_matrices<chain>},
    {"factor objects", with_matrices<factor_objects>},
}};

class Trial {
 public:
  Trial(const Workload& workload, Index n, Memory memory)
      : workload_(workload),
        n_(n),
        before_{Doubles::definite(n), Doubles::random(n, n)},
        arrays_{Array<double>(before_[0], memory), Array<double>(before_[1], memory)} {
    EXPECT_EQ(run(Fault::none, 0), nullptr);
    right_ = {arrays_[0].get(), arrays_[1].get()};
  }

  /// Says whether the fault struck.
  bool survives(Fault fault, Index skipped) {
    SCOPED_TRACE(label(fault, skipped));
    const char* message = run(fault, skipped);
    const bool struck = struck_;
    if (message == nullptr) {
      expect_right();
    } else if (std::string_view(message).ends_with("no operand was changed")) {
      EXPECT_EQ(arrays_[0].get(), before_[0]);
      EXPECT_EQ(arrays_[1].get(), before_[1]);
    } else {
      EXPECT_THAT(message, testing::EndsWith("the outputs may have changed"));
    }
    if (message != nullptr) {
      EXPECT_TRUE(struck) << message;
      if (fault == Fault::launch && message != some_call_failed) {
        EXPECT_THAT(message, testing::AnyOf(HasSubstr("task "), HasSubstr("cannot be opened: launching")));
      }
      EXPECT_STREQ(run(Fault::none, 0), nullptr) << "from the next call";
      expect_right();
    }
    return struck;
  }

 private:
  const char* run(Fault fault, Index skipped) {
    for (const int i : {0, 1}) arrays_[i].set(before_[i]);
    arm(fault, skipped);
    const char* message = workload_.run(n_, arrays_[0].data(), arrays_[1].data(), arrays_[0].ld());
    struck_ = disarm();
    return message;
  }

  void expect_right() const {
    for (const int i : {0, 1}) EXPECT_TRUE(close(arrays_[i].get(), right_[i], n_, right_[i].norm()));
  }

  Workload workload_;
  Index n_;
  std::vector<Doubles> before_, right_;
  std::vector<Array<double>> arrays_;
  bool struck_ = false;
};

// Gives how many faults struck. With `cold`, each run starts the machine.
Index try_each(Fault fault, const Arrangement& on, Index n, std::span<const Workload> chosen = workloads,
               bool cold = false) {
  Index count = 0;
  configure(on.settings);
  for (const Workload& workload : chosen) {
    SCOPED_TRACE(on.name + ", " + workload.name);
    Trial trial(workload, n, on.memory);
    for (Index skipped = 0; !testing::Test::HasFailure(); ++skipped, ++count) {
      if (cold) release_memory();
      if (!trial.survives(fault, skipped)) break;
    }
  }
  std::cout << count << " faults of kind " << static_cast<int>(fault) << ": " << on.name << '\n';
  return count;
}

using Faults = WithSettings;

TEST_F(Faults, InHostMemory) {
  constexpr Devices cpu = Devices::cpu;
  EXPECT_GT(try_each(Fault::host_memory, {"on the calling thread", {.devices = cpu}}, 60), 30);
  EXPECT_GT(try_each(Fault::host_memory, {"in a graph", {.devices = cpu, .tile = 6}}, 11), 1000);
  EXPECT_GT(try_each(Fault::host_memory, {"at start", {.devices = cpu, .tile = 6}}, 5, {&workloads[0], 1}, true), 50);
}

using GpuFaults = WithGpu;

const std::array<Arrangement, 4> on_the_gpu{{{"brief, pageable", {.devices = Devices::gpu}},
                                             {"brief, device", {}, Memory::device},
                                             {"graph, pageable", {.devices = Devices::gpu, .tile = 100}},
                                             {"graph, device", {.tile = 100}, Memory::device}}};

TEST_F(GpuFaults, InHostMemory) {
  for (const Arrangement& on : on_the_gpu) EXPECT_GT(try_each(Fault::host_memory, on, 110), 30);
}

TEST_F(GpuFaults, InLaunches) {
  for (const Arrangement& on : on_the_gpu) EXPECT_GT(try_each(Fault::launch, on, 150), 30);
}

TEST_F(GpuFaults, InDeviceMemory) { EXPECT_GT(try_each(Fault::device_memory, on_the_gpu[2], 150), 30); }

TEST_F(GpuFaults, InCopies) {
  EXPECT_GT(try_each(Fault::copy, on_the_gpu[0], 150), 10);
  EXPECT_GT(try_each(Fault::copy, on_the_gpu[2], 110, {&workloads[4], 2}), 20);
}

TEST_F(GpuFaults, InCublas) {
  for (Arrangement on : on_the_gpu) {
    on.settings.kernels = Kernels::cublas;
    EXPECT_GT(try_each(Fault::cublas, on, 150), 5);
  }
}

TEST_F(GpuFaults, AtStart) {
  for (const Fault fault : {Fault::pinned_memory, Fault::device_memory, Fault::launch, Fault::copy}) {
    EXPECT_GT(try_each(fault, on_the_gpu[0], 30, {&workloads[0], 1}, true), 1);
  }
}

// The application's own memory on the GPU is lost too, so only host operands can be judged.
TEST_F(GpuFaults, PoisonIsNeverSuccess) {
  for (const Index tile : {0, 100}) {
    for (const Index skipped : {0, 2}) {
      in_new_process([&] {
        alarm(60);
        const auto ones = owned(Doubles(300, 300, 1));
        const Matrix<double> resident(300, 300);
        configure({.devices = Devices::gpu, .tile = 100});
        gemm(Op::none, Op::none, 1, ones, ones, 0, resident).wait();

        configure({.devices = Devices::gpu, .tile = tile});
        const auto a = Doubles::definite(200), b = a.block(0, 0, 200, 2);
        auto factors = a, x = b;
        const auto solve = [&] {
          return tilery_dgesv(200, 2, factors.values.data(), 200, pivots.data(), x.values.data(), 200);
        };
        arm(Fault::trap, skipped);
        EXPECT_EQ(solve(), TILERY_ERROR_MACHINE);
        EXPECT_TRUE(disarm());
        EXPECT_EQ(solve(), TILERY_ERROR_MACHINE);
        EXPECT_THAT([&] { resident.wait(); }, testing::ThrowsMessage<MachineError>(HasSubstr("lost")));

        configure({.tile = tile});
        factors = a;
        x = b;
        EXPECT_EQ(solve(), 0) << tilery_last_error();
        return close(x, Doubles::identity(200).block(0, 0, 200, 2), 200, 1) && content(ones) == Doubles(300, 300, 1);
      });
    }
  }
}

TEST(Quota, IsTheLeastOfTheGroupsAbove) {
  const auto root = std::filesystem::temp_directory_path() / ("tilery-quota-" + std::to_string(getpid()));
  const auto write = [&](const char* name, const char* text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  write("proc/self/cgroup", "0::/jobs/one\n");
  write("sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
  EXPECT_GT(runtime::cores_in_quota(root), 1 << 20);
  write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  EXPECT_EQ(runtime::cores_in_quota(root), 3);
  write("proc/self/cgroup", "5:memory:/box\n4:cpu,cpuacct:/box\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(runtime::cores_in_quota(root), 4);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace tilery::test
