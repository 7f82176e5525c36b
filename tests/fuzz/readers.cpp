// A libFuzzer target: the reader READER must give a finite matrix, or a BadInput.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "interfaces/cli/formats.hpp"

namespace tilery::cli {

// In place of dense.cpp: a small machine, on which large matrices are refused.
Index physical_memory() { return 1 << 24; }
void require_memory(Index rows, Index cols, Index /*element*/) {
  if (rows > 10000 || cols > 10000 || rows * cols > 10000) throw BadInput("too large");
}

}  // namespace tilery::cli

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace tilery::cli;  // NOLINT(google-build-using-namespace)
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  try {
    Input input("/proc/self/fd/" + std::to_string(file));
    std::visit(
        [](const auto& a) {
          a.for_each([&](tilery::Index row, tilery::Index col) {
            if (!std::isfinite(std::real(a(row, col))) || !std::isfinite(std::imag(a(row, col)))) std::abort();
          });
        },
        READER(input));
  } catch (const BadInput&) {
  }
  return 0;
}
