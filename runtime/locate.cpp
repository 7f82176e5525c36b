// Tells pageable, pinned and device memory apart, and keeps the caller's context. It uses the driver that the process
// has already loaded, so it starts nothing, and a build without CUDA can still refuse a device pointer.
#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <optional>

#include "runtime/gpu.hpp"
#include "runtime/locks.hpp"

namespace tilery::runtime {
namespace {

// From cuda.h.
using GetAttributes = int (*)(unsigned count, const int* attributes, void* const* values, const void* address);
constexpr int attribute_memory_type = 2;
constexpr int attribute_device_ordinal = 9;
constexpr unsigned memory_type_host = 1;
constexpr unsigned memory_type_device = 2;

std::uint64_t libraries_ever_loaded() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* result) {
        *static_cast<std::uint64_t*>(result) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

void* find_driver() {
  static std::atomic<void*> found;
  static std::atomic<std::uint64_t> searched;  // a failed dlopen takes longer than a small call, so it is not repeated
  if (found == nullptr) {
    const auto lock = lock_of(Guarded::driver_search);  // stands for the loader's
    const std::uint64_t loaded = libraries_ever_loaded();
    if (loaded != searched) {
      found = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
      searched = loaded;
    }
  }
  return found;
}

struct Driver {
  void* library;
  GetAttributes get_attributes = reinterpret_cast<GetAttributes>(dlsym(library, "cuPointerGetAttributes"));
  int (*get_context)(void**) = reinterpret_cast<int (*)(void**)>(dlsym(library, "cuCtxGetCurrent"));
  int (*set_context)(void*) = reinterpret_cast<int (*)(void*)>(dlsym(library, "cuCtxSetCurrent"));
};

// Once it is loaded.
const Driver& driver() {
  static const Driver loaded{find_driver()};
  return loaded;
}

// Nothing if CUDA has not been started.
std::optional<Location> ask_driver(const void* address) {
  unsigned type = 0;
  int device = -1;
  const std::array attributes{attribute_memory_type, attribute_device_ordinal};
  const std::array<void*, 2> values{&type, &device};
  if (!driver_loaded() || driver().get_attributes(2, attributes.data(), values.data(), address) != 0) return {};
  if (type == memory_type_device) return Location{Memory::device, device};
  return type == memory_type_host ? Location{Memory::pinned, device} : Location{};
}

}  // namespace

bool driver_loaded() { return find_driver() != nullptr; }

KeptContext::KeptContext() {
  if (driver_loaded()) driver().get_context(&context_);
}

KeptContext::~KeptContext() {
  if (driver_loaded()) driver().set_context(context_);
}

bool cuda_started() { return ask_driver(&attribute_memory_type).has_value(); }

Location locate(const void* address) { return ask_driver(address).value_or(Location{}); }

}  // namespace tilery::runtime
