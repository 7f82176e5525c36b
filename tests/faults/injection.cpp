#include "tests/faults/injection.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

namespace tilery::test {
namespace {

std::atomic<Fault> armed = Fault::none;
std::atomic<std::int64_t> countdown;

}  // namespace

void arm(Fault fault, std::int64_t skipped) {
  countdown = skipped;
  armed = fault;
}

bool disarm() {
  armed = Fault::none;
  return countdown < 0;
}

bool strikes(Fault fault) { return armed == fault && countdown-- == 0; }

}  // namespace tilery::test

using tilery::test::Fault, tilery::test::strikes;

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  void* memory = strikes(Fault::host_memory) ? nullptr : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new[](std::size_t bytes) { return operator new(bytes); }
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return strikes(Fault::host_memory) ? nullptr : std::malloc(bytes);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" void* __real_calloc(std::size_t count, std::size_t size);

extern "C" int __real_starpu_init(void* configuration);

// StarPU cannot do without its memory. Once it has started it asks for records, and our matrices ask for bytes.
static thread_local bool starpu_starts = false;

extern "C" int __wrap_starpu_init(void* configuration) {
  starpu_starts = true;
  const int code = __real_starpu_init(configuration);
  starpu_starts = false;
  return code;
}

extern "C" void* __wrap_calloc(std::size_t count, std::size_t size) {
  const bool ours = size == 1 && count % 8 == 0 && !starpu_starts;
  return ours && strikes(Fault::host_memory) ? nullptr : __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
