#include <stdexcept>

#include "bench/nvidia.hpp"

namespace bench::nvidia {
namespace {

[[noreturn]] void absent() { throw std::logic_error("this build has no CUDA"); }

}  // namespace

std::string name() { return ""; }
std::shared_ptr<void> allocate(std::size_t, Memory) { absent(); }
void copy(void*, const void*, std::size_t) { absent(); }
void fill(void*, const Shape&, std::uint64_t) { absent(); }
void gemv(const Shape&, char, Index, Index, const void*, const void*, void*) { absent(); }
void trmv(const Shape&, char, char, char, const void*, void*) { absent(); }
std::vector<std::shared_ptr<Peer>> Peer::make_all(const Problem&, bool) { absent(); }

}  // namespace bench::nvidia
