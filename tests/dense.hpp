// Plain host matrices, and the residuals by which the tests judge.
#pragma once

#include <gtest/gtest.h>
#include <tilery/tilery.hpp>

#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "bench/cblas_options.hpp"

namespace tilery::test {

using bench::is_complex, bench::pick;

inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr double largest_ratio = 30;  // as in LAPACK's tests

template <class T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

/// A real type drops the imaginary part.
template <class T>
T number(double re, double im = 0) {
  if constexpr (is_complex<T>) return T(re, im);
  return static_cast<T>(re);
}

template <class T>
T conjugate(T x) {
  if constexpr (is_complex<T>) return std::conj(x);
  return x;
}

template <class T>
struct Dense {
  Index rows = 0, cols = 0;
  std::vector<T> values;

  Dense(Index rows, Index cols, T value = T{}) : rows(rows), cols(cols), values(rows * cols, value) {}

  /// By rows.
  Dense(std::initializer_list<std::initializer_list<T>> lines) : Dense(std::ssize(lines), std::ssize(*lines.begin())) {
    for_each([&](Index i, Index j) { (*this)(i, j) = lines.begin()[i].begin()[j]; });
  }

  template <class Value>
  static Dense of(Index rows, Index cols, Value value) {
    Dense result(rows, cols);
    result.for_each([&](Index i, Index j) { result(i, j) = static_cast<T>(value(i, j)); });
    return result;
  }

  static Dense identity(Index n) {
    return of(n, n, [](Index i, Index j) { return i == j; });
  }

  /// Uniform in (-1, 1). Each call gives other values, and each run the same.
  static Dense random(Index rows, Index cols) {
    thread_local std::mt19937_64 generator(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    const auto draw = [] { return static_cast<double>(generator() >> 11) * 0x1p-52 - 1; };
    return of(rows, cols, [&](Index, Index) { return is_complex<T> ? number<T>(draw(), draw()) : number<T>(draw()); });
  }

  /// Hermitian and positive definite.
  static Dense definite(Index n) {
    Dense a = random(n, n).mirrored(Uplo::lower, Op::adjoint);
    for (Index i = 0; i < n; ++i) a(i, i) += number<T>(2 + 2 * std::sqrt(n));
    return a;
  }

  /// Both triangles are well conditioned, with this diagonal or with ones.
  static Dense triangular(Index n) {
    const Dense a = random(n, n);
    return of(n, n, [&](Index i, Index j) {
      return i == j ? number<T>(std::copysign(1.0, std::real(a(i, j)))) + a(i, j)
                    : a(i, j) / number<T>(std::sqrt(is_complex<T> ? 2 * n : n));
    });
  }

  T& operator()(Index i, Index j) { return values[i + j * rows]; }
  const T& operator()(Index i, Index j) const { return values[i + j * rows]; }
  bool operator==(const Dense&) const = default;

  template <class Visit>
  void for_each(Visit visit) const {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) visit(i, j);
    }
  }

  [[nodiscard]] Dense block(Index row, Index col, Index height, Index width) const {
    return of(height, width, [&](Index i, Index j) { return (*this)(row + i, col + j); });
  }

  void put(Index row, Index col, const Dense& block) {
    block.for_each([&](Index i, Index j) { (*this)(row + i, col + j) = block(i, j); });
  }

  /// One triangle, with `other` elsewhere. For Diag::unit the diagonal is `unit`.
  [[nodiscard]] Dense triangle(Uplo uplo, Diag diag = Diag::non_unit, T other = T{0}, T unit = T{1}) const {
    return of(rows, cols, [&](Index i, Index j) {
      if (i == j) return diag == Diag::unit ? unit : (*this)(i, j);
      return (i > j) == (uplo == Uplo::lower) ? (*this)(i, j) : other;
    });
  }

  /// The symmetric or Hermitian matrix with this triangle.
  [[nodiscard]] Dense mirrored(Uplo uplo, Op mirror) const {
    return of(rows, cols, [&](Index i, Index j) {
      if (i == j && mirror == Op::adjoint) return T(std::real((*this)(i, j)));
      if ((i > j) == (uplo == Uplo::lower)) return (*this)(i, j);
      return mirror == Op::adjoint ? conjugate((*this)(j, i)) : (*this)(j, i);
    });
  }

  /// Multiplies element (i, j) by 2^power(i, j).
  template <class Power>
  [[nodiscard]] Dense scaled(Power power) const {
    return of(rows, cols, [&](Index i, Index j) { return (*this)(i, j) * std::ldexp(Real<T>{1}, power(i, j)); });
  }

  /// The triangle as a routine gets it: with NaN in all that it must not use.
  [[nodiscard]] Dense only(Uplo uplo, Diag diag = Diag::non_unit) const { return triangle(uplo, diag, nan, nan); }

  /// The one-norm; NaN if any element is.
  [[nodiscard]] double norm() const {
    double result = 0;
    for (Index j = 0; j < cols; ++j) {
      double sum = 0;
      for (Index i = 0; i < rows; ++i) sum += std::abs((*this)(i, j));
      result = sum > result || std::isnan(sum) ? sum : result;
    }
    return result;
  }

  friend std::ostream& operator<<(std::ostream& out, const Dense& a) {
    return out << a.rows << " x " << a.cols << ", by columns " << testing::PrintToString(a.values);
  }
};

template <class T>
Dense<T> with_op(Op op, const Dense<T>& a) {
  if (op == Op::none) return a;
  return Dense<T>::of(a.cols, a.rows,
                      [&](Index i, Index j) { return op == Op::adjoint ? conjugate(a(j, i)) : a(j, i); });
}

template <class T>
Dense<T> combine(T alpha, const Dense<T>& a, T beta, const Dense<T>& b) {
  return Dense<T>::of(a.rows, a.cols, [&](Index i, Index j) { return alpha * a(i, j) + beta * b(i, j); });
}

template <class T>
Dense<T> operator*(const Dense<T>& a, const Dense<T>& b) {
  Dense<T> c(a.rows, b.cols);
  const int m = static_cast<int>(a.rows);
  const int k = static_cast<int>(a.cols);
  if (c.values.empty() || k == 0) return c;
  const bench::cblas::One<T> one;
  const auto gemm = BENCH_PICK(cblas_, gemm);
  gemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, static_cast<int>(b.cols), k, one, a.values.data(), m,
       b.values.data(), k, one, c.values.data(), m);
  return c;
}

/// Whether |a - b| / (size * scale * epsilon) is small. A NaN fails.
template <class T>
testing::AssertionResult close(const Dense<T>& a, const Dense<T>& b, Index size, double scale) {
  const double error = combine(T{1}, a, T{-1}, b).norm();
  const double ratio = error == 0 ? 0 : error / (static_cast<double>(std::max<Index>(1, size)) * scale * epsilon<T>);
  return ratio < largest_ratio ? testing::AssertionSuccess()
                               : testing::AssertionFailure() << "the error ratio is " << ratio;
}

/// Equal, NaN included.
template <class T>
testing::AssertionResult same(const Dense<T>& got, const Dense<T>& wanted) {
  for (std::size_t i = 0; i < wanted.values.size(); ++i) {
    const T a = got.values.at(i);
    const T b = wanted.values[i];
    if (a != b && !(std::isnan(std::abs(a)) && std::isnan(std::abs(b)))) {
      const auto at = static_cast<Index>(i);
      return testing::AssertionFailure() << "(" << at % got.rows << ", " << at / got.rows << ") is " << a << ", not "
                                         << b;
    }
  }
  return testing::AssertionSuccess();
}

/// Whether X solves A X = B.
template <class T>
testing::AssertionResult solves(const Dense<T>& a, const Dense<T>& x, const Dense<T>& b) {
  return close(a * x, b, a.rows, a.norm() * x.norm());
}

/// U S V^H, with singular values that fall evenly from 1 to 1 / condition. If `hermitian`, V is U.
template <class T>
Dense<T> conditioned(Index rows, Index cols, double condition, bool hermitian = false) {
  const auto last = static_cast<double>(std::max<Index>(1, std::min(rows, cols) - 1));
  auto a = Dense<T>::of(
      rows, cols, [&](Index i, Index j) { return i == j ? std::pow(condition, static_cast<double>(-i) / last) : 0; });
  const auto reflect = [](const Dense<T>& v, const Dense<T>& b) {
    const auto w = with_op(Op::adjoint, v);
    return combine(T{1}, b, T{-2} / (w * v)(0, 0), v * (w * b));
  };
  for (int turn = 0; turn < 3 && !a.values.empty(); ++turn) {
    const auto left = Dense<T>::random(rows, 1);
    a = with_op(Op::adjoint,
                reflect(hermitian ? left : Dense<T>::random(cols, 1), with_op(Op::adjoint, reflect(left, a))));
  }
  return hermitian ? a.mirrored(Uplo::lower, Op::adjoint) : a;
}

}  // namespace tilery::test
