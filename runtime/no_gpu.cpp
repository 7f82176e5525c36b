#include "runtime/gpu.hpp"

namespace tilery::runtime {

std::vector<std::unique_ptr<Gpu>> open_gpus(GpuSet /*devices*/, std::string& why_not) {
  why_not = why_no_gpu();
  return {};
}

int gpu_count() { return 0; }

std::string why_no_gpu() { return "this build of Tilery has no CUDA"; }

void wait_for_application(int /*device*/, void* /*stream*/) {}

NamedRange::NamedRange(const char* /*name*/) {}
NamedRange::~NamedRange() = default;

void copy_from_device(void* /*to*/, const void* /*from*/, Index /*bytes*/) { throw MachineError(why_no_gpu()); }

}  // namespace tilery::runtime
