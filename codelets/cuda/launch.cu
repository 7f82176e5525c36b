#include "codelets/cuda/launch.cuh"

namespace tilery::codelets::cuda {
namespace {

__global__ void probe() {}

}  // namespace

bool use_hopper(const GpuWorker& on) {
  if (!on.card.hopper || on.settings->kernels == Kernels::plain) return false;
  static const bool compiled = [] {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, probe), "this build has no code for the card");
    return attributes.ptxVersion >= 90;
  }();
  return compiled;
}

}  // namespace tilery::codelets::cuda
