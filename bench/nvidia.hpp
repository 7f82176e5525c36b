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

std::shared_ptr<double> allocate(std::size_t count, Memory memory);
void fill(double* a, const Shape& shape, std::uint64_t seed);
Vector gemv(char trans, Index rows, Index cols, const double* a, Index ld, const Vector& x);
void trmv(char uplo, char trans, char diag, const double* a, Index ld, Vector& x);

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
  static std::unique_ptr<Peer> make(const Problem& problem, bool on_device);

  virtual ~Peer() = default;
  [[nodiscard]] virtual std::string library() const = 0;
  /// Returns when the result is where the input was.
  virtual void run(Copies copies) = 0;
  /// Throws if the last run reported a failure.
  virtual void verify() const = 0;
};

}  // namespace bench::nvidia
