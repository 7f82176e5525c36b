// The drop-in under default settings. tests/lapack_suites.sh tests every routine of it.
#include <dlfcn.h>

#include <bit>

#include "tests/programs.hpp"

namespace tilery::test {
namespace {

template <class... Arguments>
void call_symbol(const char* symbol, Arguments... arguments) {
  static void* library =
      dlopen((fs::canonical("/proc/self/exe").parent_path() / "../lib/libtilery_lapack.so").c_str(), RTLD_LAZY);
  ASSERT_NE(library, nullptr) << dlerror();
  reinterpret_cast<void (*)(Arguments...)>(dlsym(library, symbol))(arguments...);
}

TEST(DropIn, SmallCallsStayWithTheSystemsLibrary) {
  configure({.devices = Devices::cpu});
  const double one = 1;
  for (const int n : {20, 500}) {
    Dense<double> a(n, n, 1), c(n, n, 1);
    const Statistics cost = cost_of([&] {
      call_symbol("dgemm_", "N", "t", &n, &n, &n, &one, a.values.data(), &n, a.values.data(), &n, &one, c.values.data(),
                  &n);
    });
    EXPECT_EQ(cost.cpu_tasks > 0, n == 500);
    EXPECT_EQ(c, Dense<double>(n, n, n + 1));
  }
  configure({});
}

TEST(DropIn, SmallCallsEscapeTheFaultsOfOpenblas) {
  const int n = 2;
  const double one = 1, t = 0x1p-1030;
  int info = 0;
  std::array<int, 2> pivots{};
  Dense<double> a{{1, 0}, {0, nan}};
  call_symbol("dpotrf_", "L", &n, a.values.data(), &n, &info);
  EXPECT_EQ(info, 2);

  a = {{t, 0}, {t / 2, 1}};
  auto b = a;
  call_symbol("dtrsm_", "L", "L", "N", "N", &n, &n, &one, a.values.data(), &n, b.values.data(), &n);
  EXPECT_EQ(b, Dense<double>::identity(2));
  call_symbol("dgetrf_", &n, &n, a.values.data(), &n, pivots.data(), &info);
  EXPECT_EQ(a, (Dense<double>{{t, 0}, {0.5, 1}}));

  a = {{1, 2}, {3, 4}};
  double* same = a.values.data();
  call_symbol("cblas_dgemm", 101, 111, 111, n, n, n, 1.0, same, n, same, n, 0.0, same, n);
  EXPECT_EQ(a, (Dense<double>{{7, 10}, {15, 22}}));
}

TEST(DropIn, TinyFactorizationsReachTileryOnlyIfSuspect) {
  const int n = 2, ld = 3, one = 1;
  const double t = 0x1p-1030;
  int info = 0;
  std::array<int, 2> pivots{};
  Dense<double> a(0, 0), b(0, 0);
  const auto reaches_tilery = [&](const char* symbol, auto... arguments) {
    return cost_of([&] { call_symbol(symbol, arguments..., &info); }).cpu_tasks > 0;
  };
  const auto posv = [&](const char* uplo) {
    return reaches_tilery("dposv_", uplo, &n, &one, a.values.data(), &ld, b.values.data(), &ld);
  };
  const auto gesv = [&] {
    return reaches_tilery("dgesv_", &n, &one, a.values.data(), &ld, pivots.data(), b.values.data(), &ld);
  };

  // NaN in the other triangle and in the padding is no reason.
  a = {{4, nan}, {2, 5}, {nan, nan}};
  b = {{6}, {7}, {nan}};
  EXPECT_FALSE(posv("l"));
  EXPECT_TRUE(same(a, {{2, nan}, {1, 2}, {nan, nan}}));
  EXPECT_TRUE(same(b, {{1}, {1}, {nan}}));
  a = {{1, 1}, {2, 4}, {nan, nan}};
  b = {{2}, {6}, {nan}};
  EXPECT_FALSE(gesv());
  EXPECT_TRUE(same(b, {{1}, {1}, {nan}}));
  EXPECT_EQ(pivots, (std::array{2, 2}));

  // Tilery starts from the operands as they were.
  a = {{4, 2}, {7, nan}, {8, 9}};
  EXPECT_TRUE(posv("U"));
  EXPECT_EQ(info, 2);
  EXPECT_EQ(a.block(0, 0, 3, 1), (Dense<double>{{2}, {7}, {8}}));
  EXPECT_TRUE(same(b, {{1}, {1}, {nan}}));
  a = {{t / 2, 1}, {t, 0}, {8, 9}};
  b = {{1}, {t}, {7}};
  EXPECT_TRUE(gesv());
  EXPECT_EQ(a, (Dense<double>{{t, 0}, {0.5, 1}, {8, 9}}));
  EXPECT_EQ(b, (Dense<double>{{1}, {1}, {7}}));
}

TEST(DropIn, SmallSolveReadsPivotsThatLieInItsOutputFirst) {
  const int n = 2, two = 2;
  int info = 0;
  const auto a = Dense<float>::identity(n);
  const auto pivot = std::bit_cast<float>(2);
  Dense<float> b{{pivot, 5}, {pivot, 7}};
  const Statistics cost = cost_of(
      [&] { call_symbol("sgetrs_", "T", &n, &two, a.values.data(), &n, b.values.data(), b.values.data(), &n, &info); });
  EXPECT_GT(cost.cpu_tasks, 0);
  EXPECT_EQ(b, (Dense<float>{{pivot, 7}, {pivot, 5}}));
}

}  // namespace
}  // namespace tilery::test
