// Traces, the settings for experiments, and our programs under mpirun.
#include <nlohmann/json.hpp>

#include <map>

#include "tests/checks.hpp"
#include "tests/programs.hpp"

namespace tilery::test {
namespace {

using nlohmann::json;

class Experiments : public Programs {
 protected:
  void TearDown() override { configure({}); }

  /// The spans by name. Checks that none overlaps another in its lane, and that each lane has a name.
  std::multimap<std::string, json> read_trace(const char* file) {
    std::multimap<std::string, json> spans;
    std::map<std::pair<int, int>, double> ends;
    const json trace = json::parse(read(folder / file));
    for (const json& event : trace["traceEvents"]) {
      const std::pair lane{event["pid"].get<int>(), event["tid"].get<int>()};
      if (event["name"] == "thread_name") {
        ends[lane] = 0;
        lanes.push_back(fmt::format("{} {}", lane.first, event["args"]["name"].get<std::string>()));
      }
      if (event["ph"] != "X") continue;
      EXPECT_GE(event["ts"], ends.at(lane));
      ends[lane] = event["ts"].get<double>() + event["dur"].get<double>();
      spans.emplace(event["name"], event);
    }
    return spans;
  }

  std::vector<std::string> lanes;
};

TEST_F(Experiments, TraceHasTheGraph) {
  configure({.devices = Devices::cpu, .tile = 20, .trace = folder / "trace.json"});
  check_potrf<double>({}, Uplo::lower, 60);
  configure({});
  const auto spans = read_trace("trace.json");
  const auto task = [&](const char* name) { return spans.find(name)->second; };
  EXPECT_EQ(spans.count("potrf"), 1);
  EXPECT_EQ(spans.count("syrk (2, 2)"), 2);
  EXPECT_THAT(task("potrf (1, 1)")["args"]["needs"], testing::Contains(task("syrk (1, 1)")["args"]["id"]));
  EXPECT_GE(task("potrf (1, 1)")["ts"], task("syrk (1, 1)")["ts"]);
  EXPECT_THAT(lanes, testing::Contains(testing::StartsWith("0 core ")));
}

TEST_F(Experiments, TraceHasStreamsAndCopies) {
  need_gpu();
  if (IsSkipped() || HasFailure()) return;
  for (const Memory memory : {Memory::pageable, Memory::pinned}) {
    configure({.devices = Devices::gpu, .tile = 500, .trace = folder / "trace.json"});
    check_gemm<double>({.memory = memory}, Op::none, Op::none, 1000, 1000, 1000);
    configure({});
    lanes.clear();
    std::map<std::string, double> bytes, first, last;
    for (const auto& [name, span] : read_trace("trace.json")) {
      const std::string category = span["cat"];
      bytes[category] += span["args"]["bytes"].get<double>();
      double& start = first.try_emplace(category, span["ts"]).first->second;
      start = std::min(start, span["ts"].get<double>());
      last[category] = std::max(last[category], span["ts"].get<double>());
    }
    EXPECT_EQ(bytes["upload"], 24e6);
    EXPECT_EQ(bytes["download"], 8e6);
    EXPECT_LT(first["upload"], first["gpu"]);
    EXPECT_LT(last["gpu"], last["download"]);
    EXPECT_THAT(lanes, testing::IsSupersetOf({"0 GPU 0 stream 1", "0 GPU 0 upload", "0 GPU 0 download"}));
  }
}

void check_under_each_setting(Devices devices) {
  const auto check = [&](const Settings& settings) {
    configure(settings);
    check_potrf<double>({}, Uplo::lower, 150);
    check_getrf<double>({}, 170, 150);
    check_geqrf<double>({}, Dense<double>::random(120, 130));
  };
  for (const Index lookahead : {0, 2, 100}) check({.devices = devices, .tile = 24, .lookahead = lookahead});
  for (const Policy policy : {Policy::eager, Policy::prio, Policy::lws, Policy::dmda, Policy::dmdas}) {
    SCOPED_TRACE(name_of(policy));
    check({.devices = devices, .tile = 24, .policy = policy});
  }
  check({.devices = devices, .tile = 24, .workers = 1});
  EXPECT_EQ(hardware().cores, 1);
}

TEST_F(Experiments, SettingsChangeNoAnswer) { check_under_each_setting(Devices::cpu); }

using ExperimentsWithGpu = WithGpu;

TEST_F(ExperimentsWithGpu, SettingsChangeNoAnswer) { check_under_each_setting(Devices::gpu); }

TEST_F(Experiments, BenchmarkSweeps) {
  const Run done =
      run("tilery-bench potrf --sizes 100 --memory cpu --tiles 32,50 --workers 1 --policies tilery,lws "
          "--lookahead 0 --weak --no-peers --csv results.csv");
  EXPECT_EQ(done.code, 0) << done.out << done.err;
  const auto lines = split(read(folder / "results.csv"), '\n');
  ASSERT_EQ(lines.size(), 5);
  EXPECT_THAT(lines[4], testing::ContainsRegex("^potrf,d,L,,100,,cpu,.*,50,0,1,all,lws,1,weak,.*StarPU"));
  EXPECT_EQ(run("tilery-bench potrf --policies fastest").code, 2);
}

class UnderMpirun : public Experiments {
 protected:
  void SetUp() override {
    if constexpr (TILERY_MPI == 0) GTEST_SKIP() << "this build has no MPI";
  }

  // Open MPI does not free all of its own memory.
  [[nodiscard]] Run run(const std::string& command) const {
    return Programs::run(
        "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 LSAN_OPTIONS=detect_leaks=0 "
        "OMPI_MCA_rmaps_base_oversubscribe=1 TILERY_TILE=40; " +
        command);
  }
};

TEST_F(UnderMpirun, SolveGivesTheAnswerOfOneRank) {
  for (const char* kind : {"", "--positive-definite"}) {
    const std::string solve = fmt::format("tilery solve --random 230 {} --json", kind);
    const json alone = json::parse(run(solve).out);
    const json together = json::parse(run("TILERY_TRACE=trace.json mpirun -n 4 " + solve).out);
    EXPECT_EQ(alone["ranks"], 1);
    EXPECT_EQ(together["ranks"], 4);
    EXPECT_EQ(together["method"], alone["method"]);
    EXPECT_LT(together["residual"], 1e-14);
    EXPECT_NEAR(together["logabsdet"], alone["logabsdet"], 1e-9);
    EXPECT_NEAR(together["rcond"].get<double>() / alone["rcond"].get<double>(), 1, 1e-6);
  }
  const auto spans = read_trace("trace.json");
  EXPECT_EQ(spans.count("posv"), 4);
  EXPECT_EQ(spans.count("send"), spans.count("receive"));
  EXPECT_THAT(lanes, testing::IsSupersetOf({"0 send", "3 receive", "2 core 0"}));
}

TEST_F(UnderMpirun, Example) { EXPECT_EQ(run("mpirun -n 3 example-cluster").out, "y'K^-1 y = 667.333333\n"); }

TEST_F(UnderMpirun, SolveFailsOnce) {
  write("singular.csv", "1,2\n2,4\n");
  const Run singular = run("mpirun -n 2 tilery solve singular.csv");
  EXPECT_EQ(singular.code, 1);
  EXPECT_THAT(singular.err, testing::StartsWith("tilery: the matrix is singular"));
  EXPECT_EQ(run("mpirun -n 2 tilery solve missing.csv").code, 2);
}

TEST_F(UnderMpirun, BenchmarkSweepsRanks) {
  const Run done = run("tilery-bench potrf getrf gemm --sizes 200 --memory cpu --ranks 1,4 --csv results.csv");
  EXPECT_EQ(done.code, 0) << done.out << done.err;
  EXPECT_EQ(split(done.out, '\n').size(), 7);
  const auto lines = split(read(folder / "results.csv"), '\n');
  ASSERT_EQ(lines.size(), 7);
  EXPECT_THAT(lines[6], testing::ContainsRegex("^gemm,.*ScaLAPACK.*,4,strong,1.6e\\+07,640000,"));
}

}  // namespace
}  // namespace tilery::test
