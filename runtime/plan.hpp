// Plans: all that differs between machines and sizes. The algorithms are the same everywhere.
#pragma once

#include <vector>

#include "runtime/scheduler.hpp"
#include "runtime/tiles.hpp"

namespace tilery::runtime {

inline constexpr Index most_tiles = 1 << 18;  // of one operand; a handle takes some kilobytes

enum class Kind { copy, product, solve, inverse, cholesky, lu };

struct Problem {
  Kind kind;
  Index order;  // the size from which the tile is chosen
  double flops;
};

/// What the operands are like.
struct Situation {
  Region largest;
  Index longest_side = 0;
  Index host_bytes = 0;
  int device = -1;         // a GPU that holds an operand
  bool on_device = false;  // the largest operand lies there
  bool tiled = false;      // an earlier call's tiles overlap an operand
  bool resident = false;   // the largest operand was last used on a GPU,
  Index tile = 0;          // and has tiles of this size
};

enum class Site { caller, cpus, gpus };

/// Where a problem should run. Starts nothing; loads CUDA's driver only if the answer could be a GPU.
Site choose_site(const Problem& problem, const Situation& situation, const Settings& settings);

struct Plan {
  Index tile = 1;
  // The most tiles that one task takes along each dimension. task_rows is a multiple of task_cols.
  Index task_rows = Range::unbounded, task_cols = Range::unbounded, task_depth = Range::unbounded;
  Index swap_batch = 1;  // steps of LU whose row swaps reach the finished columns together
  std::vector<unsigned> cpu_nodes, gpu_nodes;
  bool fuse = false;      // the steps of a stage become one task, which saves trips through the host
  bool prefetch = false;  // everything fits the GPU, so uploads start at once, in the order of first use
};

Plan make_plan(Site site, const Problem& problem, const Situation& situation, const Settings& settings,
               const std::vector<Node>& nodes);

}  // namespace tilery::runtime
