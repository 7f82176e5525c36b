#include <cusolverDn.h>

#include <algorithm>
#include <optional>

#include "bench/expert_copies.hpp"
#include "bench/nvidia.hpp"
#include "bench/problem.hpp"

namespace bench::nvidia {
namespace {

constexpr auto real = CUDA_R_64F;
constexpr Index triangle_step = 512;  // a triangle is copied as a staircase of this many columns

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) throw std::runtime_error("cuSOLVER gave status " + std::to_string(status));
}
using nvidia::check;

cusolverDnHandle_t solver() {
  static cusolverDnHandle_t handle = nullptr;
  if (handle == nullptr) check(cusolverDnCreate(&handle));
  return handle;
}

class NvidiaPeer final : public Peer {
 public:
  NvidiaPeer(const Problem& problem, bool on_device)
      : problem_(problem),
        pivots_(allocate(problem.pivots.size() + 1, Memory::device)),
        info_(allocate(1, Memory::device)),
        host_pivots_(problem.pivots) {
    for (const Array& operand : problem.operands) {
      if (!on_device) copies_.push_back(allocate(operand.shape().rows * operand.shape().cols, Memory::device));
      arrays_.push_back(on_device ? operand.data() : copies_.back().get());
    }
    check(cudaMemset(info_.get(), 0, sizeof(int)), "cudaMemset");
    size_workspace();
  }

  [[nodiscard]] std::string library() const override {
    return problem_.routine <= Routine::trsm ? "cuBLAS" : "cuSOLVER";
  }

  void run(Copies copies) override {
    if (copies != Copies::none) transfer(copies, true);
    compute();
    if (copies != Copies::none) {
      check(cudaMemcpy(host_pivots_.data(), pivots_.get(), host_pivots_.size() * sizeof(Index), cudaMemcpyDefault),
            "cudaMemcpy");
      transfer(copies, false);
    }
    check(cudaStreamSynchronize(nullptr), "the peer's run");
  }

  void verify() const override {
    int info = 0;
    check(cudaMemcpy(&info, info_.get(), sizeof(int), cudaMemcpyDefault), "cudaMemcpy");
    if (info != 0) throw std::runtime_error("cuSOLVER gave info " + std::to_string(info));
  }

 private:
  void size_workspace() {
    const auto& [routine, o, m, n, k, operands, pivots] = problem_;
    const Index lda = operands[0].ld();
    std::size_t host_bytes = 0;
    if (routine == Routine::trtri) {
      check(cusolverDnXtrtri_bufferSize(solver(), triangle(o[0]), diagonal(o[1]), n, real, arrays_[0], lda,
                                        &work_bytes_, &host_bytes));
    } else if (routine == Routine::potrf || routine == Routine::posv) {
      check(cusolverDnXpotrf_bufferSize(solver(), nullptr, triangle(o[0]), n, real, arrays_[0], lda, real, &work_bytes_,
                                        &host_bytes));
    } else if (routine == Routine::getrf || routine == Routine::gesv) {
      check(cusolverDnXgetrf_bufferSize(solver(), nullptr, lda, n, real, arrays_[0], lda, real, &work_bytes_,
                                        &host_bytes));
    }
    work_ = allocate(work_bytes_ / sizeof(double) + 1, Memory::device);
    host_work_.resize(host_bytes);
  }

  void compute() {
    const auto& [routine, o, m, n, k, operands, pivots] = problem_;
    const double one = 1;
    double* a = arrays_.front();
    double* last = arrays_.back();
    const Index lda = operands.front().ld();
    const Index ld = operands.back().ld();
    auto* ipiv = reinterpret_cast<Index*>(pivots_.get());
    auto* info = reinterpret_cast<int*>(info_.get());
    const auto narrow = [](Index size) { return static_cast<int>(size); };
    switch (routine) {
      case Routine::gemm:
        return check(cublasDgemm(blas(), operation(o[0]), operation(o[1]), narrow(m), narrow(n), narrow(k), &one, a,
                                 narrow(lda), arrays_[1], narrow(operands[1].ld()), &one, last, narrow(ld)),
                     "cublasDgemm");
      case Routine::syrk:
        return check(cublasDsyrk(blas(), triangle(o[0]), operation(o[1]), narrow(n), narrow(k), &one, a, narrow(lda),
                                 &one, last, narrow(ld)),
                     "cublasDsyrk");
      case Routine::trsm:
        return check(
            cublasDtrsm(blas(), o[0] == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, triangle(o[1]), operation(o[2]),
                        diagonal(o[3]), narrow(m), narrow(n), &one, a, narrow(lda), last, narrow(ld)),
            "cublasDtrsm");
      case Routine::trtri:
        return check(cusolverDnXtrtri(solver(), triangle(o[0]), diagonal(o[1]), n, real, a, lda, work_.get(),
                                      work_bytes_, host_work_.data(), host_work_.size(), info));
      case Routine::potrf:
      case Routine::posv:
        check(cusolverDnXpotrf(solver(), nullptr, triangle(o[0]), n, real, a, lda, real, work_.get(), work_bytes_,
                               host_work_.data(), host_work_.size(), info));
        if (routine == Routine::posv) {
          check(cusolverDnXpotrs(solver(), nullptr, triangle(o[0]), n, k, real, a, lda, real, last, ld, info));
        }
        return;
      case Routine::getrf:
      case Routine::gesv:
        check(cusolverDnXgetrf(solver(), nullptr, lda, n, real, a, lda, ipiv, real, work_.get(), work_bytes_,
                               host_work_.data(), host_work_.size(), info));
        if (routine == Routine::gesv) {
          check(cusolverDnXgetrs(solver(), nullptr, CUBLAS_OP_N, n, k, real, a, lda, ipiv, real, last, ld, info));
        }
    }
  }

  [[nodiscard]] std::vector<Window> windows(bool triangles, bool outputs_only) const {
    std::vector<Window> result;
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      const Array& operand = problem_.operands[i];
      const Shape& shape = operand.shape();
      const char uplo = triangles ? shape.uplo : 'A';
      const Index step = uplo == 'A' ? shape.cols : triangle_step;
      for (Index col = 0; col < shape.cols && (shape.output || !outputs_only); col += step) {
        const Index top = uplo == 'L' ? col : 0;
        const Index bottom = uplo == 'U' ? std::min(shape.rows, col + step) : shape.rows;
        const Index start = top + col * shape.rows;
        result.push_back({reinterpret_cast<std::byte*>(operand.data() + start),
                          reinterpret_cast<std::byte*>(arrays_[i] + start), shape.rows * sizeof(double),
                          (bottom - top) * sizeof(double), static_cast<std::size_t>(std::min(step, shape.cols - col))});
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
  std::vector<std::shared_ptr<double>> copies_;
  std::vector<double*> arrays_;
  std::shared_ptr<double> pivots_, info_, work_;
  std::vector<Index> host_pivots_;
  std::size_t work_bytes_ = 0;
  std::vector<std::byte> host_work_;
  std::optional<ExpertCopies> threads_;
};

}  // namespace

std::unique_ptr<Peer> Peer::make(const Problem& problem, bool on_device) {
  return std::make_unique<NvidiaPeer>(problem, on_device);
}

}  // namespace bench::nvidia
