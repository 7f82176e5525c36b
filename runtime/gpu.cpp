#include "runtime/gpu.hpp"

#include <nvtx3/nvToolsExt.h>
#include <starpu.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/copy_threads.hpp"
#include "runtime/cuda_clock.hpp"
#include "runtime/cuda_lent_stream.hpp"
#include "runtime/rates.hpp"
#include "runtime/tile_pool.hpp"

// From our patch to StarPU.
extern "C" cudaStream_t starpu_cuda_get_in_transfer_stream(unsigned node);
extern "C" cudaStream_t starpu_cuda_get_out_transfer_stream(unsigned node);

namespace tilery::runtime {
namespace {

cudaStream_t transfer_stream(unsigned node, bool upload) {
  return upload ? starpu_cuda_get_in_transfer_stream(node) : starpu_cuda_get_out_transfer_stream(node);
}

Card describe(int device) {
  const auto attribute = [&](cudaDeviceAttr name) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, name, device), "describing the GPU");
    return value;
  };
  return {.sms = attribute(cudaDevAttrMultiProcessorCount),
          .shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
          .hopper = attribute(cudaDevAttrComputeCapabilityMajor) == 9};
}

class CudaGpu final : public Gpu {
 public:
  /// Call with the device current. It is number `rank` of the `gpus` that share the cores.
  CudaGpu(int device, int rank, int gpus)
      : device_(device), card_(describe(device)), pool_(device), clock_(device), copy_threads_(device, rank, gpus) {
    for (auto& worker : workers_) worker = std::make_unique<CudaWorker>(card_, turn_.get());
    rate_ = measure_rate();
    pool_.measure_capacity(0);
  }

  [[nodiscard]] int device() const override { return device_; }
  [[nodiscard]] std::string name() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device_), "describing the GPU");
    return properties.name;
  }
  [[nodiscard]] const Card& card() const override { return card_; }
  [[nodiscard]] double rate() const override { return rate_; }
  TilePool& pool() override { return pool_; }

  bool stage(const Transfer& transfer, unsigned node, int* pending) override {
    // A copy of pageable memory blocks the launching thread until the copies before it have ended.
    if (transfer.width * transfer.cols <= CopyThreads::small_bytes && copy_threads_.idle() &&
        cudaStreamQuery(transfer_stream(node, transfer.upload)) == cudaSuccess) {
      return false;
    }
    copy_threads_.start(transfer, pending);
    return true;
  }

  GpuWorker& worker() override {
    CudaWorker& worker = *workers_.at(starpu_worker_get_subworkerid(starpu_worker_get_id()));
    worker.reset(starpu_cuda_get_local_stream());
    return worker;
  }

  std::unique_ptr<LentStream> lend_stream(const Settings& settings) override {
    return std::make_unique<CudaLentStream>(lent_, device_, settings);
  }

  void time_task(TraceEvent event, const std::function<void()>& launch) override {
    constexpr std::size_t batch = 4096;  // reading holds up launches, so it is left to the end of a call if it can be
    event.device = device_;
    event.index = starpu_worker_get_subworkerid(starpu_worker_get_id());
    Event start = clock_.mark(starpu_cuda_get_local_stream());
    launch();
    clock_.finish(std::move(event), std::move(start), starpu_cuda_get_local_stream());
    clock_.read(batch);
  }

  void time_copy(unsigned node, bool upload, Index bytes) noexcept override {
    clock_.finish_copy(upload, bytes, transfer_stream(node, upload));
  }

  void read_clock() noexcept override try {
    const OnDevice current(device_);
    clock_.read(0);
  } catch (const std::exception&) {  // a card that has failed has no times
  }

 private:
  double measure_rate() {
    const Index order = 128 * static_cast<Index>(std::sqrt(card_.sms));  // a large block for each SM
    const std::size_t bytes = 2 * order * order * sizeof(double);
    const DeviceMemory squares = make_device_memory(bytes);
    const Settings usual;
    CudaLentStream stream(lent_, device_, usual);
    check(cudaMemsetAsync(squares.get(), 0, bytes, lent_.stream.get()), "measuring the GPU");
    return best_rate(order, [&] {
      run_sample(stream.begin_body(), order, reinterpret_cast<double*>(squares.get()));
      stream.wait();
    });
  }

  double rate_ = 0;
  int device_;
  Card card_;
  CudaTilePool pool_;
  CudaClock clock_;
  CopyThreads copy_threads_;
  Event turn_ = make_event();
  std::array<std::unique_ptr<CudaWorker>, workers> workers_;
  CudaLentStream::Parts lent_{{card_, turn_.get()}};
};

struct Census {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  pid_t process = getpid();
};

// CUDA does not survive a fork.
Census census() {
  static const Census found;
  return found.process == getpid() ? found : Census{0, cudaErrorInitializationError};
}

}  // namespace

int gpu_count() {
  const Census found = census();
  return found.status == cudaSuccess ? std::min(found.count, most_gpus) : 0;
}

std::string why_no_gpu() { return cudaGetErrorString(census().status); }

std::vector<std::unique_ptr<Gpu>> open_gpus(GpuSet devices, std::string& why_not) {
  static_assert(most_gpus == STARPU_MAXCUDADEVS);
  std::vector<std::unique_ptr<Gpu>> gpus;
  const auto count = static_cast<int>(devices.count());
  for (int device = 0; device < most_gpus; ++device) {
    if (!devices.test(device)) continue;
    try {
      if (gpu_count() == 0) throw MachineError(why_no_gpu());
      const OnDevice current(device);
      gpus.push_back(std::make_unique<CudaGpu>(device, static_cast<int>(gpus.size()), count));
    } catch (const MachineError& error) {  // a card that is full, or that another process holds, is left out
      why_not = error.cause();
    }
  }
  starpu_cuda_error_hook = [](cudaError_t status) { fail_all_calls("the GPU failed", cudaGetErrorString(status)); };
  return gpus;
}

void wait_for_application(int device, void* stream) {
  const OnDevice current(device);
  check(stream != nullptr ? cudaStreamSynchronize(static_cast<cudaStream_t>(stream)) : cudaDeviceSynchronize(),
        "waiting for the application's work on the GPU");
}

NamedRange::NamedRange(const char* name) { nvtxRangePushA(name); }
NamedRange::~NamedRange() { nvtxRangePop(); }

void copy_from_device(void* to, const void* from, Index bytes) {
  const OnDevice current(locate(from).device);
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "reading GPU memory");
}

}  // namespace tilery::runtime
