// What the runtime needs of CUDA. gpu.cpp implements it, or no_gpu.cpp in a build without CUDA.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/tiling.hpp"
#include "runtime/workers.hpp"

namespace tilery::runtime {

/// A strided copy between pageable memory and a GPU: `cols` runs of `width` bytes.
struct Transfer {
  std::byte* to;
  const std::byte* from;
  Index to_pitch, from_pitch, width, cols;
  bool upload;
};

class Gpu {
 public:
  /// The first has a high-priority stream. Three more keep the card full between the launches of one task.
  static constexpr int workers = 4;

  virtual ~Gpu() = default;

  [[nodiscard]] virtual int device() const = 0;
  [[nodiscard]] virtual const Card& card() const = 0;

  /// Sets how many bytes of tiles the card may hold: what is free now, within `cap` unless that is 0.
  virtual void measure_capacity(Index cap) = 0;
  [[nodiscard]] virtual Index cap() const = 0;
  [[nodiscard]] virtual Index capacity() const = 0;

  /// Memory for a tile, or null.
  virtual std::byte* allocate(Index bytes) = 0;
  virtual void release(std::byte* memory, Index bytes) = 0;

  /// Hands a transfer to the copy threads, which bring `pending` back to zero. Declines one that is better done at
  /// once.
  virtual bool stage(const Transfer& transfer, int* pending) = 0;

  /// The calling StarPU worker's stream, ready for one more body.
  virtual GpuWorker& worker() = 0;
};

/// Opens every GPU that can be used, sharing `cores` copy threads between them.
std::vector<std::unique_ptr<Gpu>> open_gpus(int cores);

/// Why no GPU can be used, or nothing if one can. Loads the driver, but creates no context.
std::string why_no_gpu();

/// Asks CUDA only if the process has already started it.
Location locate(const void* address);

/// Waits for the application's work on the default stream, which may still be writing an operand.
void wait_for_default_stream(int device);

void copy_from_device(void* to, const void* from, Index bytes);

}  // namespace tilery::runtime
