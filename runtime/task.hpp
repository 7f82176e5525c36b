// A StarPU task: one or more steps, each a codelet's body over ranges of tiles.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/block.hpp"
#include "runtime/call.hpp"
#include "runtime/tiles.hpp"
#include "runtime/trace.hpp"
#include "runtime/workers.hpp"

struct starpu_task;

namespace tilery::runtime {

enum class Access { read, update, overwrite };

enum class Urgency {
  urgent,  // on the critical path
  normal,
  background,  // nothing but the end of the call waits for it
};

/// The analytic cost of a step.
struct Work {
  const char* name;
  double flops = 0;
  double serial_columns = 0;  // eliminated one after another, however many cores there are
};

struct RawUse {
  RawTiles tiles;
  Access access;
};

struct Step {
  Work work;
  std::vector<RawUse> uses;
  StatusTile guard, before, after;
  std::function<void(CpuWorker&, const RawBlock*)> on_cpu;
  std::function<void(GpuWorker&, const RawBlock*)> on_gpu;
  bool coarse = false;                            // see Graph::attempt
  std::vector<std::shared_ptr<void>> keeps{};     // until it has run
  std::optional<std::pair<Index, Index>> tile{};  // of its output in a distributed matrix
};

struct Task {
  struct Buffer {
    Handle handle;
    Access access;
    unsigned home;
    Index bytes;  // away from home; 0 for a status
  };

  std::shared_ptr<Call> call;
  std::vector<Step> steps;
  Urgency urgency = Urgency::normal;
  std::vector<Buffer> buffers;
  std::vector<unsigned> candidates;  // the memory nodes where it may run
  bool shares = false;               // on a CPU, free workers help with it
  bool fetch_when_ready = false;     // else when a worker takes it

  // Set on the way to a worker.
  starpu_task* submitted = nullptr;
  Index sequence = 0;
  unsigned node = 0;
  double seconds = 0;
  std::unique_ptr<TraceEvent> event;
  bool started = false;
  bool alone = false;  // its GPU had no other task when it was chosen

  /// Lists the steps' tiles in `buffers`, each once.
  void collect_buffers();

  /// Those of its steps, such as "swap+trsm+gemm".
  [[nodiscard]] std::string name() const;

  [[nodiscard]] double seconds_on(const Node& where) const;
  [[nodiscard]] double seconds_to_fetch(unsigned where) const;
  [[nodiscard]] Index footprint(unsigned where) const { return all_bytes_ - bytes_at_home_[where]; }
  /// Whether all that the task reads is there.
  bool arrived(unsigned where);

 private:
  static constexpr int most_nodes = 16;
  Index all_bytes_ = 0;
  std::array<Index, most_nodes> bytes_at_home_{};
  std::size_t arrived_ = 0;
};

/// The tiles' addresses on a node. At home they are windows into one rectangle, and need no table.
RawBlock resolve(const RawTiles& tiles, unsigned node, std::vector<void*>& table);

/// Hands the task to StarPU. Waits first if very many are in flight, which bounds their memory.
void submit(std::unique_ptr<Task> task);

/// Brings a tile home after the tasks submitted so far. Access::update also invalidates its other copies.
void send_home(Call& call, Handle tile, unsigned home, Access access);

/// Makes later tasks on any of these tiles wait for the earlier tasks on all of them, and for `between`.
void order(Call& call, std::span<const Handle> tiles, std::function<void()> between = nullptr);

}  // namespace tilery::runtime
