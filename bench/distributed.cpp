#include "bench/distributed.hpp"

#include <cblas.h>
#include <fmt/format.h>
#include <tilery/distributed.hpp>

#include <chrono>
#include <thread>

#include "bench/nvidia.hpp"
#include "bench/problem.hpp"
#include "interfaces/cli/launcher.hpp"

// NOLINTBEGIN(readability-identifier-naming): ScaLAPACK has no header
extern "C" {
using Int = const int&;
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridexit(int context);
void pdpotrf_(const char* uplo, Int n, double* a, Int, Int, const int* layout, int& info, std::size_t);
void pdgetrf_(Int m, Int n, double* a, Int, Int, const int* layout, int* pivots, int& info);
void pdgemm_(const char*, const char*, Int m, Int n, Int k, const double& alpha, const double* a, Int, Int, const int*,
             const double* b, Int, Int, const int*, const double& beta, double* c, Int, Int, const int*);
}
// NOLINTEND(readability-identifier-naming)

namespace bench {
namespace {

using tilery::Grid, tilery::Op, tilery::Uplo;
using Doubles = tilery::Matrix<double>;

constexpr std::array peer_blocks{64, 128, 256};

// A square case on one grid: potrf L, getrf, or C = C + A A for gemm NN.
class Share {
 public:
  Share(Routine routine, Index n, Index block)
      : grid(MPI_COMM_WORLD, {.block = block}),
        routine_(routine),
        n_(n),
        ld_(std::max<Index>(1, grid.local_rows(n))),
        memory_(2 * ld_ * grid.local_cols(n)),
        a_(grid.borrow(memory_.data(), n, n, ld_)),
        result_(grid.borrow(memory_.data() + memory_.size() / 2, n, n, ld_)) {
    fill_random(a_, 1).wait();
    if (routine != Routine::potrf) return;
    transpose(a_, result_);
    add(Op::none, 0.5, result_, 0.5, a_);
    shift_diagonal(2 + 2 * std::sqrt(n), a_).wait();
  }

  const Grid grid;

  /// In ms, until the last rank has ended.
  double time(bool peer) {
    std::copy_n(memory_.begin(), memory_.size() / 2, memory_.begin() + std::ssize(memory_) / 2);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // OpenBLAS's threads spin on
    int context = 0;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "Row", grid.rows(), grid.cols());
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    peer ? run_scalapack(context) : run_tilery().wait();
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    Cblacs_gridexit(context);
    return 1000 * seconds;
  }

  /// Of Tilery's last run, as seen by a random vector, over the size times epsilon.
  [[nodiscard]] double residual() const {
    const auto column = [&](const Doubles& matrix, const Doubles& vector) {
      Doubles product = grid.matrix<double>(n_, 1);
      gemm(Op::none, Op::none, 1, matrix, vector, 0, product);
      return product;
    };
    const auto size = [](const Doubles& matrix) { return norm(tilery::Norm::infinity, matrix); };
    const Doubles x = grid.matrix<double>(n_, 1);
    fill_random(x, 2);
    const Doubles b = column(a_, x);
    double scale = size(a_) * static_cast<double>(n_) * std::numeric_limits<double>::epsilon();
    if (routine_ == Routine::gemm) {
      scale *= size(a_);
      add(Op::none, 1, column(a_, b), 1, b);
    } else {
      copy(b, x);
      routine_ == Routine::potrf ? potrs(Uplo::lower, result_, x) : getrs(Op::none, result_, pivots_, x);
    }
    add(Op::none, -1, column(routine_ == Routine::gemm ? result_ : a_, x), 1, b);
    return size(b) / (scale * size(x));
  }

 private:
  [[nodiscard]] tilery::Result run_tilery() const {
    if (routine_ == Routine::gemm) return gemm(Op::none, Op::none, 1, a_, a_, 1, result_);
    return routine_ == Routine::potrf ? potrf(Uplo::lower, result_) : getrf(result_, pivots_);
  }

  void run_scalapack(int context) {
    const auto n = static_cast<int>(n_), block = static_cast<int>(grid.block());
    const std::array layout{1, context, n, n, block, block, 0, 0, static_cast<int>(ld_)};
    double *a = memory_.data(), *result = a + memory_.size() / 2;
    std::vector<int> pivots(n + block);
    int info = 0;
    if (routine_ == Routine::potrf) pdpotrf_("L", n, result, 1, 1, layout.data(), info, 1);
    if (routine_ == Routine::getrf) pdgetrf_(n, n, result, 1, 1, layout.data(), pivots.data(), info);
    if (routine_ == Routine::gemm) {
      pdgemm_("N", "N", n, n, n, 1, a, 1, 1, layout.data(), a, 1, 1, layout.data(), 1, result, 1, 1, layout.data());
    }
    if (info != 0) throw std::runtime_error(fmt::format("ScaLAPACK gave info {}", info));
  }

  Routine routine_;
  Index n_, ld_;
  std::vector<double> memory_;
  Doubles a_, result_;
  tilery::Pivots pivots_{n_, 1};
};

// The first run warms up.
double median_time(Share& share, bool peer, int runs) {
  std::vector<double> times;
  for (int run = 0; run <= runs; ++run) times.push_back(share.time(peer));
  return median({times.begin() + (runs > 0 ? 1 : 0), times.end()});
}

}  // namespace

int with_ranks(const std::function<int(bool first)>& program) {
  const tilery::cli::Launch launch;
  if (!launch.started) return program(true);
  try {
    const Grid first(MPI_COMM_WORLD);  // which shares out the cores
    return program(launch.rank == 0);
  } catch (const std::exception& error) {  // perhaps on this rank alone, so it cannot wait for the others
    if (launch.rank == 0) {
      fmt::print(stderr, "tilery-bench: {}\n", error.what());
    } else {
      std::this_thread::sleep_for(std::chrono::seconds(2));  // for rank 0 to speak first
    }
    return MPI_Abort(MPI_COMM_WORLD, 2);
  }
}

int rank_count() { return tilery::cli::Launch::ranks(); }

Outcome measure_on_ranks(const Case& which, const Method& method) {
  const Routine routine = validate(which);
  const Case plain = square_case(which.routine, "d", which.n, which.memory == "cpu" ? "cpu" : "pageable");
  if (describe(which) != describe(plain) ||
      (routine != Routine::potrf && routine != Routine::getrf && routine != Routine::gemm)) {
    throw std::invalid_argument(
        "under mpirun a case must be a square dpotrf L, dgetrf or dgemm NN, on cpu or pageable");
  }
  tilery::Settings settings = method.settings;
  if (which.memory == "cpu") settings.devices = tilery::Devices::cpu;
  tilery::configure(settings);

  Outcome outcome;
  outcome.flops = std::pow(which.n, 3) * (routine == Routine::gemm ? 2 : routine == Routine::getrf ? 2. / 3 : 1. / 3);
  {
    Share ours(routine, which.n, 0);
    const int runs = method.once ? 0 : method.fewest_runs;
    const tilery::Statistics before = tilery::statistics();
    outcome.ms = median_time(ours, false, runs);
    const tilery::Statistics after = tilery::statistics();
    std::array counts{after.cpu_tasks + after.gpu_tasks - before.cpu_tasks - before.gpu_tasks,
                      after.vendor_calls - before.vendor_calls, after.bytes_sent - before.bytes_sent};
    MPI_Allreduce(MPI_IN_PLACE, counts.data(), counts.size(), MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    outcome.tasks = counts[0] / (runs + 1);
    outcome.vendor_calls = counts[1] / (runs + 1);
    outcome.bytes_sent = counts[2] / (runs + 1);
    outcome.residual = ours.residual();
  }
  outcome.cores = tilery::hardware().cores;
  outcome.device = which.memory == "cpu" ? describe_cores(outcome.cores) : nvidia::name();
  if (method.once || !method.with_peers) return outcome;

  // One run with each block size finds ScaLAPACK's best.
  openblas_set_num_threads(outcome.cores);
  std::vector<double> trials;
  trials.reserve(peer_blocks.size());
  for (const int block : peer_blocks) trials.push_back(Share(routine, which.n, block).time(true));
  const int best = peer_blocks.at(std::min_element(trials.begin(), trials.end()) - trials.begin());
  Share theirs(routine, which.n, best);
  outcome.peer = fmt::format("ScaLAPACK with blocks of {}", best);
  outcome.peer_ms = median_time(theirs, true, method.fewest_runs);
  return outcome;
}

std::string mpi_version() {
  return fmt::format("Open MPI {}.{}.{}", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION);
}

}  // namespace bench
