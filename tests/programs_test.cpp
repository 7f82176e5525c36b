// The command line, the benchmark and the examples.
#include "tests/programs.hpp"

#include <nlohmann/json.hpp>

namespace tilery::test {
namespace {

using nlohmann::json;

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

TEST_F(Programs, SingularToWorkingPrecisionIsNotJustBadlyScaled) {
  const std::string array = "%%MatrixMarket matrix array real general\n";
  for (const auto& [text, code] : {std::pair{"3 3\n.1\n.4\n.7\n.2\n.5\n.8\n.3\n.6\n.9\n", 1},
                                   {"3 2\n.1\n.2\n.3\n.3\n.6\n.9\n", 1},
                                   {"2 2\n1e-150\n3e150\n2e-290\n4e10\n", 0},
                                   {"2 2\n1e-200\n0.5\n0.5\n1e200\n", 0},
                                   {"3 2\n1\n2\n3\n1e-100\n0\n0\n", 0}}) {
    write("a.mtx", array + text);
    const Run done = run("tilery solve a.mtx --json");
    EXPECT_EQ(done.code, code) << text;
    EXPECT_EQ(json::parse(done.out)["rcond"].get<double>() < 1e-15, code == 1) << text;
  }
}

TEST_F(Programs, SolvesComplexAndRectangularSystems) {
  write("hermitian.mtx", "%%MatrixMarket matrix coordinate complex hermitian\n2 2 3\n1 1 4 0\n2 1 0 2\n2 2 5 0\n");
  write("tall.mtx", "%%MatrixMarket matrix array real general\n2 1\n0\n-4\n");
  write("b.mtx", "%%MatrixMarket matrix array real general\n2 1\n16\n32\n");
  const json report = json::parse(run("tilery solve hermitian.mtx b.mtx -o x.mtx --json").out);
  EXPECT_EQ(report["method"], "cholesky");
  EXPECT_EQ(report["sign"], json({1, 0}));
  EXPECT_EQ(read(folder / "x.mtx"), "%%MatrixMarket matrix array complex general\n2 1\n5 4\n8 -2\n");
  EXPECT_THAT(run("tilery solve tall.mtx b.mtx -o x.mtx").out, HasSubstr("method     qr"));
  EXPECT_THAT(read(folder / "x.mtx"), testing::EndsWith("1 1\n-8\n"));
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
      {"%%MatrixMarket matrix array octal general\n", "line 1: the field is \"octal\""},
      {"%%MatrixMarket matrix array complex general\n1 1\n1\n", "line 3: expected a real and an imaginary part"},
      {"%%MatrixMarket matrix array complex hermitian\n1 1\n1 1\n", "line 3: a Hermitian matrix must have a real"},
      {"%%MatrixMarket matrix array real general\r1 1\r1\r", "line 1: lines end in a carriage return alone"},
      {start + "%\n2 2\n", "line 3: expected the numbers of rows, columns and entries"},
      {start + "2 2 2\n1 1 1\n3 1 1\n", "line 4: the row is \"3\", but must be a whole number from 1 to 2"},
      {start + "2 2 1\n1 1 1,5\n", "line 3: the value is \"1,5\""},
      {start + "2 2 1\n1 1 nan\n", "line 3: the value is \"nan\""},
      {start + "2 2 3\n1 1 1\n", "line 3: the file ends after 1 of its 3 entries"},
      {start + "2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more entries"},
      {start + "900000000 900000000 0\n", "line 2: a dense 900000000 x 900000000 matrix"},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "line 4: both (2, 1) and (1, 2)"}};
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
  EXPECT_EQ(std::count_if(events.begin(), events.end(),
                          [](const json& event) { return event["name"] == "swap+trsm+gemm+panel (3, 3)"; }),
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

  for (const char* cases :
       {"gemm symm syrk syr2k trmm trsm trtrs trtri lauum potrf potrs posv potri getrf getrs gesv getri "
        "geqrf ormqr orgqr gels lange gecon pocon trcon --types s,d,c,z",
        "hemm herk her2k --types c,z", "gesv_mixed posv_mixed --types d,z"}) {
    const Run sweep = run(fmt::format("tilery-bench {} --sizes 10:20:x2 --memory cpu", cases));
    EXPECT_EQ(sweep.code, 0) << sweep.out;
    EXPECT_THAT(sweep.out, HasSubstr("OpenBLAS"));
  }
  EXPECT_EQ(run("tilery-bench potrf --options X --memory cpu").code, 2);
}

class Examples : public Programs {
 protected:
  void run_all(const std::string& environment) const {
    const auto output = [&](const char* name) { return run(fmt::format("{} example-{}", environment, name)).out; };
    EXPECT_EQ(output("solve"), "x = 1 2 3\n");
    EXPECT_EQ(output("chain"), "y'K^-1 y = 334.000000\n");
    EXPECT_THAT(output("gaussian_process"),
                testing::AllOf(HasSubstr("rho 0.50: logdet -287.394390379, y'K^-1 y 334.000000000\n"),
                               HasSubstr("rho 1.00: logdet -2")));
    EXPECT_EQ(output("heat"), "scaled by 0.379994719194\n0.0 MB moved after the first step\n");
    EXPECT_EQ(output("boundary_elements"),
              "1 / rcond 512.000\nN: error 0.000000000000\nT: error 0.000000000000\nC: error 0.000000000000\n");
    EXPECT_EQ(output("least_squares"),
              "parabola: 1.000000 2.000000 3.000000\nx + 2y + 2z = 9: 1.000000 2.000000 2.000000\n"
              "repeated column: the matrix is rank-deficient\n");
  }
};

TEST_F(Examples, WithoutAGpu) { run_all("TILERY_DEVICES=cpu"); }

class ExamplesWithGpu : public Examples {
  void SetUp() override { need_gpu(); }
};

// With these variables the driver takes neither our machine code nor our PTX.
TEST_F(ExamplesWithGpu, BuildWithoutCodeForTheCardSaysSo) {
  const std::string solve = "CUDA_FORCE_PTX_JIT=1 CUDA_DISABLE_PTX_JIT=1 tilery solve --random 1000";
  const Run forced = run("TILERY_DEVICES=gpu " + solve);
  EXPECT_EQ(forced.code, 3);
  EXPECT_THAT(forced.err, HasSubstr("this build has no code for the card"));
  EXPECT_THAT(run(solve).out, HasSubstr(" 0 gpu"));
}

TEST_F(ExamplesWithGpu, Alone) { run_all("TILERY_DEVICES=gpu"); }

}  // namespace
}  // namespace tilery::test
