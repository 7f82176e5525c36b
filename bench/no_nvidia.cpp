#include <stdexcept>

#include "bench/nvidia.hpp"

namespace bench::nvidia {
namespace {

[[noreturn]] void absent() { throw std::logic_error("this build has no CUDA"); }

}  // namespace

std::string name() { return ""; }
std::shared_ptr<double> allocate(std::size_t /*count*/, Memory /*memory*/) { absent(); }
void fill(double* /*a*/, const Shape& /*shape*/, std::uint64_t /*seed*/) { absent(); }
Vector gemv(char /*trans*/, Index /*rows*/, Index /*cols*/, const double* /*a*/, Index /*ld*/, const Vector& /*x*/) {
  absent();
}
void trmv(char /*uplo*/, char /*trans*/, char /*diag*/, const double* /*a*/, Index /*ld*/, Vector& /*x*/) { absent(); }
std::unique_ptr<Peer> Peer::make(const Problem& /*problem*/, bool /*on_device*/) { absent(); }

}  // namespace bench::nvidia
