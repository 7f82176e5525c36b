// The machines, plans and memories on which each test runs.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <memory>
#include <string>

#include "tests/dense.hpp"

namespace tilery::test {

enum class Memory { pageable, pinned, device };

bool has_gpu();
Index free_gpu_bytes();
Index thread_count();
bool sanitized();
std::shared_ptr<void> allocate(Memory memory, std::size_t bytes);
void copy_bytes(void* to, const void* from, std::size_t bytes);
/// Copies after a while, on a new non-blocking stream, which it gives.
std::shared_ptr<void> copy_later(void* to, const void* from, std::size_t bytes);

/// Skips the test, or fails it if TILERY_REQUIRE_GPU=1. For SetUp().
void need_gpu();

struct Arrangement {
  std::string name;
  Settings settings;
  Memory memory = Memory::pageable;
  bool odd_ld = false;  // else columns are aligned

  /// 0, 1, and sizes on both sides of the tile's edge.
  [[nodiscard]] std::vector<Index> sizes() const;
  /// Over three tiles, and ragged.
  [[nodiscard]] Index size() const { return sizes().back(); }
};

struct Cpu {
  static std::vector<Arrangement> arrangements();
};
struct Gpu {
  static std::vector<Arrangement> arrangements();
};

void run_under(const std::vector<Arrangement>& arrangements, const std::function<void(const Arrangement&)>& test);

/// A matrix in the user's memory, which ends with its last element. The padding must stay as it is.
template <class T>
class Array {
 public:
  Array(const Dense<T>& content, Memory memory, bool odd_ld = false)
      : rows_(content.rows),
        cols_(content.cols),
        ld_(rows_ + 2 + (rows_ + (odd_ld ? 1 : 0)) % 2),
        size_(content.values.empty() ? 0 : ld_ * (cols_ - 1) + rows_),
        memory_(allocate(memory, size_ * sizeof(T))) {
    set(content);
  }
  Array(const Dense<T>& content, const Arrangement& on) : Array(content, on.memory, on.odd_ld) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] Index ld() const { return ld_; }
  /// A new loan each time.
  [[nodiscard]] Matrix<T> lend() const { return Matrix<T>::borrow(data(), rows_, cols_, ld_); }

  void set(const Dense<T>& content) const {
    std::vector<T> all(size_, padding);
    content.for_each([&](Index i, Index j) { all[i + j * ld_] = content(i, j); });
    copy_bytes(data(), all.data(), size_ * sizeof(T));
  }

  [[nodiscard]] Dense<T> get() const {
    std::vector<T> all(size_);
    copy_bytes(all.data(), data(), size_ * sizeof(T));
    Index changed = 0;
    for (Index i = 0; i < size_; ++i) changed += i % ld_ >= rows_ && all[i] != padding ? 1 : 0;
    EXPECT_EQ(changed, 0) << "elements of the padding";
    return Dense<T>::of(rows_, cols_, [&](Index i, Index j) { return all[i + j * ld_]; });
  }

 private:
  static constexpr T padding = std::numeric_limits<decltype(std::abs(T{}))>::max();  // ruins any result that reads it
  Index rows_, cols_, ld_, size_;
  std::shared_ptr<void> memory_;
};

/// Passes if `run` returns true and nothing is printed.
template <class Run>
void in_new_process(Run run) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(run() && !testing::Test::HasFailure() ? 0 : 1), testing::ExitedWithCode(0), "^$");
}

template <class Run>
Statistics cost_of(Run run) {
  const Statistics before = statistics();
  run();
  const Statistics after = statistics();
  return {after.cpu_tasks - before.cpu_tasks, after.gpu_tasks - before.gpu_tasks,
          after.vendor_calls - before.vendor_calls, after.bytes_moved - before.bytes_moved};
}

template <class T>
Matrix<T> owned(const Dense<T>& content) {
  Matrix<T> a(content.rows, content.cols);
  std::copy(content.values.begin(), content.values.end(), a.data());
  return a;
}

template <class T>
Dense<T> content(const Matrix<T>& a) {
  const T* data = a.data();
  return Dense<T>::of(a.rows(), a.cols(), [&](Index i, Index j) { return data[i + j * a.ld()]; });
}

template <class Precision, class Machine>
struct On {
  using T = Precision;
  using Where = Machine;
};
template <class... Ts>
using OnBoth = testing::Types<On<Ts, Cpu>..., On<Ts, Gpu>...>;
using Everywhere = OnBoth<float, double, std::complex<float>, std::complex<double>>;
using OnGpu =
    testing::Types<On<float, Gpu>, On<double, Gpu>, On<std::complex<float>, Gpu>, On<std::complex<double>, Gpu>>;

struct Names {
  template <class Parameter>
  static std::string GetName(int /*index*/) {  // NOLINT(readability-identifier-naming): GoogleTest's name
    const std::string precision = pick<typename Parameter::T>("s", "d", "c", "z");
    return precision + (std::is_same_v<typename Parameter::Where, Cpu> ? "Cpu" : "Gpu");
  }
};

/// Leaves the default settings behind.
class WithSettings : public testing::Test {
 protected:
  void TearDown() override { configure({}); }
};

class WithGpu : public WithSettings {
 protected:
  void SetUp() override { need_gpu(); }
};

class TwoNodes : public WithSettings {
  void SetUp() override {
    if (std::getenv("STARPU_USE_NUMA") == nullptr) GTEST_SKIP() << "these run in the test two-memory-nodes";
  }
};

template <class Parameter>
class Arranged : public std::conditional_t<std::is_same_v<typename Parameter::Where, Gpu>, WithGpu, WithSettings> {
 protected:
  /// Calls test(arrangement) under each, up to the first that fails.
  static void for_each_arrangement(const std::function<void(const Arrangement&)>& test) {
    run_under(Parameter::Where::arrangements(), test);
  }
};

template <class... Values>
std::string label(const Values&... values) {
  std::string text;
  ((text += std::to_string(static_cast<Index>(values)) + " "), ...);
  return text;
}

inline constexpr std::array uplos{Uplo::lower, Uplo::upper};
inline constexpr std::array sides{Side::left, Side::right};
inline constexpr std::array ops{Op::none, Op::transpose, Op::adjoint};
inline constexpr std::array diags{Diag::non_unit, Diag::unit};

}  // namespace tilery::test
