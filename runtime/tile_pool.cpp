#include "runtime/tile_pool.hpp"

#include <algorithm>
#include <limits>

#include "runtime/cores.hpp"
#include "runtime/on_device.hpp"

namespace tilery::runtime {
namespace {

constexpr Index reserved_bytes = Index{256} << 20;  // left free for scratch memory and CUDA's own needs

Pool make_pool(int device) {
  const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                    .location = {cudaMemLocationTypeDevice, device}};
  cudaMemPool_t handle = nullptr;
  check(cudaMemPoolCreate(&handle, &properties), "creating a memory pool");
  Pool pool(handle);
  std::uint64_t keep_all = std::numeric_limits<std::uint64_t>::max();
  int off = 0;
  check(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &keep_all), "creating a memory pool");
  check(cudaMemPoolSetAttribute(handle, cudaMemPoolReuseAllowInternalDependencies, &off), "creating a memory pool");
  return pool;
}

}  // namespace

CudaTilePool::CudaTilePool(int device) : device_(device), pool_(make_pool(device)) {
  // The pool keeps its first block, so statuses find room however full the card becomes.
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, sizeof(Status), pool_.get(), stream_.get()), "creating a memory pool");
  check(cudaFreeAsync(memory, stream_.get()), "creating a memory pool");
}

void CudaTilePool::measure_capacity(Index cap) {
  const OnDevice current(device_);
  std::size_t free = 0;
  std::size_t total = 0;
  std::uint64_t pooled = 0;
  check(cudaMemGetInfo(&free, &total), "measuring GPU memory");
  check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &pooled), "measuring GPU memory");
  const Index ranks = divide_up(portion_of_server().count, gpu_count());  // on this card
  const Index available =
      static_cast<Index>(pooled) + std::max<Index>(0, static_cast<Index>(free) - reserved_bytes) / ranks;
  cap_ = cap;
  refusing_since_ = Clock::time_point::max();
  capacity_ = cap > 0 ? std::min(cap, available) : available;
}

std::byte* CudaTilePool::take(Index bytes, cudaError_t& status) {
  const bool counts = bytes > Index{sizeof(Status)};  // a status is allowed under any cap
  if (counts && used_ + bytes > capacity_) return nullptr;
  void* memory = nullptr;
  status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream_.get());
  if (status != cudaSuccess) {
    cudaGetLastError();
    return nullptr;
  }
  cudaStreamSynchronize(stream_.get());  // which is idle; other streams may now use the memory
  if (counts) used_ += bytes;
  refusing_since_ = Clock::time_point::max();
  return static_cast<std::byte*>(memory);
}

std::byte* CudaTilePool::allocate(Index bytes) {
  cudaError_t status = cudaSuccess;
  std::byte* memory = take(bytes, status);
  return status == cudaSuccess ? memory : refuse(status);
}

std::shared_ptr<void> CudaTilePool::lend(Index bytes) {
  const OnDevice current(device_);
  cudaError_t status = cudaSuccess;
  std::byte* memory = take(bytes, status);
  if (memory == nullptr) return nullptr;
  lent_ += bytes;
  return {memory, [this, bytes](std::byte* lent) {
            release(lent, bytes);
            lent_ -= bytes;
          }};
}

// StarPU evicts what it can, and asks again for ever. So where that cannot help, the calls must fail.
std::byte* CudaTilePool::refuse(cudaError_t status) {
  constexpr std::chrono::seconds patience(5);  // for running tasks to end, if the application has taken the memory
  const Clock::time_point now = Clock::now();
  refusing_since_ = std::min(refusing_since_.load(), now);
  if (status == cudaErrorMemoryAllocation && now - refusing_since_.load() < patience) return nullptr;
  fail_all_calls("allocating a tile on the GPU", cudaGetErrorString(status));
  return lost_tile();
}

void CudaTilePool::release(std::byte* memory, Index bytes) noexcept {
  if (memory == lost_tile()) return;
  if (bytes > Index{sizeof(Status)}) used_ -= bytes;
  try {
    const OnDevice current(device_);
    check(cudaFreeAsync(memory, stream_.get()), "freeing a tile");
  } catch (const std::exception&) {  // the context is broken, which the calls report
  }
}

}  // namespace tilery::runtime
