// What the runtime needs of CUDA. gpu.cpp implements it, or no_gpu.cpp in a build without CUDA.
#pragma once

#include <bitset>
#include <memory>
#include <string>
#include <vector>

#include "runtime/tiling.hpp"
#include "runtime/trace.hpp"
#include "runtime/workers.hpp"

namespace tilery::runtime {

inline constexpr int most_gpus = 8;
using GpuSet = std::bitset<most_gpus>;  // by CUDA's numbers

/// A strided copy between pageable memory and a GPU: `cols` runs of `width` bytes.
struct Transfer {
  std::byte* to;
  const std::byte* from;
  Index to_pitch, from_pitch, width, cols;
  bool upload;
  bool crowded = false;  // workers have the cores of all copy threads but the first
};

/// Stands for memory that could not be had, so that the failed calls can end. Nothing reads or writes it.
inline std::byte* lost_tile() {
  static std::byte nowhere;
  return &nowhere;
}

class TilePool {
 public:
  virtual ~TilePool() = default;

  /// Sets how many bytes of tiles the card may hold: what is free now, within `cap` unless that is 0.
  virtual void measure_capacity(Index cap) = 0;
  [[nodiscard]] virtual Index cap() const = 0;
  [[nodiscard]] virtual Index capacity() const = 0;

  /// Memory for a tile, null if StarPU should evict and ask again, or lost_tile().
  virtual std::byte* allocate(Index bytes) = 0;
  virtual void release(std::byte* memory, Index bytes) noexcept = 0;

  /// Memory for a workspace, or null if there is no room.
  virtual std::shared_ptr<void> lend(Index bytes) = 0;
};

/// A stream that is not StarPU's. Its holder has it to itself, with the device current.
class LentStream {
 public:
  virtual ~LentStream() = default;

  virtual GpuWorker& begin_body() = 0;
  /// Lasts as long as the loan.
  virtual std::byte* allocate(Index bytes) = 0;
  virtual void copy(const Region& to, const Region& from) = 0;
  /// Gives the status of the last body that can fail.
  virtual Status wait() = 0;
};

class Gpu {
 public:
  /// The first has a high-priority stream. Three more keep the card full between the launches of one task.
  static constexpr int workers = 4;

  virtual ~Gpu() = default;

  [[nodiscard]] virtual int device() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual const Card& card() const = 0;

  virtual TilePool& pool() = 0;

  /// Hands a transfer to the copy threads, which bring `pending` back to zero. Declines one that is better done at
  /// once.
  virtual bool stage(const Transfer& transfer, unsigned node, int* pending) = 0;

  /// The calling StarPU worker's stream, ready for one more body.
  virtual GpuWorker& worker() = 0;

  virtual std::unique_ptr<LentStream> lend_stream(const Settings& settings) = 0;

  /// For the trace: times what launch() puts on the calling worker's stream, or the copy that StarPU has just begun.
  virtual void time_task(TraceEvent event, const std::function<void()>& launch) = 0;
  virtual void time_copy(unsigned node, bool upload, Index bytes) noexcept = 0;
  /// Records those that have ended.
  virtual void read_clock() noexcept = 0;

  /// Of gemm, in flop/s, measured when the card was opened.
  [[nodiscard]] virtual double rate() const = 0;
};

/// Opens those of the GPUs that can be used, and says why the last of the others cannot.
std::vector<std::unique_ptr<Gpu>> open_gpus(GpuSet devices, std::string& why_not);

/// These two load the driver, but create no context.
int gpu_count();
std::string why_no_gpu();

/// Whether anything in this process has loaded CUDA's driver, and has started CUDA.
bool driver_loaded();
bool cuda_started();

/// Asks CUDA only if the process has already started it.
Location locate(const void* address);

/// Gives the calling thread back the CUDA context that it had, or none.
class KeptContext {
 public:
  KeptContext();
  KeptContext(const KeptContext&) = delete;
  KeptContext& operator=(const KeptContext&) = delete;
  ~KeptContext();

 private:
  void* context_ = nullptr;
};

/// Waits for the application's work, which may still be writing an operand: on a stream, or if that is null on all.
void wait_for_application(int device, void* stream);

/// Names the calling thread's work for Nsight, through NVTX.
class NamedRange {
 public:
  explicit NamedRange(const char* name);
  NamedRange(const NamedRange&) = delete;
  NamedRange& operator=(const NamedRange&) = delete;
  ~NamedRange();  // NOLINT(performance-trivially-destructible): only without CUDA
};

void copy_from_device(void* to, const void* from, Index bytes);

}  // namespace tilery::runtime
