// The task graph of one call. Algorithms and codelets reach the runtime only through this.
#pragma once

#include <array>
#include <initializer_list>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/caller.hpp"
#include "runtime/distribution.hpp"
#include "runtime/hazards.hpp"
#include "runtime/plan.hpp"
#include "runtime/process.hpp"
#include "runtime/residency.hpp"
#include "runtime/trace.hpp"
#include "tilery/result.hpp"

namespace tilery::runtime {

template <class T>
struct Use : RawUse {};

template <class T>
Use<T> reads(const Tiles<T>& tiles) {
  return {{tiles, Access::read}};
}
template <class T>
Use<T> updates(const Tiles<T>& tiles) {
  return {{tiles, Access::update}};
}
/// Every element is written and none is read, so the old content is not moved.
template <class T>
Use<T> overwrites(const Tiles<T>& tiles) {
  return {{tiles, Access::overwrite}};
}

/// Cuts positions in a view into ranges, at the multiples of `step` in the whole matrix.
class Cuts {
 public:
  Cuts(Range view, Range which, Index step) : origin_(view.first), rest_(view.select(which)), step_(step) {}

  [[nodiscard]] Cuts begin() const { return *this; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return rest_.size() == 0; }
  Range operator*() const { return {rest_.first - origin_, next() - origin_}; }
  void operator++() { rest_.first = next(); }

 private:
  [[nodiscard]] Index next() const { return std::min(rest_.last, (rest_.first / step_ + 1) * step_); }

  Index origin_;
  Range rest_;
  Index step_;
};

class Graph {
 public:
  /// Plans the call, and orders it behind the calls that it conflicts with. No output may overlap another operand.
  Graph(const char* routine, const Problem& problem, std::initializer_list<Operand> operands);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// All tiles of one of the operands.
  template <class T>
  Tiles<Number<T>> tiles(const Matrix<T>& matrix) const {
    const Member& member = find(matrix.view());
    const auto stored = all_tiles<Number<T>>(member.whole != nullptr ? *member.whole : *member.tiling);
    return matrix.view().transposed ? transpose(stored) : stored;
  }

  /// A matrix for this call alone, whose content starts undefined. It lies where the largest operand does.
  template <class T>
  Tiles<T> workspace(Index rows, Index cols) {
    return all_tiles<T>(
        add_workspace({nullptr, rows, cols, aligned_ld(std::max<Index>(1, rows), sizeof(T)), sizeof(T)}));
  }

  /// Waits for the steps so far on some tiles, and calls visit(block) on the calling thread. After a failure it
  /// may see anything, or not be called.
  template <class T, class Visit>
  void visit_on_host(const Use<T>& use, Visit visit) {
    visit_block(use, [&](const RawBlock& block) { visit(Block<T>{block}); });
  }

  /// The parts that single tasks take. Each has one owner, and fits its memory.
  [[nodiscard]] Cuts row_groups(const RawTiles& a, Range which = all) const {
    return {a.rows, which,
            urgency_ == Urgency::urgent ? std::min(plan_.task_rows, plan_.urgent_rows) : plan_.task_rows};
  }
  [[nodiscard]] Cuts column_groups(const RawTiles& a, Range which = all) const {
    return {a.cols, which, plan_.task_cols};
  }
  [[nodiscard]] Cuts depth_groups(const RawTiles& a) const { return {a.cols, all, plan_.task_depth}; }

  /// The parts of a matrix that pass a triangle one after another. Ranks pass it only once.
  [[nodiscard]] Cuts sweeps(const RawTiles& b) const {
    return {b.cols, all, distribution_ ? Range::unbounded : plan_.task_cols};
  }

  /// An output's columns are finished band by band. This is the one that starts at `first`; past the end it is empty.
  [[nodiscard]] Range band(const RawTiles& a, Index first) const;

  /// The steps submitted in `submit_steps` share an urgency, and become one task where the plan allows.
  template <class SubmitSteps>
  void stage(Urgency urgency, SubmitSteps submit_steps) {
    urgency_ = urgency;
    staging_ = plan_.fuse;
    submit_steps();
    flush();
    staging_ = false;
    urgency_ = Urgency::normal;
  }

  /// Submits body(worker, blocks...), for a CpuWorker or a GpuWorker. The last use decides the owner.
  template <class Body, class... Ts>
  void submit(const Work& work, const Body& body, const Use<Ts>&... uses) {
    add(false, work, body, uses...);
  }

  /// The same, for a body that can fail. The call's status is the first failure.
  template <class Body, class... Ts>
  void submit_fallible(const Work& work, const Body& body, const Use<Ts>&... uses) {
    add(true, work, body, uses...);
  }

  /// The same, for a body that only a CPU can run. The problem is of Kind::fill.
  template <class Body, class T>
  void submit_to_cpus(const Work& work, const Body& body, const Use<T>& use) {
    const auto run = [body](CpuWorker& /*on*/, const RawBlock* block) { body(Block<T>{*block}); };
    if (!on_caller_) return add({.work = work, .uses = {use}, .on_cpu = run}, false);
    caller_.run(work.name, false, [&](auto& /*on*/) { body(Block<T>{use.tiles.at_home()}); });
  }

  /// Null unless an operand is distributed.
  [[nodiscard]] Distribution* distribution() const { return distribution_.get(); }

  /// Submits a step of this rank alone, which needs a temporary and works for some tiles of a distributed matrix.
  template <class Body, class... Ts>
  void submit_here(std::shared_ptr<void> temporary, const RawTiles& purpose, const Work& work, const Body& body,
                   const Use<Ts>&... uses) {
    Step step = make_step(work, body, uses...);
    step.keeps = {std::move(temporary)};
    step.tile = {purpose.rows.first, purpose.cols.first};
    add(std::move(step), false);
  }

  /// For a factorization whose solution will be refined: its failure is not the call's, and its large products in
  /// single precision may be a few bits worse. Waits, and says whether it succeeded.
  bool attempt(const std::function<void()>& submit_steps);

  /// Stands for the steps submitted so far.
  [[nodiscard]] StatusTile checkpoint() const { return status_; }

  /// Steps submitted from now on are skipped if one before the checkpoint has failed. They wait for no later ones.
  void stop_on_failure(StatusTile checkpoint);
  void stop_on_failure() { stop_on_failure(checkpoint()); }

  /// Before a wait: sends home what has been written so far of borrowed outputs, which is probably final.
  void send_written_home() {
    if (!on_caller_) send_outputs_home(*call_);
  }

  /// Sends borrowed outputs home, each tile as soon as it is final.
  Result finish();

  /// For a call whose result is a value: waits, and throws a failure.
  template <class Value>
  Value finish(Value value) {
    finish().wait();
    return value;
  }

 private:
  static constexpr int most_operands = 4;

  struct Member : Operand {
    std::vector<bool> written;    // by tile
    std::optional<Tiling> inner;  // the tiling, on the caller, where an allocation would be felt
    Tiling* whole = nullptr;      // if it is distributed

    /// What stands for it where failures are kept.
    [[nodiscard]] Operand tracked() const {
      return {view->layout && view->layout->witness ? view->layout->witness.get() : view, access};
    }
  };

  template <class T>
  static Tiles<T> all_tiles(Tiling& tiling) {
    return {{&tiling,
             {0, divide_up(tiling.region().rows, tiling.tile())},
             {0, divide_up(tiling.region().cols, tiling.tile())}}};
  }

  template <class Body, class... Ts>
  void add(bool fallible, const Work& work, const Body& body, const Use<Ts>&... uses) {
    if (on_caller_) {
      return caller_.run(work.name, fallible, [&](auto& worker) { body(worker, Block<Ts>{uses.tiles.at_home()}...); });
    }
    add(make_step(work, body, uses...), fallible);
  }

  template <class Body, class... Ts>
  static Step make_step(const Work& work, const Body& body, const Use<Ts>&... uses) {
    const auto run = [body](auto& worker, const RawBlock* blocks) {
      [&]<std::size_t... I>(std::index_sequence<I...>) { body(worker, Block<Ts>{blocks[I]}...); }
      (std::index_sequence_for<Ts...>{});
    };
    Step step{.work = work, .uses = {uses...}, .on_cpu = run};
    step.work.flops *= std::max({flop_weight<Ts>...});
    if constexpr (with_cuda) step.on_gpu = run;
    return step;
  }

  [[nodiscard]] std::span<Member> members() { return {members_.data(), member_count_}; }
  [[nodiscard]] const Member& find(const View& view) const;
  [[nodiscard]] Member* member_of(const Tiling* tiling);
  Tiling& add_workspace(Region region);
  void visit_block(const RawUse& use, const std::function<void(const RawBlock&)>& visit);
  void bring_to_host(const RawUse& use);
  void begin(const Problem& problem);
  Situation survey();
  void start(const Site& site, const Problem& problem, const Situation& situation);
  void refuse();
  void abandon();
  void remember_failure();
  void inherit(const StatusTile& status);
  void add(Step step, bool fallible);
  void add_here(Step step);
  void flush();
  void place(Task& task);
  void send_outputs_home(Call& call);
  /// Whether steps need not be submitted any more.
  [[nodiscard]] bool stopped() const { return distribution_ ? skipped_ : call_->doomed(); }

  void begin_on_ranks(const Problem& problem);
  [[nodiscard]] std::size_t checksum_of_ordinary_inputs();
  [[nodiscard]] std::string describe_failure() const;
  void end_on_ranks();
  void abort_ranks() const;

  const char* routine_;
  TraceSpan span_{"call", routine_};
  std::shared_ptr<const Settings> settings_;
  std::unique_lock<ProcessMutex> lock_;
  std::optional<Scheduler::Submission> submission_;
  std::array<Member, most_operands> members_;
  std::size_t member_count_ = 0;
  bool has_history_ = false;
  Plan plan_;
  int device_ = -1;  // that holds the largest operand, and works on it
  std::vector<std::shared_ptr<Tiling>> workspaces_;
  std::shared_ptr<Call> call_;
  std::vector<std::shared_ptr<Call>> displaced_;  // whose outputs it overwrites

  Ranks* ranks_ = nullptr;
  std::unique_ptr<Distribution> distribution_;
  std::unique_lock<std::mutex> only_distributed_call_;
  bool skipped_ = false;  // on all ranks, since an operand has failed on one

  bool on_caller_ = false;
  Caller caller_;

  StatusTile guard_, status_;
  bool decided_ = false;  // a step of this call wrote the status
  std::unique_ptr<Task> pending_;
  Urgency urgency_ = Urgency::normal;
  bool staging_ = false, coarse_ = false;
  std::map<unsigned, Residency> residencies_;  // by node
  Index turn_ = 0;
  unsigned nodes_used_ = 0;  // a bit for each
};

}  // namespace tilery::runtime
