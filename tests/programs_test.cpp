// The command line and the benchmark, run as a user would.
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/setups.hpp"

namespace tilery::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

std::string read(const fs::path& path) { return (std::stringstream() << std::ifstream(path).rdbuf()).str(); }

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::stringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

class Programs : public testing::Test {
 protected:
  struct Run {
    int code;
    std::string out, err;
  };

  Programs() { fs::create_directories(folder); }
  ~Programs() override { fs::remove_all(folder); }

  /// Runs a shell command in the test's folder, with our programs on the path.
  [[nodiscard]] Run run(const std::string& command) const {
    const auto programs = fs::canonical("/proc/self/exe").parent_path();
    const auto line =
        fmt::format("cd '{}' && PATH='{}':$PATH && ({}) >out 2>err", folder.string(), programs.string(), command);
    const int status = std::system(line.c_str());  // NOLINT(cert-env33-c)
    return {WEXITSTATUS(status), read(folder / "out"), read(folder / "err")};
  }

  void write(const char* name, const std::string& text) const { std::ofstream(folder / name) << text; }

  const fs::path folder = fs::temp_directory_path() / fmt::format("tilery-test-{}", getpid());
};

constexpr const char* banner = "%%MatrixMarket matrix coordinate real general\n";

TEST_F(Programs, SolvesFilesAndWritesTheSolution) {
  write("a.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n4\n2\n5\n");
  write("b.mtx", std::string(banner) + "2 2 3\n1 1 8\n2 1 12\n2 2 8\n");
  const Run done = run("tilery solve a.mtx b.mtx -o x.mtx");
  EXPECT_EQ(done.code, 0) << done.err;
  for (const char* word : {"cholesky", "residual", "2.77258872223978", "time", "1 gpu|0 gpu"}) {
    EXPECT_THAT(done.out, testing::ContainsRegex(word));
  }
  EXPECT_EQ(read(folder / "x.mtx"), "%%MatrixMarket matrix array real general\n2 2\n1\n2\n-1\n2\n");
}

TEST_F(Programs, ChoosesTheMethod) {
  write("indefinite.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n1\n");
  for (const auto& [arguments, method] :
       {std::pair{"--random 300", "lu"}, {"--random 300 --positive-definite", "cholesky"}, {"indefinite.mtx", "lu"}}) {
    const json report = json::parse(run(std::string("tilery solve --json ") + arguments).out);
    EXPECT_EQ(report["method"], method);
    EXPECT_EQ(report["info"], 0);
    EXPECT_LT(report["residual"].get<double>(), 1e-14);
  }
}

TEST_F(Programs, SingularMatrixWritesNothing) {
  write("a.mtx", std::string(banner) + "2 2 1\n1 1 1\n");
  write("x.mtx", "kept");
  const Run done = run("tilery solve a.mtx -o x.mtx --json");
  EXPECT_EQ(done.code, 1);
  EXPECT_EQ(json::parse(done.out)["info"], 2);
  EXPECT_THAT(done.err, HasSubstr("singular"));
  EXPECT_EQ(read(folder / "x.mtx"), "kept");
}

TEST_F(Programs, ReadsFilesAsTheyAreSaved) {
  const std::string b = "%%MatrixMarket matrix array integer general\n2 1\n6\n3\n";
  for (const char* text : {"%%MatrixMarket matrix array real skew-symmetric\n2 2\n-3\n",
                           "\xEF\xBB\xBF%%MATRIXMARKET Matrix Coordinate Real General\r\n% note\r\n\r\n 2\t2 3\r\n2 1 "
                           "-0.3D1\r\n1 2 +1\r\n1 2 2."}) {
    write("a.mtx", text);
    write("b.mtx", b);
    EXPECT_EQ(run("tilery solve a.mtx b.mtx -o x.mtx").err, "");
    EXPECT_THAT(read(folder / "x.mtx"), testing::EndsWith("2 1\n-1\n2\n"));
  }
}

TEST_F(Programs, BrokenFileGivesItsLine) {
  const std::string start = banner;
  const std::vector<std::pair<std::string, const char*>> files{
      {"", "line 1: this is not a Matrix Market file"},
      {"%%MatrixMarket matrix array complex general\n", "line 1: the field is \"complex\""},
      {"%%MatrixMarket matrix array real general\r1 1\r1\r", "line 1: lines end in a carriage return alone"},
      {start + "%\n2 2\n", "line 3: expected the numbers of rows, columns and entries"},
      {start + "2 2 2\n1 1 1\n3 1 1\n", "line 4: the row is \"3\", but must be a whole number from 1 to 2"},
      {start + "2 2 1\n1 1 1,5\n", "line 3: the value is \"1,5\""},
      {start + "2 2 1\n1 1 nan\n", "line 3: the value is \"nan\""},
      {start + "2 2 3\n1 1 1\n", "line 3: the file ends after 1 of its 3 entries"},
      {start + "2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more entries"},
      {start + "900000000 900000000 0\n", "line 2: a dense 900000000 x 900000000 matrix"},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "line 4: both (2, 1) and (1, 2)"},
      {start + "2 3 0\n", "is 2 x 3, but must be square"}};
  for (const auto& [text, message] : files) {
    write("a.mtx", text);
    const Run done = run("tilery solve a.mtx");
    EXPECT_EQ(done.code, 2) << message;
    EXPECT_THAT(done.err, HasSubstr(message));
  }
  for (const char* command : {"tilery solve missing.mtx", "tilery solve .", "tilery solve", "tilery solve --random -1",
                              "TILERY_DEVICES=x tilery solve --random 2"}) {
    EXPECT_EQ(run(command).code, 2) << command;
  }
}

TEST_F(Programs, StatsAndTrace) {
  const Run done =
      run("TILERY_DEVICES=cpu TILERY_TILE=50 TILERY_STATS=1 TILERY_TRACE=trace.json tilery solve --random 200");
  EXPECT_THAT(done.err, testing::ContainsRegex("^tilery: [1-9][0-9]+ cpu tasks, 0 gpu tasks"));
  const json events = json::parse(read(folder / "trace.json"))["traceEvents"];
  EXPECT_EQ(
      std::count_if(events.begin(), events.end(), [](const json& event) { return event["name"] == "panel (3, 3)"; }),
      1);
}

TEST_F(Programs, BenchmarkWritesItsCsv) {
  write("cases.csv",
        "group,routine,type,options,m,n,k,memory\r\na,gemm,d,TN,30,20,10,cpu\r\nb,potrf,d,U,,50,,cpu\r\na,getrf,d,,40,"
        "25,,cpu\r\n");
  EXPECT_EQ(run("tilery-bench --cases cases.csv --group a --csv results.csv").code, 0);
  const auto lines = split(read(folder / "results.csv"), '\n');
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[0], "routine,type,options,m,n,k,memory,ms,peer,peer_ms,plain_ms,residual,tasks,vendor_calls,device");
  EXPECT_THAT(lines[2], testing::MatchesRegex("getrf,d,,40,25,,cpu,[0-9.]+,OpenBLAS,[0-9.]+,,0\\.[0-9]+,1,0,.+"));

  const Run sweep = run("tilery-bench gemm syrk trsm trtri potrf posv getrf gesv --sizes 10:40:x2 --memory cpu");
  EXPECT_EQ(sweep.code, 0) << sweep.out;
  EXPECT_EQ(split(sweep.out, '\n').size(), 1 + 8 * 3);
  EXPECT_EQ(run("tilery-bench potrf --options X --memory cpu").code, 2);
}

// The SuiteSparse matrices in TILERY_TEST_DATA.
class RealMatrices : public Programs {
 protected:
  void SetUp() override {
    const char* data = std::getenv("TILERY_TEST_DATA");
    if (data == nullptr || !fs::exists(fs::path(data) / "matrices")) {
      GTEST_SKIP() << "TILERY_TEST_DATA names no folder with matrices/";
    }
    matrices_ = fs::absolute(data) / "matrices";
  }

  void solve_all(const std::string& environment, bool on_cpus, bool on_gpu) const {
    int solved = 0;
    for (const std::string& line : split(read(matrices_ / "expected.csv"), '\n')) {
      const auto fields = split(line, ',');  // file, kind, method, sign, logabsdet
      if ((fields.at(2) != "lu" && fields.at(2) != "cholesky") || fields.at(1) == "complex") continue;
      SCOPED_TRACE(environment + " " + fields[0]);
      const Run done = run(fmt::format("{} tilery solve --json '{}'", environment, (matrices_ / fields[0]).string()));
      const json report = json::parse(done.out);
      const bool singular = fields[3] == "0";
      EXPECT_EQ(done.code, singular ? 1 : 0) << done.err;
      EXPECT_EQ(report["method"], fields[2]);
      EXPECT_EQ(report["sign"], std::stoi(fields[3]));
      EXPECT_EQ(report["tasks"]["cpu"] > 0, on_cpus);
      EXPECT_EQ(report["tasks"]["gpu"] > 0, on_gpu);
      ++solved;
      if (singular) continue;
      EXPECT_NEAR(report["logabsdet"].get<double>(), std::stod(fields[4]), 1e-6);
      EXPECT_LT(report["residual"].get<double>(), 1e-14);
    }
    EXPECT_EQ(solved, 6);
  }

 private:
  fs::path matrices_;
};

TEST_F(RealMatrices, OnCpus) {
  for (const char* tile : {"0", "37", "128"}) {
    solve_all(std::string("TILERY_DEVICES=cpu TILERY_TILE=") + tile, true, false);
  }
}

class RealMatricesWithGpu : public RealMatrices {
  void SetUp() override {
    need_gpu();
    if (!IsSkipped()) RealMatrices::SetUp();
  }
};

TEST_F(RealMatricesWithGpu, Alone) {
  for (const char* tile : {"0", "37"}) solve_all(std::string("TILERY_DEVICES=gpu TILERY_TILE=") + tile, false, true);
}

TEST_F(RealMatricesWithGpu, Mixed) {
  for (const char* tile : {"0", "50"}) {
    solve_all(std::string("TILERY_PLACEMENT=alternate TILERY_TILE=") + tile, true, true);
  }
}

}  // namespace
}  // namespace tilery::test
