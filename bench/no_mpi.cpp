#include <cstdlib>

#include "bench/distributed.hpp"

namespace bench {

int with_ranks(const std::function<int(bool first)>& program) {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) throw std::invalid_argument("this build has no MPI or ScaLAPACK");
  return program(true);
}

int rank_count() { return 0; }

Outcome measure_on_ranks(const Case& /*which*/, const Method& /*method*/) { return {}; }

std::string mpi_version() { return "no MPI"; }

}  // namespace bench
