// NVIDIA's libraries as the peer: the copies around them.
#include <algorithm>
#include <array>
#include <optional>

#include "bench/expert_copies.hpp"
#include "bench/nvidia.hpp"
#include "bench/vendor_solver.hpp"

namespace bench::nvidia {
namespace {

constexpr Index triangle_step = 512;  // a triangle is copied as a staircase of this many columns

class NvidiaPeer final : public Peer {
 public:
  NvidiaPeer(const Problem& problem, bool on_device, int refines)
      : problem_(problem),
        refines_(refines),
        arrays_(place(on_device)),
        solver_(problem, arrays_, refines),
        host_pivots_(problem.pivots) {}

  [[nodiscard]] std::string library() const override {
    if (problem_.routine <= Routine::trtrs) return "cuBLAS";
    return std::array{"cuSOLVER", "cuSOLVER refining FP32", "cuSOLVER refining TF32", "cuSOLVER refining FP16"}.at(
        refines_);
  }

  void prepare() const override { solver_.prepare(); }

  void run(Copies copies) override {
    if (copies != Copies::none) transfer(copies, true);
    solver_.launch();
    if (copies != Copies::none) {
      copy(host_pivots_.data(), solver_.pivots(), host_pivots_.size() * sizeof(Index));
      transfer(copies, false);
    }
    check(cudaStreamSynchronize(nullptr), "the peer's run");
  }

  void verify() const override { solver_.verify(); }

 private:
  std::vector<void*> place(bool on_device) {
    std::vector<void*> arrays;
    for (const Array& operand : problem_.operands) {
      if (!on_device) copies_.push_back(allocate(operand.shape().bytes(), Memory::device));
      arrays.push_back(on_device ? operand.data() : copies_.back().get());
    }
    return arrays;
  }

  [[nodiscard]] std::vector<Window> windows(bool triangles, bool outputs_only) const {
    std::vector<Window> result;
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      const Array& operand = problem_.operands[i];
      const Shape& shape = operand.shape();
      const char uplo = triangles ? shape.uplo : 'A';
      const Index step = uplo == 'A' ? shape.cols : triangle_step;
      for (Index col = 0; col < shape.cols && (shape.role == Role::output || !outputs_only); col += step) {
        const Index top = uplo == 'L' ? col : 0;
        const Index bottom = uplo == 'U' ? std::min(shape.rows, col + step) : shape.rows;
        const std::size_t start = (top + col * shape.rows) * shape.element();
        result.push_back({operand.data() + start,
                          static_cast<std::byte*>(outputs_only ? solver_.result(i) : arrays_[i]) + start,
                          shape.rows * shape.element(), (bottom - top) * shape.element(),
                          static_cast<std::size_t>(std::min(step, shape.cols - col))});
      }
    }
    return result;
  }

  void transfer(Copies copies, bool upload) {
    const std::vector<Window> parts = windows(copies != Copies::plain, !upload);
    if (copies == Copies::threads) {
      if (!threads_) threads_.emplace();
      check(cudaStreamSynchronize(nullptr), "the peer's run");
      return threads_->copy(parts, upload);
    }
    for (const auto& [host, device, pitch, width, cols] : parts) {
      std::byte* to = upload ? device : host;
      const std::byte* from = upload ? host : device;
      check(width == pitch ? cudaMemcpyAsync(to, from, width * cols, cudaMemcpyDefault)
                           : cudaMemcpy2DAsync(to, pitch, from, pitch, width, cols, cudaMemcpyDefault),
            "cudaMemcpyAsync");
    }
  }

  const Problem& problem_;
  int refines_;
  std::vector<std::shared_ptr<void>> copies_;
  std::vector<void*> arrays_;
  VendorSolver solver_;
  std::vector<Index> host_pivots_;
  std::optional<ExpertCopies> threads_;
};

}  // namespace

std::vector<std::shared_ptr<Peer>> Peer::make_all(const Problem& problem, bool on_device) {
  std::vector<std::shared_ptr<Peer>> peers(problem.routine == Routine::gesv_mixed ? 4
                                           : problem.routine < Routine::lange     ? 1
                                                                                  : 0);
  for (int refines = 0; auto& peer : peers) peer = std::make_shared<NvidiaPeer>(problem, on_device, refines++);
  return peers;
}

}  // namespace bench::nvidia
