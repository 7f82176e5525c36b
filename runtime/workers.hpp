// What a codelet's body is given, on a CPU and on a GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_set>

#include "runtime/status.hpp"
#include "tilery/settings.hpp"

struct CUevent_st;
struct CUstream_st;
struct cublasContext;

namespace tilery::runtime {

inline constexpr bool with_cuda = TILERY_CUDA;

class Scheduler;

struct CpuWorker {
  Statuses statuses;
  Scheduler* scheduler = nullptr;  // null if there are no other workers
  unsigned node = 0;
  bool shares = false;          // others have nothing better to do, so bodies split their work
  double smallest_share = 3e6;  // flops; in a graph, helpers leave other tasks waiting

  /// Sets `shares`, if there is anyone to share with.
  void ask_for_help() { shares = scheduler != nullptr; }

  /// Calls turn(0), ..., turn(turns - 1) in any order, if `shares`. Free workers help.
  void share(Index turns, const std::function<void(Index)>& turn) const;

  /// Carries the status forward, and says whether the body is to run.
  [[nodiscard]] bool begin() const {
    if (statuses.after != nullptr) *statuses.after = statuses.before != nullptr ? *statuses.before : Status{};
    return statuses.guard == nullptr || statuses.guard->info == 0;
  }

  /// Keeps the first failure.
  void fail(const Status& status) const {
    if (statuses.after->info == 0) *statuses.after = status;
  }
};

struct Card {
  int sms = 0;
  int shared_bytes = 0;  // the most that a block can have
  bool hopper = false;
};

/// Counters for kernels whose blocks wait for each other. No launch clears them: `ticket` wraps round to zero, and
/// `progress` counts up from `base`, which is above anything that earlier launches left.
struct Signals {
  static constexpr int count = 1 << 18;
  unsigned* ticket;
  std::uint64_t* progress;
  std::uint64_t base;
};

/// One stream of a GPU.
class GpuWorker {
 public:
  CUstream_st* stream = nullptr;
  Card card;
  Statuses statuses;
  const Settings* settings = nullptr;
  bool coarse = false;                       // see Graph::attempt
  bool gives_way = false;                    // more urgent kernels may want the SMs
  CUevent_st* turn = nullptr;                // shared by the card's streams, for kernels that must not overlap
  std::unordered_set<const void*> prepared;  // the kernels whose limits have been raised

  virtual ~GpuWorker() = default;

  /// As for a CpuWorker. A kernel has the whole card anyway.
  static void ask_for_help() {}

  /// Memory for the launches that follow. It lasts until the innermost ScratchScope ends, or else the body.
  template <class T>
  T* scratch(Index count) {
    return static_cast<T*>(scratch_bytes(count * static_cast<Index>(sizeof(T))));
  }

  /// Fresh counters for one launch.
  virtual Signals signals() = 0;

  /// A handle on this stream, which takes alpha and beta from GPU memory. Counts one call to cuBLAS.
  virtual cublasContext* cublas() = 0;

 protected:
  Index scratch_used_ = 0;

 private:
  friend class ScratchScope;
  virtual void* scratch_bytes(Index bytes) = 0;
};

/// Launches on one stream run in turn, so later ones can have the scratch memory of earlier ones.
class ScratchScope {
 public:
  explicit ScratchScope(GpuWorker& on) : on_(on), used_(on.scratch_used_) {}
  ScratchScope(const ScratchScope&) = delete;
  ScratchScope& operator=(const ScratchScope&) = delete;
  ~ScratchScope() { on_.scratch_used_ = used_; }

 private:
  GpuWorker& on_;
  Index used_;
};

}  // namespace tilery::runtime
