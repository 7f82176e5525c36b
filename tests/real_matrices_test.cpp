// The SuiteSparse matrices in TILERY_TEST_DATA.
#include <nlohmann/json.hpp>

#include "bench/lapacke.hpp"
#include "interfaces/cli/formats.hpp"
#include "tests/programs.hpp"

namespace tilery::test {
namespace {

using nlohmann::json;

class RealMatrices : public Programs {
 protected:
  void SetUp() override {
    const char* data = std::getenv("TILERY_TEST_DATA");
    if (data == nullptr || !fs::exists(fs::path(data) / "matrices")) {
      GTEST_SKIP() << "TILERY_TEST_DATA names no folder with matrices/";
    }
    matrices_ = fs::absolute(data) / "matrices";
  }

  struct Expected {
    std::string path, method, sign, logabsdet, rcond;
  };

  [[nodiscard]] std::vector<Expected> expected() const {
    std::vector<Expected> all;
    for (const std::string& line : split(read(matrices_ / "expected.csv"), '\n')) {
      const auto fields = split(line, ',');
      all.push_back({matrices_ / fields.at(0), fields.at(2), fields.at(3), fields.at(4), fields.at(5)});
    }
    all.erase(all.begin());
    EXPECT_EQ(all.size(), 9);
    return all;
  }

  void solve_all(const std::string& environment, bool on_cpus, bool on_gpu) const {
    for (const Expected& wanted : expected()) {
      SCOPED_TRACE(environment + " " + wanted.path);
      const Run done = run(fmt::format("{} tilery solve --json '{}' -o x.mtx", environment, wanted.path));
      const json report = json::parse(done.out);
      const bool singular = wanted.sign == "0";
      EXPECT_EQ(done.code, singular ? 1 : 0) << done.err;
      EXPECT_EQ(report["method"], wanted.method);
      EXPECT_EQ(report["tasks"]["cpu"] > 0, on_cpus);
      EXPECT_EQ(report["tasks"]["gpu"] > 0, on_gpu);
      if (!wanted.sign.empty()) {
        EXPECT_EQ(report["sign"], std::stoi(wanted.sign));
      }
      if (singular) continue;
      EXPECT_LT(report["residual"].get<double>(), 1e-14);
      if (wanted.method == "qr") {
        expect_least_squares(wanted.path);
      } else {
        EXPECT_NEAR(report["logabsdet"].get<double>(), std::stod(wanted.logabsdet), 1e-6);
      }
    }
  }

 private:
  static Dense<double> load(const std::string& path) { return content(std::get<0>(cli::read_matrix(path)).matrix()); }

  // For B = A times ones.
  void expect_least_squares(const std::string& path) const {
    auto a = load(path);
    Dense<double> x(std::max(a.rows, a.cols), 1);
    x.put(0, 0, a * Dense<double>(a.cols, 1, 1));
    const int m = static_cast<int>(a.rows);
    ASSERT_EQ(LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', m, static_cast<int>(a.cols), 1, a.values.data(), m, x.values.data(),
                            static_cast<int>(x.rows)),
              0);
    EXPECT_LT(combine(1.0, load(folder / "x.mtx"), -1.0, x).norm(), 1e-9 * x.norm());
  }

  fs::path matrices_;
};

TEST_F(RealMatrices, HaveTheirConditionNumbers) {
  for (const Expected& wanted : expected()) {
    if (wanted.rcond.empty() || wanted.sign == "0") continue;
    const double rcond =
        std::visit([](const auto& a) { return LU(a.matrix()).rcond(); }, cli::read_matrix(wanted.path));
    // Those given are exact. An estimate can only be higher, as LAPACK's is for young1c.
    EXPECT_THAT(rcond / std::stod(wanted.rcond), testing::AllOf(testing::Gt(0.95), testing::Lt(2))) << wanted.path;
  }
}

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
