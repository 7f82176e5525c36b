#include "tests/twin.hpp"

#include <bit>
#include <sstream>

namespace tilery::test {
namespace {

Values seen_through(const Twin::View& view, const Values& buffer) {
  const detail::Region& region = view.matrix.region;
  return with_op(view.matrix.transposed ? Op::transpose : Op::none,
                 buffer.block(view.row, view.col, region.rows, region.cols));
}

bool same_bits(Widest a, Widest b) {
  using Bits = std::array<std::uint64_t, 2>;
  return std::bit_cast<Bits>(a) == std::bit_cast<Bits>(b);
}

}  // namespace

Twin::View Twin::View::block(Index top, Index left, Index height, Index width) const {
  return {matrix.block(top, left, height, width), buffer, row + (matrix.transposed ? left : top),
          col + (matrix.transposed ? top : left)};
}

Twin::View Twin::View::transposed() const {
  View result = *this;
  result.matrix.transposed = !matrix.transposed;
  return result;
}

Twin::View Twin::add(char type, const Values& values, const Home& home) {
  // The margin has ordinary numbers, so that both reading it and adding to it show.
  const Index rows = values.rows + 2 * home.margin, cols = values.cols + 2 * home.margin;
  Values all = Values::of(rows, cols, [](Index i, Index j) { return 3 + (i + 2 * j) % 5; });
  all.put(home.margin, home.margin, values);
  const std::vector<std::byte> bytes = pack(type, all);
  Buffer& buffer = buffers_.emplace_back(Buffer{type, unpack(type, bytes, rows, cols), std::vector<bool>(rows * cols)});
  if (home.owned) {
    buffer.whole = detail::View::allocate(rows, cols, size_of(type));
  } else {
    buffer.memory = allocate(home.memory, bytes.size());
    auto* data = static_cast<std::byte*>(buffer.memory.get());
    buffer.whole = detail::View::borrow({data, rows, cols, std::max<Index>(1, rows), size_of(type)}, false);
  }
  copy_bytes(buffer.whole.region.data, bytes.data(), bytes.size());
  return View{buffer.whole, buffers_.size() - 1, 0, 0}.block(home.margin, home.margin, values.rows, values.cols);
}

std::vector<Twin::View> Twin::add(const Call& call, const std::vector<Values>& operands, const Home& home) {
  std::vector<View> views;
  views.reserve(operands.size());
  for (const Values& values : operands) views.push_back(add(call.type_of(views.size()), values, home));
  return views;
}

Twin::View Twin::borrowed_again(const View& view) {
  if (!buffers_[view.buffer].memory) return view;
  View result = view;
  result.matrix.storage = loans_.emplace_back(detail::View::borrow(view.matrix.region, false)).storage;
  return result;
}

Twin::Outcome Twin::run(const Call& call, const std::vector<View>& operands) {
  std::vector<detail::View> matrices;
  std::vector<Values> values;
  std::ostringstream line;
  line << call << " tile " << settings().tile;
  for (const View& view : operands) {
    matrices.push_back(view.matrix);
    values.push_back(wanted(view));
    line << "; " << view.rows() << " x " << view.cols() << (view.matrix.transposed ? " by rows" : "") << " at ("
         << view.row << ", " << view.col << ") of " << view.buffer;
  }
  log_ += line.str() + "\n";
  Outcome outcome{submit(call, matrices), run_on_reference(call, values)};

  const bool keeps_a = call.routine.ends_with("_mixed") && !outcome.submitted.fell_back;
  for (std::size_t k = keeps_a ? 1 : 0; k < operands.size(); ++k) {
    const View& view = operands[k];
    Buffer& buffer = buffers_[view.buffer];
    const Values result = rounded(buffer.type, values[k]);
    const auto writes = call.writes(k);
    result.for_each([&](Index i, Index j) {
      if (!writes(i, j)) return;
      const bool flips = view.matrix.transposed;
      const Index at = view.row + (flips ? j : i) + (view.col + (flips ? i : j)) * buffer.wanted.rows;
      buffer.wanted.values[at] = result(i, j);
      buffer.written[at] = true;
      const double size = std::abs(result(i, j).real()) + std::abs(result(i, j).imag());
      if (buffer.type != 'l' && std::isfinite(size)) largest_ = std::max(largest_, size);
    });
  }
  return outcome;
}

Values Twin::read(const Buffer& buffer) {
  buffer.whole.wait();
  std::vector<std::byte> bytes(buffer.wanted.values.size() * size_of(buffer.type));
  copy_bytes(bytes.data(), buffer.whole.region.data, bytes.size());
  return unpack(buffer.type, bytes, buffer.wanted.rows, buffer.wanted.cols);
}

Values Twin::wanted(const View& view) const { return seen_through(view, buffers_[view.buffer].wanted); }

Values Twin::got(const View& view) const { return seen_through(view, read(buffers_[view.buffer])); }

double Twin::tolerance(char type, double size) const {
  constexpr double roundings = 10;  // that add up in an element, over a few calls
  return largest_ratio * roundings * (is_single(type) ? epsilon<float> : epsilon<double>)*std::max(size, largest_);
}

testing::AssertionResult Twin::agrees() const {
  for (std::size_t k = 0; k < buffers_.size(); ++k) {
    const Buffer& buffer = buffers_[k];
    const Values got = read(buffer);
    const double limit = tolerance(buffer.type);
    for (Index at = 0; at < std::ssize(got.values); ++at) {
      const Widest a = got.values[at], b = buffer.wanted.values[at];
      const bool close_by = std::isfinite(std::abs(b)) ? std::abs(a - b) <= limit : !std::isfinite(std::abs(a));
      if (buffer.written[at] ? close_by : same_bits(a, b)) continue;
      return testing::AssertionFailure() << "(" << at % got.rows << ", " << at / got.rows << ") of " << k << " is " << a
                                         << ", not " << b << (buffer.written[at] ? "" : ", though nothing writes it")
                                         << ", after\n"
                                         << log_;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace tilery::test
