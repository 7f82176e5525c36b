// `tilery solve` under mpirun. Rank 0 runs the command, and the others help with its square systems.
#pragma once

#include <functional>

#include "interfaces/cli/report.hpp"

namespace tilery::cli {

/// Gives the exit code: that of the command on rank 0 or without mpirun, and 0 elsewhere.
int run_on_first_rank(const std::function<int()>& command);

/// As solve_square, with the other ranks if there are any. A is then left as it was.
template <class T>
void solve_on_all_ranks(Report& report, bool cholesky, const Matrix<T>& a, const Matrix<T>& b);

}  // namespace tilery::cli
