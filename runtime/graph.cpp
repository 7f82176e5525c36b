#include "runtime/graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/storage.hpp"

namespace tilery::runtime {
namespace {

thread_local void* callers_stream = nullptr;

}  // namespace

Graph::Graph(const char* routine, const Problem& problem, std::initializer_list<Operand> operands)
    : routine_(routine), settings_(current_settings()) {
  for (const Operand& operand : operands) static_cast<Operand&>(members_.at(member_count_++)) = operand;
  for (const Operand& operand : operands) {
    if (operand.view->layout) ranks_ = operand.view->layout->ranks.get();
  }
  try {
    ranks_ != nullptr ? begin_on_ranks(problem) : begin(problem);
  } catch (const MachineError& error) {
    refuse();
    throw MachineError(fmt::format("{}: {}", routine, error.cause()), true);
  } catch (const std::bad_alloc&) {
    refuse();
    throw OutOfMemory();
  } catch (...) {
    refuse();
    throw;
  }
}

void Graph::begin(const Problem& problem) {
  if (faulted()) Process::instance().recover();
  const Situation situation = survey();
  const auto is_output = [](const Member& member) { return member.access != Access::read; };
  const bool only_reads = std::none_of(members().begin(), members().end(), is_output);
  const bool has_work = std::any_of(members().begin(), members().end(), [&](const Member& member) {
    return (only_reads || is_output(member)) && member.view->rows() > 0 && member.view->cols() > 0;
  });
  Site site = choose_site(problem, situation, *settings_);
  if (!Process::instance().has_workers() && situation.devices.any()) {
    throw MachineError("GPU memory cannot be used during exit");
  }
  if (ranks_ != nullptr && !Process::instance().has_workers()) throw MachineError("ranks cannot be used during exit");
  if ((!has_work && ranks_ == nullptr) || !Process::instance().has_workers()) site = {.on_caller = true};
  caller_.stopped = !has_work;
  if (site.on_caller) span_.become_task(site.gpus.any(), problem.flops);
  start(site, problem, situation);
}

Graph::~Graph() {
  if (!call_) return;
  if (distribution_) abort_ranks();
  call_->fail("the call could not be submitted whole");
  call_->failure()->reported = call_->failure()->by_result = true;
  abandon();
}

// Before any step, so the outputs keep their failures too.
void Graph::refuse() {
  if (distribution_) abort_ranks();
  if (!displaced_.empty()) {
    insist([&] {
      for (const auto& earlier : displaced_) call_->follow(*earlier, true);
      remember_failure();
    });
  }
  abandon();
}

void Graph::remember_failure() {
  const auto held = lock_ ? std::unique_lock<ProcessMutex>() : Process::instance().lock();
  for (const Member& member : members()) {
    if (member.access != Access::read) Process::instance().hazards().remember_failure(*call_, member.tracked());
  }
}

// If an exception ends the submission, what was submitted first runs to its end.
void Graph::abandon() {
  if (!call_) return;
  pending_.reset();
  insist([&] { send_outputs_home(*call_); });
  const std::shared_ptr<Call> call = std::exchange(call_, nullptr);
  call->end_submission(nullptr, false);
  call->wait();
}

Situation Graph::survey() {
  Situation situation{.block = ranks_ != nullptr ? ranks_->block : 0};
  Hazards& hazards = Process::instance().hazards();
  int synchronized = -1;
  const bool may_be_cudas = driver_loaded();
  for (Member& member : members()) {
    if (!may_be_cudas || empty(member.view->region) || !member.view->storage->borrowed()) continue;
    member.location = locate(member.view->region.data);
    if (member.location.memory != Memory::pageable && member.location.device != synchronized) {
      wait_for_application(synchronized = member.location.device, callers_stream);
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
    situation.met_gpu |= traces.met_gpu;
    situation.longest_side = std::max({situation.longest_side, region.rows, region.cols});
    if (!on_device) situation.host_bytes += bytes(region);
    constexpr Index largest_pitch = Index{1} << 30;  // that CUDA copies
    situation.copiable &=
        on_device || (member.view->storage->borrowed() && region.ld * region.element <= largest_pitch);
    if (on_device && member.location.device >= most_gpus) {
      throw MachineError("an operand lies on a GPU past the first 8, which Tilery cannot use");
    }
    if (on_device) situation.devices.set(member.location.device);
    if (bytes(region) > bytes(situation.largest)) {
      situation.largest = region;
      situation.device = on_device ? member.location.device : -1;
      situation.borrowed = member.view->storage->borrowed();
      situation.resident = traces.on_gpu;
      situation.tile = traces.tile;
    }
  }
  return situation;
}

void Graph::start(const Site& site, const Problem& problem, const Situation& situation) {
  Process& process = Process::instance();
  on_caller_ = site.on_caller;
  Machine* machine = nullptr;
  if (!on_caller_ || site.gpus.any() || site.helped) {
    if (!lock_) lock_ = process.lock();
    machine = &process.machine(site.gpus | situation.devices, *settings_);
    if (ranks_ != nullptr) machine->scheduler().wait_until_idle();  // so that the ranks can agree on earlier failures
    for (const Member& member : members()) {
      if (member.location.memory == Memory::device) machine->require_one_of(GpuSet().set(member.location.device));
    }
    if (site.gpus.any() && settings_->devices == Devices::gpu) machine->require_one_of(site.gpus);
  }
  if (!on_caller_) {
    plan_ = make_plan(site, problem, situation, *settings_, machine->nodes());
    if (!plan_.owners.empty()) device_ = situation.device;
    if (!plan_.owners.empty() && !plan_.open_nodes.empty() && ranks_ == nullptr)
      submission_.emplace(machine->scheduler());
  } else {
    plan_.tile = std::max<Index>(1, situation.longest_side);
    if (site.gpus.none()) plan_.reflector_block = 32;  // larger ones take longer to make than they save
    if (machine != nullptr) caller_.use(machine->scheduler(), machine->first_gpu_of(site.gpus));
  }

  std::vector<StatusTile> inherited;
  if (!on_caller_ || has_history_) {
    call_ = std::make_shared<Call>(routine_, settings_);
    const bool with_gpus = !plan_.owners.empty() || situation.devices.any() || situation.met_gpu;
    if (!on_caller_) call_->activate(machine->scheduler(), with_gpus);
    for (const Member& member : members()) {
      for (StatusTile& status : process.hazards().follow(*call_, member.tracked(), displaced_))
        inherited.push_back(std::move(status));
    }
    caller_.stopped |= call_->doomed();
  }

  if (on_caller_) lock_ = {};
  for (Member& member : members()) {
    if (on_caller_ || empty(member.view->region)) {
      member.tiling = {std::shared_ptr<void>(),
                       &member.inner.emplace(caller_.place(member, *settings_), plan_.shape())};
    } else {
      process.hazards().tile(*call_, member, plan_.shape(), site.gpus.any() && !plan_.owners.empty());
      member.written.resize(member.tiling->count());
    }
  }
  if (on_caller_) return;
  for (const StatusTile& status : inherited) inherit(status);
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

Graph::Member* Graph::member_of(const Tiling* tiling) {
  for (Member& member : members()) {
    if (member.tiling.get() == tiling || member.whole == tiling) return &member;
  }
  return nullptr;
}

Range Graph::band(const RawTiles& a, Index first) const {
  Index last = first;
  for (Index tiles = 0; last < a.cols.size(); ++last) {
    tiles += a.rows.size() - (a.lower ? last : 0);
    const bool cut = (a.cols.first + last) % plan_.band_cols == 0 && last <= plan_.banded_cols;
    if (last > first && (tiles > plan_.band_tiles || cut)) break;
  }
  return {first, last};
}

void Graph::stop_on_failure(StatusTile checkpoint) {
  guard_ = std::move(checkpoint);
  caller_.stopped |= caller_.status.info != 0;
}

void Graph::add(Step step, bool fallible) {
  if (stopped()) return;
  step.guard = guard_;
  step.coarse = coarse_;
  // A step that is skipped must leave an operand as it was, and so must any step the rest of a trimmed tile.
  for (RawUse& use : step.uses) {
    const bool keeps = use.tiles.trimmed() || (guard_ && member_of(use.tiles.tiling) != nullptr);
    if (keeps && use.access == Access::overwrite) use.access = Access::update;
  }
  if (fallible) {
    // Each status is a new tile: rewriting one would make this step wait for all that test it.
    step.before = std::exchange(status_, make_status_tile());
    step.after = status_;
    decided_ = true;
  }
  distribution_ ? distribution_->place(std::move(step), urgency_ == Urgency::urgent) : add_here(std::move(step));
}

void Graph::add_here(Step step) {
  if (!pending_) pending_ = std::make_unique<Task>();
  pending_->steps.push_back(std::move(step));
  if (!staging_) flush();
}

void Graph::place(Task& task) {
  task.candidates = plan_.open_nodes;
  if (!plan_.owners.empty() && (task.steps.back().on_gpu || !with_cuda)) {
    const Index group = task.steps.back().uses.back().tiles.cols.first / plan_.task_cols;
    const unsigned owner = plan_.owners[group % plan_.owners.size()];
    if (task.footprint(owner) <= plan_.capacity) {
      task.candidates.push_back(owner);
      if (plan_.open_nodes.empty() && !distribution_)
        residencies_.try_emplace(owner, owner, plan_.capacity).first->second.admit(task);
    }
    task.fetch_when_ready = plan_.fits && (!plan_.open_nodes.empty() || distribution_);
  }
  if (task.candidates.empty()) task.candidates = {host_node};
  if (settings_->placement == Placement::alternate) {
    task.candidates = {task.candidates[turn_++ % task.candidates.size()]};
  }
}

void Graph::flush() {
  if (!pending_) return;
  Task& task = *pending_;
  task.call = call_;
  task.urgency = urgency_;
  task.shares = urgency_ == Urgency::urgent && plan_.urgent_rows == Range::unbounded;
  task.collect_buffers();
  place(task);
  for (const Step& step : task.steps) {
    for (const RawUse& use : step.uses) {
      Member* member = member_of(use.tiles.tiling);
      if (use.access == Access::read || member == nullptr) continue;
      use.tiles.for_each([&](Index, Index, Index index) { member->written[index] = true; });
    }
  }
  for (const unsigned node : task.candidates) nodes_used_ |= 1U << node;
  runtime::submit(std::move(pending_));
}

void Graph::send_outputs_home(Call& call) {
  for (Member& member : members()) {
    if (member.written.empty() || !member.view->storage->borrowed() || nodes_used_ == 1U << member.tiling->home()) {
      continue;
    }
    for (Index index = 0; index < member.tiling->count(); ++index) {
      if (!member.written[index]) continue;
      send_home(call, member.tiling->handle(index), member.tiling->home(), Access::read);
      member.written[index] = false;
    }
  }
}

Result Graph::finish() {
  if (on_caller_) {
    caller_.finish();
    if (caller_.status.info != 0) {
      if (!call_) call_ = std::make_shared<Call>(routine_, settings_);
      call_->fail(caller_.status);
    }
    if (call_ && call_->doomed()) remember_failure();
  } else if (distribution_) {
    end_on_ranks();
  } else {
    send_outputs_home(*call_);
    if (decided_) send_home(*call_, status_->handle(0), host_node, Access::read);
  }
  if (!on_caller_ && tracing()) Machine::running()->read_clocks();  // here it holds up no launches
  if (!call_) return {};
  for (Member& member : members()) member.tiling.reset();
  workspaces_.clear();
  guard_.reset();
  submission_.reset();
  call_->end_submission(std::move(status_), decided_);
  lock_ = {};
  return Result(std::move(call_));
}

}  // namespace tilery::runtime

void tilery::use_stream(void* stream) { runtime::callers_stream = stream; }
