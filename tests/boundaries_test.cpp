// Each GPU kernel just under, at and just over the sizes of its blocks, on operands that fill their allocations
// exactly. Under compute-sanitizer's memcheck, any access outside an operand then shows.
#include "tests/draws.hpp"
#include "tests/twin.hpp"

namespace tilery::test {
namespace {

class BoundaryRuns {
 public:
  explicit BoundaryRuns(char type) : type_(type), draws_(type), parts_(is_real(type) ? 1 : 2) {}

  void gemm() {
    const Index small = 64 / parts_, large = 128 / parts_;
    for (const Index d : steps) {
      for (const Settings& settings : {Settings{}, plain}) {
        configure(settings);
        products(small + d, small + d, 16 + d);
        products(2 * small + d, small - d, 48 - d);
        products(128 + d, 32 + d, 16 + d);  // skinny blocks
        products(32 + d, 128 + d, 16 + d);
        products(small + d, 8 + d, 512 + d);  // the depth is split
      }
      configure({.gemm_sms = 2});
      products(large + d, large + d, 16 + d);
      products(2 * large + d, large - d, 96 + d);
      products(2 * large + d, 2 * large + d, 512 + d);
      configure({.kernels = Kernels::cublas});
      products(small + d, small - d, 16 + d);
    }
  }

  void triangles() {
    const Index block = 64 / parts_, thin = 4 / parts_;
    for (const Index d : steps) {
      for (const Index n : {8 + d, block + d, 2 * block + d}) {
        for (const Uplo uplo : uplos) {
          Call call = draws_.call("trsm", type_);
          call.uplo = uplo;
          for (const Op op : {Op::none, Op::adjoint}) {
            call.op = op;
            for (const Index others : {thin + d, block + d}) {
              call.side = Side::left;
              check(call, n, others);
              call.side = Side::right;
              check(call, others, n);
            }
          }
          check({.routine = "potrf", .type = type_, .uplo = uplo}, n, n);
        }
      }
      configure(plain);
      for (const char* routine : {"trsm", "potrf"}) check(routine, 2 * block + d, 2 * block + d);
      configure({});
      check("trtri", 256 + d, 256 + d);  // whose diagonal is checked by that many threads
    }
  }

  void lu() {
    for (const Index d : steps) {
      for (const Settings& settings : {Settings{}, plain}) {
        configure(settings);
        for (const Index n : {32 / parts_ + d, 128 + d}) check("getrf", n, n);
        check("getrf", 1024 + d, 16 / parts_ + d);
      }
      // Where the team changes: clusters, then grids on a card of 132 SMs, then streaming.
      configure({});
      for (const Index m : {256, 2048, 8192, 16384, 32768, 132 * 1024, 132 * 2048}) check("getrf", m + d, 8 + d);
    }
  }

  // Batches of swaps, moved one by one and gathered.
  void row_swaps() {
    for (const Index d : steps) {
      for (const auto& [n, cols] : {std::pair<Index, Index>{512 + d, 4 + d}, {1024 + d, 257 + d}}) {
        const auto pivots = Values::of(n, 1, [&, n = n](Index, Index) { return 1 + draws_.below(n); });
        check(draws_.call("getrs", type_), {draws_.dominant(n, n), pivots, draws_.uniform(n, cols)});
      }
    }
  }

  void qr() {
    const Index width = 32 / parts_;
    for (const Index d : steps) {
      for (const Settings& settings : {Settings{}, plain}) {
        configure(settings);
        for (const Index m : {width + d, 512 + d, 4096 + d}) check("geqrf", m, width + d);
      }
      configure({});
      for (const Index m : {1 << 14, 1 << 16, 1 << 18}) check("geqrf", m + d, 8 / parts_ + d);
      check("geqrf", (1 << 20) + d, 3);  // streamed
      check("geqrf", 300, 256 + d);      // all sizes of the weights' kernel
      check("unmqr", 64 + d, 64 - d, 32 + d);
    }
  }

  void elements() {
    for (const Index d : steps) {
      for (const Op op : ops) check({.routine = "add", .type = type_, .op = op, .beta = 1}, 32 + d, 64 - d);
      check("fill_random", 32 + d, 4 + d);
      check("dot", 256 + d, 8 + d);
      for (const Norm which : {Norm::one, Norm::infinity}) {
        check({.routine = "lange", .type = type_, .norm = which}, 2048 + d, 8 + d);
        check({.routine = "lange", .type = type_, .norm = which}, 8 + d, 256 + d);
      }
      for (const char* routine : {"trmm", "lauum", "trtri"}) {  // with NaN for them to repair
        const Call call = draws_.call(routine, type_);
        std::vector<Values> operands = draws_.operands(call, 32 + d, 32 + d, 0);
        operands.back()(9, 8) = operands.back()(8, 9) = nan;
        check(call, operands);
      }
      // Conversions, and updates that are large enough to be split into halves.
      if (!is_single(type_)) check("gesv_mixed", 1025 + d, 1);
    }
  }

  // Only operands from the host lie in pieces. A table of over 128 does not fit among a kernel's parameters.
  void tables() {
    memory_ = Memory::pinned;
    configure({.devices = Devices::gpu, .tile = 8});
    for (const Index d : steps) check("add", 128 + d, 64);
    configure({.devices = Devices::gpu, .tile = 33});
    for (const char* routine : {"gemm", "trsm", "potrf", "getrf", "geqrf"}) check(routine, 67, 66, 65);
  }

 private:
  static constexpr std::array<Index, 3> steps{-1, 0, 1};
  static inline const Settings plain{.kernels = Kernels::plain};

  void check(const Call& call, const std::vector<Values>& operands) const {
    Twin twin;
    const auto [submitted, wanted] = twin.run(call, twin.add(call, operands, {memory_}));
    EXPECT_TRUE(twin.agrees());
    EXPECT_LE(std::abs(submitted.value - wanted.value), twin.tolerance(type_, std::abs(wanted.value))) << twin.log();
  }
  void check(const Call& call, Index m, Index n, Index k = 0) { check(call, draws_.operands(call, m, n, k)); }
  void check(const char* routine, Index m, Index n, Index k = 0) { check(draws_.call(routine, type_), m, n, k); }

  // Each way that the factors can lie, and a triangle.
  void products(Index m, Index n, Index k) {
    for (const Op op : {Op::none, Op::adjoint}) {
      for (const Op op_b : {Op::none, Op::transpose}) {
        Call call = draws_.call("gemm", type_);
        call.op = op;
        call.op_b = op_b;
        if (op == Op::none) call.beta = op_b == Op::none ? 1 : 0;  // these have their own ways to store
        check(call, m, n, k);
      }
    }
    check("syrk", m, m, k);
  }

  char type_;
  Draws draws_;
  Memory memory_ = Memory::device;
  Index parts_;  // complex blocks have half the side
};

template <class Parameter>
class Boundaries : public Arranged<Parameter> {
 protected:
  BoundaryRuns runs{letter<typename Parameter::T>};
};
TYPED_TEST_SUITE(Boundaries, OnGpu, Names);

TYPED_TEST(Boundaries, Gemm) { this->runs.gemm(); }
TYPED_TEST(Boundaries, Triangles) { this->runs.triangles(); }
TYPED_TEST(Boundaries, Lu) { this->runs.lu(); }
TYPED_TEST(Boundaries, RowSwaps) { this->runs.row_swaps(); }
TYPED_TEST(Boundaries, Qr) { this->runs.qr(); }
TYPED_TEST(Boundaries, Elements) { this->runs.elements(); }
TYPED_TEST(Boundaries, Tables) { this->runs.tables(); }

}  // namespace
}  // namespace tilery::test
