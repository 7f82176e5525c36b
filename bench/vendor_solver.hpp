// cuBLAS or cuSOLVER on a problem whose operands are on the GPU.
#pragma once

#include "bench/problem.hpp"

namespace bench::nvidia {

class VendorSolver {
 public:
  /// With `refines` from 1 to 3, gesv_mixed factors in FP32, TF32 or FP16.
  VendorSolver(const Problem& problem, std::vector<void*> operands, int refines);

  /// Not timed.
  void prepare() const;
  /// Only the first call allocates.
  void launch();
  /// Throws if the last launch reported a failure.
  void verify() const;

  /// Where an operand's new content is.
  [[nodiscard]] void* result(std::size_t operand) const { return identity_ ? identity_.get() : operands_[operand]; }
  [[nodiscard]] Index* pivots() const { return static_cast<Index*>(pivots_.get()); }

 private:
  struct Workspace {
    std::shared_ptr<void> memory;
    std::size_t size = 0;  // in the routine's own unit
    std::vector<std::byte> host;
  };

  template <class T>
  class Launch;

  const Problem& problem_;
  std::vector<void*> operands_;
  int refines_;
  std::shared_ptr<void> pivots_, info_, tau_, identity_;
  std::vector<Workspace> workspaces_;  // for each routine in turn
};

}  // namespace bench::nvidia
