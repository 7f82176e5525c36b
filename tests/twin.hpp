// Buffers in which calls run twice: in Tilery without waits, and in order on the reference libraries.
#pragma once

#include <deque>

#include "tests/calls.hpp"
#include "tests/setups.hpp"

namespace tilery::test {

/// Where a buffer lies. Its margin is rows above and below it, and columns before and after it, that nothing may touch.
struct Home {
  Memory memory = Memory::pageable;
  bool owned = false;
  Index margin = 0;
};

class Twin {
 public:
  /// A block of a buffer, perhaps transposed.
  struct View {
    detail::View matrix;
    std::size_t buffer;
    Index row, col;  // in the buffer, with its margin

    [[nodiscard]] Index rows() const { return matrix.rows(); }
    [[nodiscard]] Index cols() const { return matrix.cols(); }
    [[nodiscard]] View block(Index top, Index left, Index height, Index width) const;
    [[nodiscard]] View transposed() const;
  };

  /// A new buffer. Its type is that of the calls, or l for pivots.
  View add(char type, const Values& values, const Home& home);

  /// A new buffer for each operand of a call.
  std::vector<View> add(const Call& call, const std::vector<Values>& operands, const Home& home);

  /// The same elements in a loan of their own, if they are borrowed.
  View borrowed_again(const View& view);

  struct Outcome {
    Submitted submitted;
    Answer wanted;
  };
  Outcome run(const Call& call, const std::vector<View>& operands);

  /// What the reference libraries have made of it.
  [[nodiscard]] Values wanted(const View& view) const;
  /// Waits, and gives what Tilery has made of it.
  [[nodiscard]] Values got(const View& view) const;

  /// How far rounding may have taken a result of this size, or one of the largest size that has been written.
  [[nodiscard]] double tolerance(char type, double size = 0) const;

  /// Waits. What no call wrote must have its first bits, pivots must be equal, and other elements close.
  [[nodiscard]] testing::AssertionResult agrees() const;

  /// The calls so far, a line each.
  [[nodiscard]] const std::string& log() const { return log_; }

 private:
  struct Buffer {
    char type;
    Values wanted;
    std::vector<bool> written;
    std::shared_ptr<void> memory;  // if it is borrowed
    detail::View whole;
  };

  [[nodiscard]] static Values read(const Buffer& buffer);

  std::deque<Buffer> buffers_;
  std::vector<detail::View> loans_;  // the end of one would wait
  double largest_ = 1;
  std::string log_;
};

}  // namespace tilery::test
