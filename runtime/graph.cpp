#include "runtime/graph.hpp"

#include <algorithm>

#include "runtime/counters.hpp"
#include "runtime/process.hpp"
#include "runtime/storage.hpp"

namespace tilery::runtime {

Graph::Graph(const char* routine, const Problem& problem, std::initializer_list<Operand> operands)
    : routine_(routine), settings_(current_settings()) {
  for (const Operand& operand : operands) members_.at(member_count_++) = {operand};
  const Situation situation = survey();
  const bool has_work = std::any_of(members().begin(), members().end(), [](const Member& member) {
    return member.access != Access::read && !empty(member.view->region);
  });
  Site site = choose_site(problem, situation, *settings_);
  if (!Process::instance().has_workers() && situation.device >= 0) {
    throw MachineError(std::string(routine) + ": GPU memory cannot be used after a fork, or at exit");
  }
  if (!has_work || !Process::instance().has_workers()) site = Site::caller;
  caller_stopped_ = !has_work;
  try {
    start(site, problem, situation);
  } catch (...) {
    abandon();
    throw;
  }
}

Graph::~Graph() { abandon(); }

// If an exception ends the submission, what was submitted still runs to its end, as a failed call.
void Graph::abandon() {
  if (!call_) return;
  pending_.reset();
  call_->fail("the call could not be submitted whole");
  call_->failure()->reported = true;
  send_outputs_home();
  std::exchange(call_, nullptr)->end_submission(nullptr, false);
}

Situation Graph::survey() {
  Situation situation;
  Hazards& hazards = Process::instance().hazards();
  int synchronized = -1;
  for (Member& member : members()) {
    if (empty(member.view->region) || !member.view->storage->borrowed()) continue;
    member.location = locate(member.view->region.data);
    if (member.location.memory != Memory::pageable && member.location.device != synchronized) {
      wait_for_default_stream(synchronized = member.location.device);
    }
  }

  if (!hazards.empty()) {
    lock_ = Process::instance().lock();
    hazards.sweep(false);
  }
  for (const Member& member : members()) {
    const Region& region = member.view->region;
    const bool on_device = member.location.memory == Memory::device;
    const Hazards::Traces traces = lock_ ? hazards.traces(region) : Hazards::Traces{};
    has_history_ |= traces.any;
    situation.tiled |= traces.tiled;
    situation.longest_side = std::max({situation.longest_side, region.rows, region.cols});
    if (!on_device) situation.host_bytes += bytes(region);
    if (on_device && !situation.on_device) situation.device = member.location.device;
    if (bytes(region) > bytes(situation.largest)) {
      situation.largest = region;
      situation.on_device = on_device;
      situation.resident = traces.on_gpu;
      situation.tile = traces.tile;
      if (on_device) situation.device = member.location.device;
    }
  }
  return situation;
}

void Graph::start(Site site, const Problem& problem, const Situation& situation) {
  Process& process = Process::instance();
  on_caller_ = site == Site::caller;
  Machine* machine = nullptr;
  if (!on_caller_) {
    if (!lock_) lock_ = process.lock();
    machine = &process.machine(site == Site::gpus || situation.device >= 0);
    for (const Member& member : members()) {
      if (member.location.memory == Memory::device) (void)machine->node_of_device(member.location.device);
    }
  }
  plan_ = make_plan(site, problem, situation, *settings_, on_caller_ ? std::vector<Node>{} : machine->nodes());

  std::vector<StatusTile> inherited;
  if (!on_caller_ || has_history_) {
    call_ = std::make_shared<Call>(routine_, settings_);
    if (machine != nullptr) call_->activate(machine->scheduler());
    for (const Member& member : members()) {
      for (StatusTile& status : process.hazards().follow(*call_, member)) inherited.push_back(std::move(status));
    }
    caller_stopped_ |= call_->doomed();
  }

  for (Member& member : members()) {
    if (on_caller_ || empty(member.view->region)) {
      member.tiling = std::make_shared<Tiling>(member.view->region, plan_.tile);
    } else {
      member.prefetch = process.hazards().tile(*call_, member, plan_.tile, !plan_.gpu_nodes.empty()) && plan_.prefetch;
      member.touches.resize(member.tiling->count());
    }
  }
  if (on_caller_) {
    lock_ = {};
  } else {
    for (const StatusTile& status : inherited) inherit(status);
  }
}

void Graph::inherit(const StatusTile& status) {
  if (guard_ && guard_ != status) {
    // The new status starts as the old one, and the body runs even if that is a failure.
    auto task = std::make_unique<Task>();
    task->call = call_;
    task->candidates = {host_node};
    const Tiles<Status> other{{status.get(), 0, 0}};
    const auto merge = [](CpuWorker& worker, const RawBlock* blocks) {
      worker.fail(*static_cast<Status*>(blocks->base));
    };
    status_ = make_status_tile();
    task->steps.push_back(
        {.work = {"merge"}, .uses = {reads(other)}, .before = guard_, .after = status_, .on_cpu = merge});
    task->collect_buffers();
    call_->keep(status);
    runtime::submit(std::move(task));
  } else {
    status_ = status;
  }
  guard_ = status_;
}

const Graph::Member& Graph::find(const View& view) const {
  return *std::find_if(members_.begin(), members_.end(), [&](const Member& member) { return member.view == &view; });
}

std::optional<CpuWorker> Graph::begin_on_caller(bool fallible) {
  if (caller_stopped_) return std::nullopt;
  ++counters().cpu_tasks;
  return CpuWorker{{.after = fallible ? &caller_status_ : nullptr}};
}

void Graph::stop_on_failure() {
  guard_ = status_;
  caller_stopped_ |= caller_status_.info != 0;
}

void Graph::add(Step step, bool fallible) {
  if (call_->doomed()) return;
  step.guard = guard_;
  // A step that is skipped must leave its output as it was.
  for (RawUse& use : step.uses) {
    if (guard_ && use.access == Access::overwrite) use.access = Access::update;
  }
  if (fallible) {
    // Each status is a new tile: rewriting one would make this step wait for all that test it.
    step.before = std::exchange(status_, make_status_tile());
    step.after = status_;
    decided_ = true;
  }
  if (!pending_) pending_ = std::make_unique<Task>();
  pending_->steps.push_back(std::move(step));
  if (!staging_) flush();
}

void Graph::place(Task& task) {
  task.candidates = plan_.cpu_nodes;
  if (!plan_.gpu_nodes.empty()) {
    const Index group = task.steps.back().uses.back().tiles.cols.first / plan_.task_cols;
    const unsigned owner = plan_.gpu_nodes[group % plan_.gpu_nodes.size()];
    if (task.footprint(owner) <= Machine::running()->gpu_of_node(owner)->capacity()) task.candidates.push_back(owner);
  }
  if (task.candidates.empty()) task.candidates = {host_node};
  if (settings_->placement == Placement::alternate)
    task.candidates = {task.candidates[turn_++ % task.candidates.size()]};
}

void Graph::flush() {
  if (!pending_) return;
  Task& task = *pending_;
  task.call = call_;
  task.urgency = urgency_;
  task.collect_buffers();
  place(task);
  for (const Step& step : task.steps) {
    for (const RawUse& use : step.uses) {
      Member& member = *std::find_if(members_.begin(), members_.end(),
                                     [&](const Member& one) { return one.tiling.get() == use.tiles.tiling; });
      use.tiles.for_each([&](Index, Index, Index index) {
        Touch& touch = member.touches[index];
        if (touch == Touch::none && member.prefetch && use.access != Access::overwrite) {
          prefetch(member.tiling->handle(index), task.candidates.back());
        }
        touch = std::max(touch, use.access == Access::read ? Touch::read : Touch::written);
      });
    }
  }
  for (const unsigned node : task.candidates) nodes_used_ |= 1U << node;
  runtime::submit(std::move(pending_));
}

void Graph::send_outputs_home() {
  for (Member& member : members()) {
    if (member.touches.empty() || !member.view->storage->borrowed() || nodes_used_ == 1U << member.tiling->home())
      continue;
    for (Index index = 0; index < member.tiling->count(); ++index) {
      if (member.touches[index] == Touch::written) send_home(*call_, *member.tiling, index, Access::read);
    }
  }
}

Result Graph::finish() {
  if (on_caller_) {
    if (caller_status_.info != 0) {
      if (!call_) call_ = std::make_shared<Call>(routine_, settings_);
      call_->fail(caller_status_);
    }
    if (call_ && call_->doomed()) {
      const auto held = Process::instance().lock();
      for (const Member& member : members()) {
        if (member.access != Access::read) Process::instance().hazards().remember_failure(*call_, member);
      }
    }
  } else {
    send_outputs_home();
    if (decided_) send_home(*call_, *status_, 0, Access::read);
  }
  if (!call_) return {};
  for (Member& member : members()) member.tiling.reset();
  guard_.reset();
  call_->end_submission(std::move(status_), decided_);
  lock_ = {};
  return Result(std::move(call_));
}

}  // namespace tilery::runtime
