// The classic mistakes with GPU libraries, each with its closed-form answer. Small numerical ones are in
// edges_test.cpp.
#include "tests/twin.hpp"

namespace tilery::test {
namespace {

template <class Option, class T>
concept GemmTakes = requires(Option op, Matrix<T> a) {
  gemm(op, op, 1, a, a, 0, a);
};
template <class T>
constexpr bool only_enums_compile =
    GemmTakes<Op, T> && !GemmTakes<char, T> && !GemmTakes<CBLAS_TRANSPOSE, T> && !GemmTakes<Uplo, T>;
static_assert(only_enums_compile<float> && only_enums_compile<double> && only_enums_compile<std::complex<float>> &&
              only_enums_compile<std::complex<double>>);

bool all_equal(const Values& a, double value) {
  return std::all_of(a.values.begin(), a.values.end(), [&](Widest element) { return element == value; });
}

void multiply_in_every_mix_of_memories(char type) {
  const std::array memories{Memory::pageable, Memory::pinned, Memory::device};
  for (int mix = 0; mix < 2 * 27; ++mix) {
    configure({.tile = mix < 27 ? 0 : 256});
    Twin twin;
    const auto a = twin.add(type, Values(400, 320, 1), {memories.at(mix % 3)});
    const auto b = twin.add(type, Values(320, 330, 2), {memories.at(mix / 3 % 3)});
    const auto c = twin.add(type, Values(400, 330, nan), {memories.at(mix / 9 % 3)});
    submit({"gemm", type}, {a.matrix, b.matrix, c.matrix});
    EXPECT_TRUE(all_equal(twin.got(c), 640)) << mix;

    const auto twos = twin.add(type, Values(330, 320, 2), {memories.at(mix / 3 % 3)});
    const auto square = c.block(0, 0, 330, 330);
    submit({"syr2k", type}, {a.block(0, 0, 330, 320).matrix, twos.matrix, square.matrix});
    EXPECT_TRUE(same(twin.got(square), Values(330, 330, 1280).triangle(Uplo::lower, Diag::non_unit, 640))) << mix;
  }
}

// A = A A, and then the same through transposed, partly overlapping and separately borrowed views.
void square_in_place(char type, Index n, Memory memory) {
  for (const bool shifted : {false, true}) {
    Twin twin;
    const auto all = twin.add(type, Values(n + 1, n + 1, 1), {memory});
    const auto a = all.block(0, 0, n, n);
    const auto b = shifted ? twin.borrowed_again(all.block(1, 1, n, n)).transposed() : a;
    submit({"gemm", type}, {a.matrix, b.matrix, a.matrix});
    EXPECT_TRUE(all_equal(twin.got(a), static_cast<double>(n))) << shifted;
  }
}

void add_products_through_changing_views(char type, Index n, Memory memory) {
  Twin twin;
  const auto ones = twin.add(type, Values(n, n, 1), {memory}), c = twin.add(type, Values(n, n), {memory});
  for (Index turn = 0; turn < 100; ++turn) {
    const Twin::View whole = turn % 3 == 0 ? c : turn % 3 == 1 ? c.transposed() : twin.borrowed_again(c);
    const Index cut = turn % 2 == 0 ? 0 : turn * 7 % n;
    for (const auto& [first, width] : {std::pair<Index, Index>{0, cut}, {cut, n - cut}}) {
      submit({.routine = "gemm", .type = type, .beta = 1},
             {ones.matrix, ones.matrix.block(0, first, n, width), whole.matrix.block(0, first, n, width)});
    }
  }
  EXPECT_TRUE(all_equal(twin.got(c), 100.0 * static_cast<double>(n)));
}

// The second and third dimensions of a grid end at 65535 blocks, and no block of ours is longer than 128.
void pass_the_limits_of_a_launch(char type, Memory memory) {
  constexpr Index length = 65536 * 128 + 1;
  for (const bool by_rows : {false, true}) {
    Twin twin;
    const auto stored = twin.add(type, by_rows ? Values(length, 2, 1) : Values(2, length, 1), {memory});
    const detail::View b = (by_rows ? stored.transposed() : stored).matrix;
    const detail::View a = twin.add(type, {{2, 0}, {0, 2}}, {memory}).matrix;
    const detail::View pivots = twin.add('l', {{2}, {2}}, {memory}).matrix;
    submit({.routine = "gemm", .type = type, .beta = 1}, {a, b, b});
    submit({.routine = "scale", .type = type, .alpha = 4}, {b.block(0, 0, 1, length)});
    submit({"getrs", type}, {a, pivots, b});
    EXPECT_EQ(submit({"lange", type}, {b}).value, 7.5);
    const Values got = twin.got(stored);
    const auto row = [&](Index i) { return by_rows ? got.block(0, i, length, 1) : got.block(i, 0, 1, length); };
    EXPECT_TRUE(all_equal(row(0), 1.5) && all_equal(row(1), 6)) << by_rows;
  }
}

// Cholesky of min(i, j) is all ones. Columns pass one by one, since the host may have no room for the matrix.
void factor_past_32_bit_offsets(char type, Index n, Memory memory) {
  const Index size = size_of(type);
  const auto owner = allocate(memory, n * n * size);
  auto* a = static_cast<std::byte*>(owner.get());
  const auto diagonal = [&](Index j) { return a + j * (n + 1) * size; };
  const std::vector<std::byte> ones = pack(type, Values(n, 1, 1));
  std::vector<std::byte> column(ones.size());
  for (Index j = 0; j < n; ++j) {
    const Index bytes = (n - j) * size;
    std::memcpy(column.data(), pack(type, Values(1, 1, static_cast<double>(j + 1))).data(), size);
    for (Index done = size; done < bytes; done *= 2) {
      std::memcpy(&column[done], column.data(), std::min(done, bytes - done));
    }
    copy_bytes(diagonal(j), column.data(), bytes);
  }
  const detail::View matrix = detail::View::borrow({a, n, n, n, size}, false);
  EXPECT_EQ(submit({"potrf", type}, {matrix}).result.info(), 0);

  for (Index j = 0; j < n; ++j) {
    copy_bytes(column.data(), diagonal(j), (n - j) * size);
    if (std::memcmp(column.data(), ones.data(), (n - j) * size) == 0) continue;
    ASSERT_TRUE(all_equal(unpack(type, column, n - j, 1), 1)) << j;  // a zero may have either sign
  }
}

template <class Parameter>
class Mistakes : public Arranged<Parameter> {
 protected:
  static constexpr char type = letter<typename Parameter::T>;
  static constexpr bool with_gpu = std::is_same_v<typename Parameter::Where, Gpu>;
};
TYPED_TEST_SUITE(Mistakes, Everywhere, Names);

TYPED_TEST(Mistakes, OutputIsAnInput) {
  square_in_place(this->type, 999, this->with_gpu ? Memory::device : Memory::pageable);
  this->for_each_arrangement([&](const Arrangement& on) { square_in_place(this->type, on.size(), on.memory); });
}

TYPED_TEST(Mistakes, StaleTilesBetweenCalls) {
  if (this->with_gpu) add_products_through_changing_views(this->type, 512, Memory::pageable);
  this->for_each_arrangement([&](const Arrangement& on) {
    add_products_through_changing_views(this->type, std::min<Index>(on.size(), 100), on.memory);
  });
}

template <class Parameter>
using GpuMistakes = Mistakes<Parameter>;
TYPED_TEST_SUITE(GpuMistakes, OnGpu, Names);

TYPED_TEST(GpuMistakes, OperandsInAnyMemory) { multiply_in_every_mix_of_memories(this->type); }

TYPED_TEST(GpuMistakes, NoSizeReachesALaunchLimit) { pass_the_limits_of_a_launch(this->type, Memory::device); }

TYPED_TEST(GpuMistakes, OffsetsHave64Bits) {
  constexpr Index n = 46341;  // the first whose square is over 2^31
  release_memory();
  if (free_gpu_bytes() < n * n * size_of(this->type) * 9 / 8) GTEST_SKIP() << "the GPU has too little free memory";
  factor_past_32_bit_offsets(this->type, n, Memory::device);
}

}  // namespace
}  // namespace tilery::test
