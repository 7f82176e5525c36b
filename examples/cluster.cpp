// Solves K x = y for K = 0.5^|i-j| on all ranks: mpirun --bind-to none -n 4 example-cluster
#include <tilery/distributed.hpp>

#include <cmath>
#include <cstdio>

using tilery::Index;

static void solve() {
  const Index n = 2000;
  const tilery::Grid grid(MPI_COMM_WORLD);
  const auto k = grid.matrix<double>(n, n);
  const auto y = grid.matrix<double>(n, 1);
  fill(k, [](Index i, Index j) { return std::pow(0.5, std::abs(i - j)); });  // each rank fills its own tiles
  fill(y, [](Index, Index) { return 1.0; });
  posv(tilery::Uplo::lower, k, y).wait();
  const double sum = norm(tilery::Norm::one, y);
  if (grid.rank() == 0) std::printf("y'K^-1 y = %f\n", sum);
}

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  solve();
  MPI_Finalize();
}
