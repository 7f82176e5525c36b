#include "runtime/region.hpp"

#include <algorithm>

namespace tilery::runtime {
namespace {

// A region in bytes: `count` runs of `width`, `pitch` apart.
struct Runs {
  Index begin, width, pitch, count;

  explicit Runs(const Region& region)
      : begin(reinterpret_cast<std::intptr_t>(region.data)),
        width(region.rows * region.element),
        pitch(region.ld * region.element),
        count(region.cols) {}

  [[nodiscard]] Index end() const { return begin + (count - 1) * pitch + width; }

  // The first run that ends after `address`.
  [[nodiscard]] Index run_after(Index address) const {
    return address < begin + width ? 0 : (address - begin - width) / pitch + 1;
  }

  [[nodiscard]] bool touches(Index from, Index to) const {
    const Index run = run_after(from);
    return run < count && begin + run * pitch < to;
  }
};

}  // namespace

bool contains(const Region& outer, const Region& inner) {
  if (empty(outer) || empty(inner)) return false;
  const Runs x(outer);
  const Runs y(inner);
  if (y.begin < x.begin || y.end() > x.end()) return false;
  return x.width == x.pitch || (x.pitch == y.pitch && (y.begin - x.begin) % x.pitch + y.width <= x.width);
}

}  // namespace tilery::runtime

bool tilery::detail::Region::overlaps(const Region& other) const {
  using runtime::empty, runtime::Runs;
  if (empty(*this) || empty(other)) return false;
  const Runs x(*this);
  const Runs y(other);
  if (x.end() <= y.begin || y.end() <= x.begin) return false;
  const Index first = x.run_after(y.begin);
  // With equal pitches the pattern repeats, so two runs decide.
  const Index last = x.pitch == y.pitch ? std::min(x.count, first + 2) : x.count;
  for (Index run = first; run < last && x.begin + run * x.pitch < y.end(); ++run) {
    const Index from = x.begin + run * x.pitch;
    if (y.touches(from, from + x.width)) return true;
  }
  return false;
}
