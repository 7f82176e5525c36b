#include "runtime/gpu.hpp"

#include <starpu.h>

#include <algorithm>
#include <array>
#include <limits>

#include "runtime/call.hpp"
#include "runtime/copy_threads.hpp"
#include "runtime/counters.hpp"
#include "runtime/cuda_handles.hpp"

namespace tilery::runtime {
namespace {

constexpr Index reserved_bytes = Index{256} << 20;  // left free for scratch memory and CUDA's own needs
constexpr Index direct_copy_bytes = 32 << 10;       // up to this, copying takes less time than waking a thread
constexpr int most_copy_threads = 14;               // these saturate the link and the memory in both directions

Card describe(int device) {
  const auto attribute = [&](cudaDeviceAttr name) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, name, device), "describing the GPU");
    return value;
  };
  Card card{.sms = attribute(cudaDevAttrMultiProcessorCount),
            .shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
            .hopper = attribute(cudaDevAttrComputeCapabilityMajor) == 9};
  // An SM does about 256 single-precision flops a cycle. Hopper's tensor cores double its FP64 rate.
  const double per_cycle = 256.0 / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) * (card.hopper ? 2 : 1);
  card.rate = 0.8 * per_cycle * card.sms * 1e3 * attribute(cudaDevAttrClockRate);
  return card;
}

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

class CudaWorker final : public GpuWorker {
 public:
  explicit CudaWorker(const Card& of) {
    card = of;
    counters_ = allocate(counter_bytes);
    const Stream setup = make_stream();
    check(cudaMemsetAsync(counters_.get(), 0, counter_bytes, setup.get()), "clearing counters");
    check(cudaStreamSynchronize(setup.get()), "clearing counters");
    arena_ = allocate(arena_bytes_);
  }

  void begin_body() {
    stream = starpu_cuda_get_local_stream();
    scratch_used_ = 0;
    outgrown_.clear();  // cudaFree waits for the kernels that use it
  }

  Signals signals() override {
    auto* words = reinterpret_cast<std::uint64_t*>(counters_.get());
    if (++launches_ == 0) {  // old words would pass for new ones
      check(cudaMemsetAsync(words, 0, counter_bytes, stream), "clearing counters");
      ++launches_;
    }
    return {reinterpret_cast<unsigned*>(words + Signals::count), words, std::uint64_t{launches_} << 32};
  }

  cublasContext* cublas() override {
    if (!cublas_) {
      cublasHandle_t handle = nullptr;
      check(cublasCreate(&handle), "starting cuBLAS");
      cublas_.reset(handle);
      check(cublasSetStream(handle, stream), "starting cuBLAS");
      check(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE), "starting cuBLAS");
    }
    ++counters().vendor_calls;
    return cublas_.get();
  }

 private:
  static constexpr std::size_t counter_bytes = (Signals::count + 1) * sizeof(std::uint64_t);

  static DeviceMemory allocate(std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "allocating scratch memory");
    return DeviceMemory(static_cast<std::byte*>(memory));
  }

  void* scratch_bytes(Index bytes) override {
    bytes = round_up(bytes, 256);
    if (scratch_used_ + bytes > arena_bytes_) {
      const Index larger = std::max(scratch_used_ + bytes, arena_bytes_ + arena_bytes_ / 2);
      outgrown_.push_back(std::exchange(arena_, allocate(larger)));
      arena_bytes_ = larger;
    }
    return arena_.get() + std::exchange(scratch_used_, scratch_used_ + bytes);
  }

  DeviceMemory counters_, arena_;
  std::vector<DeviceMemory> outgrown_;
  Index arena_bytes_ = 4 << 20;
  std::uint32_t launches_ = 0;
  Cublas cublas_;
};

class CudaGpu final : public Gpu {
 public:
  /// Call with the device current.
  CudaGpu(int device, int copy_threads)
      : device_(device), card_(describe(device)), pool_(make_pool(device)), copy_threads_(device, copy_threads) {
    for (auto& worker : workers_) worker = std::make_unique<CudaWorker>(card_);
    measure_capacity(0);
  }

  [[nodiscard]] int device() const override { return device_; }
  [[nodiscard]] const Card& card() const override { return card_; }
  [[nodiscard]] Index cap() const override { return cap_; }
  [[nodiscard]] Index capacity() const override { return capacity_; }

  void measure_capacity(Index cap) override {
    const OnDevice current(device_);
    std::size_t free = 0;
    std::size_t total = 0;
    std::uint64_t pooled = 0;
    check(cudaMemGetInfo(&free, &total), "measuring GPU memory");
    check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &pooled), "measuring GPU memory");
    const Index available = static_cast<Index>(pooled) + std::max<Index>(0, static_cast<Index>(free) - reserved_bytes);
    cap_ = cap;
    capacity_ = cap > 0 ? std::min(cap, available) : available;
  }

  std::byte* allocate(Index bytes) override {
    void* memory = nullptr;
    if (used_ + bytes > capacity_) return nullptr;
    if (cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), pool_stream_.get()) != cudaSuccess) {
      cudaGetLastError();
      return nullptr;
    }
    cudaStreamSynchronize(pool_stream_.get());  // which is idle; other streams may now use the memory
    used_ += bytes;
    return static_cast<std::byte*>(memory);
  }

  void release(std::byte* memory, Index bytes) override {
    const OnDevice current(device_);
    cudaFreeAsync(memory, pool_stream_.get());
    used_ -= bytes;
  }

  bool stage(const Transfer& transfer, int* pending) override {
    if (transfer.width * transfer.cols <= direct_copy_bytes && copy_threads_.idle()) return false;
    copy_threads_.start(transfer, pending);
    return true;
  }

  GpuWorker& worker() override {
    CudaWorker& worker = *workers_.at(starpu_worker_get_subworkerid(starpu_worker_get_id()));
    worker.begin_body();
    return worker;
  }

 private:
  int device_;
  Card card_;
  Pool pool_;
  Stream pool_stream_ = make_stream();
  Index cap_ = 0;
  std::atomic<Index> capacity_ = 0, used_ = 0;
  CopyThreads copy_threads_;
  std::array<std::unique_ptr<CudaWorker>, workers> workers_;
};

}  // namespace

std::string why_no_gpu() {
  static const std::string reason = [] {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    cudaGetLastError();
    return status == cudaSuccess ? "" : cudaGetErrorString(status);
  }();
  return reason;
}

std::vector<std::unique_ptr<Gpu>> open_gpus(int cores) {
  std::vector<std::unique_ptr<Gpu>> gpus;
  int count = 0;
  if (!why_no_gpu().empty()) return gpus;
  check(cudaGetDeviceCount(&count), "counting GPUs");
  count = std::min(count, STARPU_MAXCUDADEVS);
  // One core is left to the caller, and one to each GPU's driver thread.
  const int copy_threads = std::clamp((cores - 1 - count) / count, 1, most_copy_threads);
  for (int device = 0; device < count; ++device) {
    try {
      const OnDevice current(device);
      gpus.push_back(std::make_unique<CudaGpu>(device, copy_threads));
    } catch (const MachineError&) {  // a card that is full, or that another process holds, is left out
    }
  }
  starpu_cuda_error_hook = [](cudaError_t status) {
    fail_all_calls(std::string("the GPU failed: ") + cudaGetErrorString(status));
  };
  return gpus;
}

void wait_for_default_stream(int device) {
  const OnDevice current(device);
  check(cudaStreamSynchronize(cudaStreamLegacy), "waiting for the default stream");
}

void copy_from_device(void* to, const void* from, Index bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "reading GPU memory");
}

}  // namespace tilery::runtime
