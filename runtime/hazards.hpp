// Orders calls by the addresses that they use. StarPU orders the tasks on one handle, but two tilings of overlapping
// memory have different handles. So each region in use is kept here, and a call that would conflict with another tiling
// first sends that tiling's tiles home and waits behind them. Nothing here blocks the caller.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "runtime/call.hpp"
#include "runtime/task.hpp"

namespace tilery::runtime {

/// An operand of a call.
struct Operand {
  const View* view;
  Access access;
  Location location{};
  std::shared_ptr<Tiling> tiling{};
};

class Hazards {
 public:
  /// What earlier calls have left on a region.
  struct Traces {
    bool any = false;
    bool tiled = false;    // some tiling overlaps it
    bool on_gpu = false;   // it was last used there
    bool met_gpu = false;  // a GPU may hold some of it
    Index tile = 0;        // of the tiling of exactly this region
  };

  /// May be called without the lock.
  [[nodiscard]] bool empty() const { return empty_; }

  [[nodiscard]] Traces traces(const Region& region) const;

  /// Makes `call` follow the earlier calls that it conflicts with, and gives the statuses that it inherits. Those
  /// whose output it overwrites, and so whose failure it ends, are added to `displaced`.
  std::vector<StatusTile> follow(Call& call, const Operand& operand, std::vector<std::shared_ptr<Call>>& displaced);

  /// Gives the operand a tiling, on which tasks may be submitted at once.
  void tile(Call& call, Operand& operand, const TileShape& shape, bool on_gpu);

  /// Records a call as the writer of an operand that it has not tiled.
  void remember_failure(Call& call, const Operand& operand);

  /// Makes `call` bring home all that overlaps the region, and follow all calls on it.
  void gather(Call& call, const Region& region);

  /// After gather's call: forgets the region's copies and failures, since the user may now change it. Gives a failure
  /// that nobody has heard of. With a `lender`, only failures written through that loan are forgotten.
  std::shared_ptr<Call> hand_back(const Region& region, const detail::Storage* lender);

  /// For memory that nobody can name any more.
  void forget(const Region& region);

  /// When no call is in flight and all is at home. Failures are kept, and after a fault the owned matrices that a
  /// GPU has written fail too.
  void drop_tilings();

  /// Drops what is no longer needed. `after_wait` includes all idle borrowed memory: the user may now change it.
  void sweep(bool after_wait);

 private:
  struct Entry {
    Region region;
    std::shared_ptr<Tiling> tiling;  // null if only a failure is remembered
    const detail::Storage* storage = nullptr;
    bool borrowed = false;
    bool on_gpu = false, met_gpu = false;  // at its last use, and at any
    bool dirty = false;                    // tiles may be newer than their home, and no task will bring them back
    bool was_dirty = false;
    bool superseded = false;  // to be dropped when idle
    Index last_use = 0, last_write = 0;
    std::shared_ptr<Call> writer;
    std::vector<std::shared_ptr<Call>> readers;
  };

  Entry& add(const Operand& operand);
  void record_use(Entry& entry, Call& call, const Operand& operand);

  std::list<Entry> entries_;
  std::atomic<bool> empty_ = true;
  Index clock_ = 0;
};

}  // namespace tilery::runtime
