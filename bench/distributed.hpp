// Cases on distributed matrices, beside ScaLAPACK. no_mpi.cpp stands in for a build without MPI or ScaLAPACK.
#pragma once

#include <functional>

#include "bench/measure.hpp"

namespace bench {

/// Runs the program, with MPI if mpirun has started it. `first` says whether this rank is the one that prints.
int with_ranks(const std::function<int(bool first)>& program);

/// 0 without mpirun.
int rank_count();

/// For all ranks to call.
Outcome measure_on_ranks(const Case& which, const Method& method);

std::string mpi_version();

}  // namespace bench
