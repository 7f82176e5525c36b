// The drop-in under default settings. tests/lapack_suites.sh tests every routine of it.
#include <dlfcn.h>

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

}  // namespace
}  // namespace tilery::test
