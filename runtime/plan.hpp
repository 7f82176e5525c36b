// Plans: all that differs between machines and sizes. The algorithms are the same everywhere.
#pragma once

#include <vector>

#include "runtime/scheduler.hpp"
#include "runtime/task.hpp"

namespace tilery::runtime {

inline constexpr Index most_tiles = 1 << 18;  // of one operand; a handle takes some kilobytes

enum class Kind {
  fill,  // by the CPUs
  elementwise,
  product,
  solve,
  structured,  // a product with a triangular or symmetric matrix, or an inverse
  cholesky,
  lu,
  qr
};

struct Problem {
  Kind kind;
  Index order;  // the size from which the tile is chosen
  double flops;
  Index width = 0;     // for a factorization of columns: the most that an operand has
  bool mixed = false;  // it is factored in single precision
};

/// What the operands are like.
struct Situation {
  Region largest;
  Index longest_side = 0;
  Index host_bytes = 0;
  GpuSet devices;         // those that hold an operand
  int device = -1;        // the one that holds the largest operand
  bool copiable = true;   // those on the host are borrowed, so they need not stay on a GPU, and one copy moves each
  bool tiled = false;     // an earlier call's tiles overlap an operand
  bool met_gpu = false;   // and a GPU may hold some of them
  bool borrowed = false;  // the largest operand is
  bool resident = false;  // the largest operand was last used on a GPU,
  Index tile = 0;         // and has tiles of this size
  Index block = 0;        // the tile of distributed operands, of which all else here describes this rank's share

  [[nodiscard]] bool on_device() const { return device >= 0; }
};

/// Where a problem should run.
struct Site {
  bool on_caller = false;  // its bodies are called at once, on one tile
  GpuSet gpus;             // or none, for CPUs alone
  bool helped = false;     // free workers take shares of the caller's bodies
};

/// Those that may work on host operands.
GpuSet allowed_gpus(const Settings& settings);

/// Starts nothing, and loads CUDA's driver only if the answer could be a GPU.
Site choose_site(const Problem& problem, const Situation& situation, const Settings& settings);

struct Plan {
  Index tile = 1;
  Index stack = 1, long_side = 0;  // see TileShape
  // The most tiles that one task takes along each dimension. task_rows is a multiple of task_cols.
  Index task_rows = Range::unbounded, task_cols = Range::unbounded, task_depth = Range::unbounded;
  Index urgent_rows = Range::unbounded;  // urgent steps are cut finer, where that lets more cores work on them
  bool fuse = false;                     // the steps of a stage become one task, which saves trips through the host

  // An output is finished band by band. These are the most columns of tiles, and the most tiles, in one.
  Index band_cols = Range::unbounded, band_tiles = Range::unbounded;
  Index banded_cols = Range::unbounded;        // band_cols cuts only this many
  Index swap_batch = 1;                        // steps of LU whose row swaps reach the finished columns together,
  Urgency swap_urgency = Urgency::background;  // and how soon

  Index lookahead = 1;
  Index reflector_block = 512;  // the most reflectors that are applied at once

  std::vector<unsigned> open_nodes;  // any task may run on these,
  std::vector<unsigned> owners;      // or on the owner of its output: these take the groups of columns in turn
  Index capacity = 0;                // bytes of tiles that an owner can hold
  bool fits = false;                 // that is enough for all operands

  [[nodiscard]] TileShape shape() const { return {tile, stack, long_side}; }
};

/// For a site that is not on the caller.
Plan make_plan(const Site& site, const Problem& problem, const Situation& situation, const Settings& settings,
               const std::vector<Node>& nodes);

}  // namespace tilery::runtime
