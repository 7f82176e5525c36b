// The benchmark's own use of the GPU: its arrays, and NVIDIA's libraries as the peer.
#pragma once

#include <string>

#include "bench/array.hpp"

namespace bench {
class Problem;
}

namespace bench::nvidia {

/// The GPU's name, or nothing if there is none.
std::string name();

std::shared_ptr<void> allocate(std::size_t bytes, Memory memory);
void copy(void* to, const void* from, std::size_t bytes);
void fill(void* a, const Shape& shape, std::uint64_t seed);

/// With a block, or the first square, of a matrix of this shape. The vectors are on the host, and y is added to.
void gemv(const Shape& shape, char trans, Index rows, Index cols, const void* a, const void* x, void* y);
void trmv(const Shape& shape, char uplo, char trans, char diag, const void* a, void* x);

/// How a peer brings operands to the GPU and back.
enum class Copies {
  none,
  pinned,   // of the triangle alone, where that is all it needs
  threads,  // the same, through copy threads
  plain,    // cudaMemcpy of whole arrays
};

/// cuSOLVER or cuBLAS on a problem, with its GPU memory and workspace ready.
class Peer {
 public:
  /// One for each way in which NVIDIA solves the problem.
  static std::vector<std::shared_ptr<Peer>> make_all(const Problem& problem, bool on_device);

  virtual ~Peer() = default;
  [[nodiscard]] virtual std::string library() const = 0;
  /// Not timed.
  virtual void prepare() const = 0;
  /// Returns when the result is where the input was.
  virtual void run(Copies copies) = 0;
  /// Throws if the last run reported a failure.
  virtual void verify() const = 0;
};

}  // namespace bench::nvidia
