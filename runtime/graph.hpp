// The task graph of one call. Algorithms and codelets reach the runtime only through this.
#pragma once

#include <array>
#include <initializer_list>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/caller.hpp"
#include "runtime/hazards.hpp"
#include "runtime/plan.hpp"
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
  Tiles<T> tiles(const Matrix<T>& matrix) const {
    Tiling* tiling = find(matrix.view()).tiling.get();
    const Tiles<T> stored{{tiling, {0, tiling->rows()}, {0, tiling->cols()}}};
    return matrix.view().transposed ? transpose(stored) : stored;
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

  /// The ranges of an output's columns that are to be finished in turn.
  [[nodiscard]] std::vector<Range> bands(const RawTiles& a) const;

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

  /// Stands for the steps submitted so far.
  [[nodiscard]] StatusTile checkpoint() const { return status_; }

  /// Steps submitted from now on are skipped if one before the checkpoint has failed. They wait for no later ones.
  void stop_on_failure(StatusTile checkpoint);
  void stop_on_failure() { stop_on_failure(checkpoint()); }

  /// Sends borrowed outputs home, each tile as soon as it is final.
  Result finish();

 private:
  static constexpr int most_operands = 3;

  struct Member : Operand {
    std::vector<bool> written;  // by tile
  };

  template <class Body, class... Ts>
  void add(bool fallible, const Work& work, const Body& body, const Use<Ts>&... uses) {
    if (on_caller_) {
      return caller_.run(fallible, [&](auto& worker) { body(worker, Block<Ts>{uses.tiles.at_home()}...); });
    }
    const auto run = [body](auto& worker, const RawBlock* blocks) {
      [&]<std::size_t... I>(std::index_sequence<I...>) { body(worker, Block<Ts>{blocks[I]}...); }
      (std::index_sequence_for<Ts...>{});
    };
    Step step{.work = work, .uses = {uses...}, .on_cpu = run};
    if constexpr (with_cuda) step.on_gpu = run;
    add(std::move(step), fallible);
  }

  [[nodiscard]] std::span<Member> members() { return {members_.data(), member_count_}; }
  [[nodiscard]] const Member& find(const View& view) const;
  Situation survey();
  void start(const Site& site, const Problem& problem, const Situation& situation);
  void abandon();
  void inherit(const StatusTile& status);
  void add(Step step, bool fallible);
  void flush();
  void place(Task& task);
  void send_outputs_home();

  const char* routine_;
  TraceSpan span_{routine_};
  std::shared_ptr<const Settings> settings_;
  std::unique_lock<std::mutex> lock_;
  std::array<Member, most_operands> members_{};
  std::size_t member_count_ = 0;
  bool has_history_ = false;
  Plan plan_;
  std::shared_ptr<Call> call_;

  bool on_caller_ = false;
  Caller caller_;

  StatusTile guard_, status_;
  bool decided_ = false;  // a step of this call wrote the status
  std::unique_ptr<Task> pending_;
  Urgency urgency_ = Urgency::normal;
  bool staging_ = false;
  std::map<unsigned, Residency> residencies_;  // by node
  Index turn_ = 0;
  unsigned nodes_used_ = 0;  // a bit for each
};

}  // namespace tilery::runtime
