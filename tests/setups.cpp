#include "tests/setups.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <thread>

#if TILERY_CUDA
#include <cuda_runtime.h>
#endif

namespace tilery::test {

#if TILERY_CUDA
namespace {

bool cuda_started = false;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

bool has_gpu() {
  int count = 0;
  return cuda_started = cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

Index free_gpu_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<Index>(free);
}

std::shared_ptr<void> allocate(Memory memory, std::size_t bytes) {
  if (memory == Memory::pageable || bytes == 0) return {std::malloc(std::max<std::size_t>(bytes, 1)), std::free};
  void* data = nullptr;
  check(memory == Memory::pinned ? cudaMallocHost(&data, bytes) : cudaMalloc(&data, bytes));
  return {data, memory == Memory::pinned ? cudaFreeHost : cudaFree};
}

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  cuda_started ? check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault))
               : static_cast<void>(std::memcpy(to, from, bytes));
}

std::shared_ptr<void> copy_later(void* to, const void* from, std::size_t bytes) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaLaunchHostFunc(
      stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(500)); }, nullptr));
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
  return {stream, cudaStreamDestroy};
}
#else
bool has_gpu() { return false; }

Index free_gpu_bytes() { return 0; }

std::shared_ptr<void> allocate(Memory /*memory*/, std::size_t bytes) {
  return {std::malloc(std::max<std::size_t>(bytes, 1)), std::free};
}

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

std::shared_ptr<void> copy_later(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { return nullptr; }
#endif

bool sanitized() { return dlsym(RTLD_DEFAULT, "__asan_init") != nullptr; }

Index thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), std::filesystem::directory_iterator());
}

void need_gpu() {
  if (has_gpu()) return;
  const char* required = std::getenv("TILERY_REQUIRE_GPU");
  if (required != nullptr && std::string_view(required) == "1") {
    FAIL() << "there is no GPU, and TILERY_REQUIRE_GPU is 1";
  }
  GTEST_SKIP() << "there is no GPU";
}

void run_under(const std::vector<Arrangement>& arrangements, const std::function<void(const Arrangement&)>& test) {
  for (const Arrangement& on : arrangements) {
    SCOPED_TRACE(on.name);
    configure(on.settings);
    test(on);
    if (testing::Test::HasFailure()) return;
  }
}

std::vector<Index> Arrangement::sizes() const {
  const Index edge = settings.tile > 0 && settings.tile < 100 ? settings.tile : 64;
  return {0, 1, edge - 1, edge, edge + 1, 3 * edge + 5};
}

std::vector<Arrangement> Cpu::arrangements() {
  return {{"on the calling thread", {.devices = Devices::cpu}},
          {"tile 4", {.devices = Devices::cpu, .tile = 4}, Memory::pageable, true},
          {"tile 32", {.devices = Devices::cpu, .tile = 32}},
          {"tile 7, memories in turn", {.devices = Devices::cpu, .tile = 7, .placement = Placement::alternate}},
          {"tile 5, columns owned in turn", {.devices = Devices::cpu, .tile = 5, .placement = Placement::columns}},
          {"tile 8, columns owned in turn, capped at 6 tiles",
           {.devices = Devices::cpu, .tile = 8, .gpu_memory = Index{6} * 8 * 8 * 8, .placement = Placement::columns}}};
}

std::vector<Arrangement> Gpu::arrangements() {
  constexpr Devices gpu = Devices::gpu;
  return {{"pageable", {.devices = gpu}},
          {"device", {}, Memory::device},
          {"device, one tile in a graph", {.tile = 500}, Memory::device},
          {"device, odd ld, large gemm blocks", {.gemm_sms = 2}, Memory::device, true},
          {"device, tile 33", {.tile = 33}, Memory::device},
          {"pageable, tile 4", {.devices = gpu, .tile = 4}, Memory::pageable, true},
          {"pinned, tile 70, large gemm blocks", {.devices = gpu, .tile = 70, .gemm_sms = 3}, Memory::pinned},
          {"plain kernels", {.devices = gpu, .tile = 48, .kernels = Kernels::plain}},
          {"cuBLAS", {.devices = gpu, .tile = 24, .kernels = Kernels::cublas}},
          {"CPUs and GPU in turn", {.tile = 16, .placement = Placement::alternate}},
          {"device, CPUs and GPU in turn", {.tile = 16, .placement = Placement::alternate}, Memory::device, true},
          {"CPUs and GPU own columns in turn", {.tile = 12, .placement = Placement::columns}},
          {"device, on CPUs", {.devices = Devices::cpu, .tile = 20}, Memory::device},
          {"capped at 8 tiles", {.devices = gpu, .tile = 32, .gpu_memory = Index{8} * 32 * 32 * 8}}};
}

}  // namespace tilery::test
