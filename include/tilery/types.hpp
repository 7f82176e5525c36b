// The vocabulary of the C++ API: sizes, precisions, options and errors.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#define TILERY_API __attribute__((visibility("default")))

namespace tilery {

using Index = std::int64_t;

/// The most rows or columns that a matrix may have.
inline constexpr Index largest_dimension = 2'000'000'000;
/// The most that ld * cols may be.
inline constexpr Index largest_span = Index{1} << 52;

/// The precisions that the library is built for.
template <class T>
concept DoubleScalar = std::same_as<T, double> || std::same_as<T, std::complex<double>>;
template <class T>
concept Scalar = DoubleScalar<T> || std::same_as<T, float> || std::same_as<T, std::complex<float>>;

/// The type of a scalar's parts.
template <class T>
using Real = decltype(std::abs(T{}));

/// For a parameter that takes whatever converts to the matrices' type.
template <class T>
using Value = std::type_identity_t<T>;

enum class Op { none, transpose, adjoint };
enum class Uplo { lower, upper };
enum class Side { left, right };
enum class Diag { non_unit, unit };
enum class Norm { one, infinity, max, frobenius };

/// Why a mixed-precision solver factored in double precision after all.
enum class Fallback { none, out_of_range, factorization_failed, no_convergence };

struct Refinement {
  Fallback fallback = Fallback::none;
  Index iterations = 0;
};

/// The base of all that Tilery throws, beside std::bad_alloc.
struct TILERY_API Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A wrong argument. No data has been touched.
class TILERY_API InvalidArgument : public Error {
 public:
  /// `argument` is a string literal.
  InvalidArgument(const char* argument, const std::string& message) : Error(message), argument_(argument) {}

  [[nodiscard]] const char* argument() const { return argument_; }

 private:
  const char* argument_;
};

/// A wrong setting, or one that this machine cannot meet. No data has been touched.
struct TILERY_API InvalidSetting : Error {
  using Error::Error;
};

/// The machine failed: a launch, a transfer or an allocation. Inputs that no output overlaps are unchanged.
class TILERY_API MachineError : public Error {
 public:
  explicit MachineError(const std::string& cause, bool untouched = false)
      : Error(cause + (untouched ? "; no operand was changed" : "; the outputs may have changed")),
        cause_length_(cause.size()),
        untouched_(untouched) {}

  [[nodiscard]] std::string_view cause() const { return {what(), cause_length_}; }
  /// Whether the outputs are unchanged too.
  [[nodiscard]] bool untouched() const { return untouched_; }

 private:
  std::size_t cause_length_;
  bool untouched_;
};

/// The host's memory ran out before a call began its work. After any other std::bad_alloc its outputs may have changed.
struct TILERY_API OutOfMemory : std::bad_alloc {
  [[nodiscard]] const char* what() const noexcept override { return "out of host memory; no operand was changed"; }
};

/// The matrix is singular, or not positive definite.
class TILERY_API NumericalError : public Error {
 public:
  NumericalError(const std::string& message, Index info) : Error(message), info_(info) {}

  /// LAPACK's info: the first pivot that failed, counted from 1.
  [[nodiscard]] Index info() const { return info_; }

 private:
  Index info_;
};

}  // namespace tilery
