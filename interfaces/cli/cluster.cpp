#include "interfaces/cli/cluster.hpp"

#include "interfaces/cli/square.hpp"

#if TILERY_MPI
#include <tilery/distributed.hpp>

#include <array>
#include <thread>

#include "interfaces/cli/launcher.hpp"
#endif

namespace tilery::cli {

#if TILERY_MPI
namespace {

struct Order {
  bool ends = false, cholesky = false, complex = false;
};

// Rank 0 may read a file for a long time, so the others sleep.
Order pass_on(Order order) {
  MPI_Request request{};
  MPI_Ibcast(&order, sizeof(order), MPI_BYTE, 0, MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return order;  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

template <class T>
void take_part(Report& report, bool cholesky, const Matrix<T>& a, const Matrix<T>& b) {
  const Grid grid(MPI_COMM_WORLD);
  const Statistics before = report.tasks;
  const Matrix<T> x = grid.scatter(b);
  solve_square(report, cholesky, grid.scatter(a), x);
  if (report.info == 0) {
    const Matrix<T> gathered = grid.gather(x);
    if (grid.rank() == 0) copy(gathered, b);
  }
  std::array tasks{report.tasks.cpu_tasks - before.cpu_tasks, report.tasks.gpu_tasks - before.gpu_tasks};
  MPI_Allreduce(MPI_IN_PLACE, tasks.data(), 2, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  report.tasks = {before.cpu_tasks + tasks[0], before.gpu_tasks + tasks[1]};
}

}  // namespace

int run_on_first_rank(const std::function<int()>& command) {
  const Launch launch;
  if (!launch.started) return command();
  if (launch.rank == 0) {
    const std::shared_ptr<void> ends_the_others(nullptr, [](void*) { pass_on({.ends = true}); });
    return command();
  }
  for (Order order; !(order = pass_on({})).ends;) {
    try {
      Report unused;
      order.complex ? take_part<Complex>(unused, order.cholesky, {0, 0}, {0, 0})
                    : take_part<double>(unused, order.cholesky, {0, 0}, {0, 0});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): rank 0 has it too, and reports it
    }
  }
  return 0;
}
#else
int run_on_first_rank(const std::function<int()>& command) { return command(); }
#endif

template <class T>
void solve_on_all_ranks(Report& report, bool cholesky, const Matrix<T>& a, const Matrix<T>& b) {
#if TILERY_MPI
  if (Launch::ranks() > 0) {
    report.ranks = Launch::ranks();
    pass_on({.cholesky = cholesky, .complex = std::is_same_v<T, Complex>});
    return take_part(report, cholesky, a, b);
  }
#endif
  solve_square(report, cholesky, a, b);
}

template decltype(solve_on_all_ranks<double>) solve_on_all_ranks<double>;
template decltype(solve_on_all_ranks<Complex>) solve_on_all_ranks<Complex>;

}  // namespace tilery::cli
