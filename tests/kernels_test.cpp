// Shapes that reach each form of each GPU kernel.
#include "tests/checks.hpp"

namespace tilery::test {
namespace {

template <class Parameter>
using LargeKernels = Arranged<Parameter>;
TYPED_TEST_SUITE(LargeKernels, OnGpu, Names);

const Arrangement& use(const Arrangement& on) {
  configure(on.settings);
  return on;
}

const Arrangement aligned{"aligned", {}, Memory::device};
const Arrangement unaligned{"unaligned", {}, Memory::device, true};
const Arrangement tables{"tables", {.devices = Devices::gpu, .tile = 200}};
const Arrangement plain{"plain", {.kernels = tilery::Kernels::plain}, Memory::device};

TYPED_TEST(LargeKernels, GemmInLargeBlocks) {
  using T = typename TypeParam::T;
  for (const Arrangement& on : {aligned, unaligned}) {
    for (const Op op_a : {Op::none, Op::adjoint}) {
      for (const Op op_b : {Op::none, Op::adjoint}) check_gemm<T>(use(on), op_a, op_b, 1407, 1531, 131);
    }
    for (const Uplo uplo : uplos) check_syrk<T>(use(on), uplo, Op::none, 2815, 77);
  }
}

TYPED_TEST(LargeKernels, GemmInSkinnyBlocks) {
  using T = typename TypeParam::T;
  for (const Arrangement& on : {aligned, unaligned, tables}) {
    for (const Op op_a : {Op::none, Op::transpose}) {
      for (const Op op_b : {Op::none, Op::transpose}) {
        check_gemm<T>(use(on), op_a, op_b, 639, 32, 600);
        check_gemm<T>(use(on), op_a, op_b, 95, 1023, 70);
      }
    }
  }
}

TYPED_TEST(LargeKernels, GemmWithAShortLastWave) {
  using T = typename TypeParam::T;
  check_gemm<T>(use(aligned), Op::none, Op::transpose, 1530, 1470, 700);                   // 144 large blocks
  for (const Uplo uplo : uplos) check_syrk<T>(use(unaligned), uplo, Op::none, 2000, 700);  // 136
}

TYPED_TEST(LargeKernels, GemmWithLongDepth) {
  using T = typename TypeParam::T;
  check_gemm<T>(use(aligned), Op::none, Op::none, 1500, 1400, 200, -2, 1);  // added by the copy engine
  check_gemm<T>(use(aligned), Op::none, Op::none, 2040, 2040, 1100);        // some thread blocks get no work
  for (const Arrangement& on : {aligned, unaligned}) {
    check_gemm<T>(use(on), Op::transpose, Op::none, 70, 3, 20001);
    check_gemm<T>(use(on), Op::none, Op::none, 1000, 1, 1500, 1, 0);
    check_syrk<T>(use(on), Uplo::upper, Op::transpose, 130, 5000);
  }
}

TYPED_TEST(LargeKernels, Trsm) {
  using T = typename TypeParam::T;
  for (const Arrangement& on : {aligned, unaligned}) {
    for (const Side side : {Side::left, Side::right}) {
      for (const Uplo uplo : uplos) {
        for (const Op op : {Op::none, Op::transpose}) {
          check_trsm<T>(use(on), side, uplo, op, Diag::non_unit, 70, 13001);
          for (const Index others : {1, 3, 20}) {
            check_trsm<T>(use(on), side, uplo, op, Diag::non_unit, 701, others);
          }
        }
      }
    }
  }
  for (const Uplo uplo : uplos) check_trsm<T>(use(aligned), Side::left, uplo, Op::none, Diag::unit, 1100, 4001);
}

TYPED_TEST(LargeKernels, TrtriAndPotrfOfLargeTiles) {
  using T = typename TypeParam::T;
  const Arrangement one_tile{"one tile", {.tile = 2000}, Memory::device};
  for (const Uplo uplo : uplos) {
    check_trtri<T>(use(one_tile), uplo, Diag::non_unit, 1101);
    check_potrf<T>(use(aligned), uplo, 1300);
    check_potrf<T>(use(unaligned), uplo, 701);
  }
}

TYPED_TEST(LargeKernels, ManyRowSwapsRewriteTheirColumns) {
  using T = typename TypeParam::T;
  const Index n = 700;
  const auto b = Dense<T>::random(n, 300);
  const auto rows = Dense<Index>::of(n, 1, [](Index i, Index) { return (i * i + 3) % n + 1; });
  auto swapped = b;
  swapped.for_each([&](Index i, Index j) { std::swap(swapped(i, j), swapped(rows(i, 0) - 1, j)); });
  for (const Arrangement& on : {unaligned, tables}) {
    const Array<T> a(Dense<T>::identity(n), use(on));
    const Array<Index> pivots(rows, on);
    const Array<T> x(b, on);
    getrs(Op::none, a.lend(), pivots.lend(), x.lend()).wait();
    EXPECT_TRUE(same(x.get(), swapped));
    getrs(Op::transpose, a.lend(), pivots.lend(), x.lend()).wait();
    EXPECT_TRUE(same(x.get(), b));
  }
}

TYPED_TEST(LargeKernels, PanelsOfEveryHeight) {
  using T = typename TypeParam::T;
  for (const Arrangement& on : {aligned, plain}) {
    for (const auto& [m, n] : {std::pair{600, 600},
                               {2049, 150},
                               {4097, 270},
                               {8193, 70},
                               {16385, 35},
                               {32769, 35},
                               {70001, 19},
                               {140001, 11}}) {
      check_getrf<T>(use(on), m, n);
    }
  }
  check_getrf<T>(use(unaligned), 300001, 11);
  check_getrf<T>(use(tables), 30001, 20);
}

TYPED_TEST(LargeKernels, QrPanelsOfEveryHeight) {
  using T = typename TypeParam::T;
  for (const Arrangement& on : {unaligned, plain}) {
    for (const auto& [m, n] : {std::pair{700, 600}, {4097, 70}, {20001, 35}, {60001, 35}, {250001, 19}}) {
      check_geqrf(use(on), Dense<T>::random(m, n));
    }
  }
  check_geqrf(use(aligned), Dense<T>::random(900001, 11));
  check_geqrf(use(tables), Dense<T>::random(30001, 20));
}

}  // namespace
}  // namespace tilery::test
