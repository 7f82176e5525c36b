#include "runtime/cuda_worker.hpp"

#include <utility>

#include "runtime/counters.hpp"
#include "runtime/cublas.hpp"
#include "runtime/region.hpp"

namespace tilery::runtime {
namespace {

constexpr std::size_t counter_bytes = (Signals::count + 1) * sizeof(std::uint64_t);

}  // namespace

CudaWorker::CudaWorker(const Card& of, cudaEvent_t shared_turn)
    : counters_(make_device_memory(counter_bytes)), arena_(make_device_memory(arena_bytes_)) {
  card = of;
  turn = shared_turn;
}

void CudaWorker::reset(cudaStream_t on) {
  stream = on;
  scratch_used_ = 0;
  outgrown_.clear();  // cudaFree waits for the kernels that use it
}

Signals CudaWorker::signals() {
  auto* words = reinterpret_cast<std::uint64_t*>(counters_.get());
  if (launches_ == 0) check(cudaMemsetAsync(words, 0, counter_bytes, stream), "clearing counters");  // and on wrapping
  constexpr std::uint32_t period = 1U << 31;
  const std::uint64_t base = std::uint64_t{launches_ + 1} << 32;
  launches_ = (launches_ + 1) % period;
  return {reinterpret_cast<unsigned*>(words + Signals::count), words, base};
}

cublasContext* CudaWorker::cublas() {
  if (!cublas_) {
    cublasHandle_t handle = nullptr;
    const auto destroy = reinterpret_cast<decltype(&cublasDestroy_v2)>(find_in_cublas("cublasDestroy_v2"));
    TILERY_CUBLAS(cublasCreate_v2, &handle);
    std::shared_ptr<cublasContext> made(handle, destroy);
    TILERY_CUBLAS(cublasSetStream_v2, handle, stream);
    TILERY_CUBLAS(cublasSetPointerMode_v2, handle, CUBLAS_POINTER_MODE_DEVICE);
    cublas_ = std::move(made);
  }
  ++counters().vendor_calls;
  return cublas_.get();
}

void* CudaWorker::scratch_bytes(Index bytes) {
  bytes = round_up(bytes, 256);
  if (scratch_used_ + bytes > arena_bytes_) {
    const Index larger = std::max(scratch_used_ + bytes, arena_bytes_ + arena_bytes_ / 2);
    outgrown_.push_back(std::exchange(arena_, make_device_memory(larger)));
    arena_bytes_ = larger;
  }
  return arena_.get() + std::exchange(scratch_used_, scratch_used_ + bytes);
}

}  // namespace tilery::runtime
