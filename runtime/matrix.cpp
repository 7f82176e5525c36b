#include "tilery/matrix.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>

#include "runtime/process.hpp"
#include "runtime/storage.hpp"

std::shared_ptr<void> tilery::runtime::allocate_on_host(Index bytes) {
  std::shared_ptr<void> buffer(std::calloc(std::max<Index>(1, bytes), 1), std::free);
  if (!buffer) throw std::bad_alloc();
  return buffer;
}

namespace tilery::detail {
namespace {

using runtime::Process;

void require_size(const Region& region) {
  for (const auto& [name, size] : {std::pair{"rows", region.rows}, {"cols", region.cols}}) {
    if (size < 0 || size > largest_dimension) {
      throw InvalidArgument(name,
                            fmt::format("Matrix: {} is {}, but must be from 0 to {}", name, size, largest_dimension));
    }
  }
  if (region.ld < std::max<Index>(1, region.rows)) {
    throw InvalidArgument("ld", fmt::format("Matrix: ld is {}, but must be at least max(1, rows) = {}", region.ld,
                                            std::max<Index>(1, region.rows)));
  }
  if (region.ld > largest_span / std::max<Index>(1, region.cols)) {
    throw InvalidArgument(
        "ld", fmt::format("Matrix: {} columns with ld {} are more than any memory holds", region.cols, region.ld));
  }
}

}  // namespace

Storage::~Storage() {
  Process& process = Process::instance();
  if (borrowed()) {
    runtime::insist([&] { process.settle(region_, this); });
  } else if (!process.hazards().empty()) {
    const auto held = process.lock();
    process.hazards().forget(region_);
  }
}

View View::allocate(Index rows, Index cols, Index element) try {
  Region region{nullptr, rows, cols, std::max<Index>(1, rows), element};
  require_size(region);
  const std::shared_ptr<void> buffer = runtime::allocate_on_host(runtime::bytes(region));
  region.data = static_cast<std::byte*>(buffer.get());
  return {std::make_shared<Storage>(region, buffer), region};
} catch (const std::bad_alloc&) {
  throw OutOfMemory();
}

View View::borrow(const Region& region, bool read_only) {
  require_size(region);
  if (region.data == nullptr && !runtime::empty(region)) {
    throw InvalidArgument(
        "data", fmt::format("Matrix: data is null, but must point to {} x {} elements", region.rows, region.cols));
  }
  return {std::make_shared<Storage>(region), region, false, read_only};
}

View View::block(Index row, Index col, Index height, Index width) const {
  if (layout)
    throw InvalidArgument("block", "Matrix: a distributed matrix has no blocks; use local_part() or gather()");
  if (row < 0 || col < 0 || height < 0 || width < 0 || height > rows() - row || width > cols() - col) {
    throw InvalidArgument(
        "block", fmt::format("Matrix: the {} x {} block at ({}, {}) must lie within the {} x {} matrix", height, width,
                             row, col, rows(), cols()));
  }
  if (transposed) {
    std::swap(row, col);
    std::swap(height, width);
  }
  View result = *this;
  result.region.rows = height;
  result.region.cols = width;
  if (height > 0 && width > 0) result.region.data += (row + col * region.ld) * region.element;
  return result;
}

void View::wait() const {
  if (layout && layout->witness) return layout->witness->wait();
  if (const auto failed = Process::instance().settle(region, nullptr)) {
    failed->failure()->reported = true;
    failed->failure()->raise();
  }
}

void View::read(Index row, Index col, void* value) const {
  const View element = block(row, col, 1, 1);
  wait();
  if (runtime::locate(element.region.data).memory == runtime::Memory::device) {
    runtime::copy_from_device(value, element.region.data, region.element);
  } else {
    std::memcpy(value, element.region.data, region.element);
  }
}

}  // namespace tilery::detail
