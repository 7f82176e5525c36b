// MPI for a program that may or may not have been started by mpirun.
#pragma once

#include <mpi.h>

#include <cstdlib>

namespace tilery::cli {

/// Starts MPI only under a launcher: alone, that would take longer than most commands.
struct Launch {
  const bool started = std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMIX_RANK") != nullptr;
  int rank = 0;

  Launch() {
    if (!started) return;
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() {
    if (started) MPI_Finalize();
  }

  /// 0 without a launcher.
  static int ranks() {
    int running = 0;
    int count = 0;
    MPI_Initialized(&running);
    if (running != 0) MPI_Comm_size(MPI_COMM_WORLD, &count);
    return count;
  }
};

}  // namespace tilery::cli
