#include "bench/vendor_solver.hpp"

#include <cusolverDn.h>

#include <array>

#include "bench/cuda_support.hpp"
#include "bench/nvidia.hpp"

namespace bench::nvidia {
namespace {

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) throw std::runtime_error("cuSOLVER gave status " + std::to_string(status));
}
using nvidia::check;

cusolverDnHandle_t solver() {
  static cusolverDnHandle_t handle = nullptr;
  if (handle == nullptr) check(cusolverDnCreate(&handle));
  return handle;
}

}  // namespace

// One call of the problem's routine, in one precision.
template <class T>
class VendorSolver::Launch {
 public:
  explicit Launch(VendorSolver& owner) : owner_(owner) {}

  void run() {
    const auto op = [&](int place) { return operation(o_[place]); };
    const auto side = [&] { return o_[0] == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; };
    const auto symm = [&](auto routine) {
      check(routine(blas(), side(), triangle(o_[1]), m_, n_, &one_, a_, lda_, b_, ldb_, &one_, c_, ldc_));
    };
    const auto syrk = [&](auto routine, auto one) {
      check(routine(blas(), triangle(o_[0]), op(1), n_, k_, &one, a_, lda_, &one, c_, ldc_));
    };
    const auto syr2k = [&](auto routine, auto one) {
      check(routine(blas(), triangle(o_[0]), op(1), n_, k_, &one_, a_, lda_, b_, ldb_, &one, c_, ldc_));
    };
    switch (owner_.problem_.routine) {
      case Routine::gemm:
        return check(BENCH_PICK_CAPITAL(cublas, gemm_v2)(blas(), op(0), op(1), m_, n_, k_, &one_, a_, lda_, b_, ldb_,
                                                         &one_, c_, ldc_));
      case Routine::symm:
        return symm(BENCH_PICK_CAPITAL(cublas, symm_v2));
      case Routine::hemm:
        return symm(BENCH_PICK_EITHER_CAPITAL(cublas, symm_v2, hemm_v2));
      case Routine::syrk:
        return syrk(BENCH_PICK_CAPITAL(cublas, syrk_v2), one_);
      case Routine::herk:
        return syrk(BENCH_PICK_EITHER_CAPITAL(cublas, syrk_v2, herk_v2), tilery::Real<T>{1});
      case Routine::syr2k:
        return syr2k(BENCH_PICK_CAPITAL(cublas, syr2k_v2), one_);
      case Routine::her2k:
        return syr2k(BENCH_PICK_EITHER_CAPITAL(cublas, syr2k_v2, her2k_v2), tilery::Real<T>{1});
      case Routine::trmm:
        return check(BENCH_PICK_CAPITAL(cublas, trmm_v2)(blas(), side(), triangle(o_[1]), op(2), diagonal(o_[3]), m_,
                                                         n_, &one_, a_, lda_, c_, ldc_, c_, ldc_));
      case Routine::trsm:
        return trsm(side(), &o_[1], m_, n_);
      case Routine::trtrs:
        return trsm(CUBLAS_SIDE_LEFT, o_.data(), n_, k_);
      case Routine::trtri:
        return generic(cusolverDnXtrtri_bufferSize, cusolverDnXtrtri, triangle(o_[0]), diagonal(o_[1]), n_, type, a_,
                       lda_);
      case Routine::lauum:
        return typed(BENCH_PICK_CAPITAL(cusolverDn, lauum_bufferSize), BENCH_PICK_CAPITAL(cusolverDn, lauum),
                     triangle(o_[0]), n_, a_, lda_);
      case Routine::potri:
        return typed(BENCH_PICK_CAPITAL(cusolverDn, potri_bufferSize), BENCH_PICK_CAPITAL(cusolverDn, potri),
                     triangle(o_[0]), n_, a_, lda_);
      case Routine::potrf:
        return potrf();
      case Routine::posv_mixed:
        copy_sides();
        [[fallthrough]];
      case Routine::posv:
        potrf();
        [[fallthrough]];
      case Routine::potrs:
        return check(
            cusolverDnXpotrs(solver(), nullptr, triangle(o_[0]), n_, k_, type, a_, lda_, type, c_, ldc_, info_));
      case Routine::getrf:
        return getrf();
      case Routine::gesv_mixed:
        if (owner_.refines_ > 0) return refine();
        copy_sides();
        [[fallthrough]];
      case Routine::gesv:
        getrf();
        [[fallthrough]];
      case Routine::getrs:
        return getrs(c_, k_);
      case Routine::getri:
        return getrs(owner_.identity_.get(), n_);
      case Routine::geqrf:
        return geqrf(c_);
      case Routine::ormqr:
        return ormqr(op(1), n_, k_, b_);
      case Routine::orgqr:
        return typed(BENCH_PICK_EITHER_CAPITAL(cusolverDn, orgqr_bufferSize, ungqr_bufferSize),
                     BENCH_PICK_EITHER_CAPITAL(cusolverDn, orgqr, ungqr), m_, n_, n_, a_, lda_, c_);
      case Routine::gels:
        geqrf(static_cast<Element*>(owner_.tau_.get()));
        ormqr(operation(owner_.problem_.adjoint()), k_, n_, static_cast<Element*>(owner_.tau_.get()));
        return trsm(CUBLAS_SIDE_LEFT, "UNN", n_, k_);
      default:
        throw std::logic_error("NVIDIA has no such routine");
    }
  }

 private:
  using Element = CudaType<T>;
  static constexpr cudaDataType type = pick<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

  // size(workspace) is asked on the first launch only.
  template <class Size>
  Workspace& workspace(std::size_t unit, Size size) {
    if (turn_ == owner_.workspaces_.size()) {
      Workspace& made = owner_.workspaces_.emplace_back();
      size(made);
      made.memory = allocate(made.size * unit + 1, Memory::device);
    }
    return owner_.workspaces_[turn_++];
  }

  // A routine of cuSOLVER's 64-bit API, or of its older one.
  template <class... Arguments>
  void generic(auto ask, auto routine, Arguments... arguments) {
    generic_with([&](std::size_t* device, std::size_t* host) { return ask(solver(), arguments..., device, host); },
                 routine, arguments...);
  }

  template <class... Arguments>
  void generic_with(auto ask, auto routine, Arguments... arguments) {
    Workspace& work = workspace(1, [&](Workspace& made) {
      std::size_t host = 0;
      check(ask(&made.size, &host));
      made.host.resize(host);
    });
    check(routine(solver(), arguments..., work.memory.get(), work.size, work.host.data(), work.host.size(), info_));
  }

  template <class... Arguments>
  void typed(auto ask, auto routine, Arguments... arguments) {
    const Workspace& work = workspace(sizeof(T), [&](Workspace& made) {
      int count = 0;
      check(ask(solver(), arguments..., &count));
      made.size = count;
    });
    check(
        routine(solver(), arguments..., static_cast<Element*>(work.memory.get()), static_cast<int>(work.size), info_));
  }

  // The letters are uplo, trans and diag.
  void trsm(cublasSideMode_t side, const char* letters, int rows, int cols) {
    check(BENCH_PICK_CAPITAL(cublas, trsm_v2)(blas(), side, triangle(letters[0]), operation(letters[1]),
                                              diagonal(letters[2]), rows, cols, &one_, a_, lda_, c_, ldc_));
  }

  void potrf() {
    generic(cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, nullptr, triangle(o_[0]), n_, type, a_, lda_, type);
  }

  void getrf() {
    const auto ask = [&](auto... sizes) {
      return cusolverDnXgetrf_bufferSize(solver(), nullptr, lda_, n_, type, a_, lda_, type, sizes...);
    };
    generic_with(ask, cusolverDnXgetrf, nullptr, lda_, n_, type, a_, lda_, owner_.pivots(), type);
  }

  void getrs(void* sides, int count) {
    check(cusolverDnXgetrs(solver(), nullptr, CUBLAS_OP_N, n_, count, type, a_, lda_, owner_.pivots(), type, sides, n_,
                           info_));
  }

  void geqrf(Element* tau) {
    generic(cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, nullptr, m_, n_, type, a_, lda_, type, tau, type);
  }

  void ormqr(cublasOperation_t op, int cols, int count, Element* tau) {
    typed(BENCH_PICK_EITHER_CAPITAL(cusolverDn, ormqr_bufferSize, unmqr_bufferSize),
          BENCH_PICK_EITHER_CAPITAL(cusolverDn, ormqr, unmqr), CUBLAS_SIDE_LEFT, op, m_, cols, count, a_, lda_, tau, c_,
          ldc_);
  }

  void copy_sides() { check(cudaMemcpyAsync(c_, b_, sizeof(T) * n_ * k_, cudaMemcpyDefault), "cudaMemcpyAsync"); }

  void refine() {
    if constexpr (std::is_same_v<tilery::Real<T>, double>) {
      const auto [ask, routine] = pick<T>(0,
                                          std::array{std::pair{&cusolverDnDSgesv_bufferSize, &cusolverDnDSgesv},
                                                     std::pair{&cusolverDnDXgesv_bufferSize, &cusolverDnDXgesv},
                                                     std::pair{&cusolverDnDHgesv_bufferSize, &cusolverDnDHgesv}},
                                          0,
                                          std::array{std::pair{&cusolverDnZCgesv_bufferSize, &cusolverDnZCgesv},
                                                     std::pair{&cusolverDnZYgesv_bufferSize, &cusolverDnZYgesv},
                                                     std::pair{&cusolverDnZKgesv_bufferSize, &cusolverDnZKgesv}})
                                      .at(owner_.refines_ - 1);
      auto* pivots = reinterpret_cast<int*>(owner_.pivots());
      const Workspace& work = workspace(1, [&, ask = ask](Workspace& made) {
        check(ask(solver(), n_, k_, a_, lda_, pivots, b_, ldb_, c_, ldc_, nullptr, &made.size));
      });
      int iterations = 0;
      check(routine(solver(), n_, k_, a_, lda_, pivots, b_, ldb_, c_, ldc_, work.memory.get(), work.size, &iterations,
                    info_));
    }
  }

  [[nodiscard]] std::size_t second() const { return owner_.operands_.size() > 1 ? 1 : 0; }
  static int narrow(Index size) { return static_cast<int>(size); }

  VendorSolver& owner_;
  const std::string& o_ = owner_.problem_.options;
  const std::vector<Array>& arrays_ = owner_.problem_.operands;
  Element* a_ = static_cast<Element*>(owner_.operands_.front());
  Element* b_ = static_cast<Element*>(owner_.operands_[second()]);
  Element* c_ = static_cast<Element*>(owner_.operands_.back());
  int lda_ = narrow(arrays_.front().ld()), ldb_ = narrow(arrays_[second()].ld()), ldc_ = narrow(arrays_.back().ld());
  int m_ = narrow(owner_.problem_.m), n_ = narrow(owner_.problem_.n), k_ = narrow(owner_.problem_.k);
  int* info_ = static_cast<int*>(owner_.info_.get());
  Element one_{1};
  std::size_t turn_ = 0;
};

VendorSolver::VendorSolver(const Problem& problem, std::vector<void*> operands, int refines)
    : problem_(problem),
      operands_(std::move(operands)),
      refines_(refines),
      pivots_(allocate((problem.pivots.size() + 1) * sizeof(Index), Memory::device)),
      info_(allocate(sizeof(int), Memory::device)) {
  const Shape& a = problem.operands.front().shape();
  if (problem.routine == Routine::gels) tau_ = allocate(a.cols * a.element(), Memory::device);
  if (problem.routine == Routine::getri) identity_ = allocate(a.bytes(), Memory::device);
  copy(pivots(), problem.pivots.data(), problem.pivots.size() * sizeof(Index));
  check(cudaMemset(info_.get(), 0, sizeof(int)), "cudaMemset");
}

void VendorSolver::prepare() const {
  if (!identity_) return;
  with_type(problem_.type, [&]<class T>(T) {
    const Index n = problem_.n;
    const std::vector<T> ones(n, 1);
    check(cudaMemset(identity_.get(), 0, n * n * sizeof(T)), "cudaMemset");
    check(cudaMemcpy2D(identity_.get(), (n + 1) * sizeof(T), ones.data(), sizeof(T), sizeof(T), n, cudaMemcpyDefault),
          "cudaMemcpy2D");
    check(cudaDeviceSynchronize(), "making an identity");
  });
}

void VendorSolver::launch() {
  with_type(problem_.type, [&]<class T>(T) { Launch<T>(*this).run(); });
}

void VendorSolver::verify() const {
  int info = 0;
  copy(&info, info_.get(), sizeof(int));
  if (info != 0) throw std::runtime_error("cuSOLVER gave info " + std::to_string(info));
}

}  // namespace bench::nvidia
