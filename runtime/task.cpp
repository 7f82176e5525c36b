#include "runtime/task.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "runtime/counters.hpp"
#include "runtime/machine.hpp"
#include "runtime/tile_interface.hpp"
#include "runtime/trace.hpp"

namespace tilery::runtime {
namespace {

constexpr Index most_in_flight = 8192;  // tasks; far more than any schedule looks at

// The cost model's constants.
constexpr double gpu_step_seconds = 15e-6;
constexpr double gpu_column_seconds = 1e-6;
constexpr double link_bytes_per_second = 25e9;

std::atomic<Index> in_flight = 0;

void run(const Step& step, const Task& task) {
  const NamedRange range(step.work.name);
  std::vector<std::vector<void*>> tables(step.uses.size());
  std::vector<RawBlock> blocks;
  for (const RawUse& use : step.uses) blocks.push_back(resolve(use.tiles, task.node, tables[blocks.size()]));
  const auto status = [&](const StatusTile& tile) {
    return tile ? reinterpret_cast<Status*>(tile_on(tile->handle(0), task.node).data) : nullptr;
  };
  const Statuses statuses{status(step.guard), status(step.before), status(step.after)};

  if (Gpu* gpu = Machine::running()->gpu_of_node(task.node)) {
    GpuWorker& worker = gpu->worker();
    worker.statuses = statuses;
    worker.settings = &task.call->settings();
    worker.coarse = step.coarse;
    worker.gives_way = task.urgency != Urgency::urgent && !task.alone;
    step.on_gpu(worker, blocks.data());
  } else {
    CpuWorker worker{statuses, &Machine::running()->scheduler(), task.node};
    if (task.shares) worker.ask_for_help();
    if (worker.begin()) step.on_cpu(worker, blocks.data());
  }
}

void execute(void** /*buffers*/, void* argument) {
  Task& task = *static_cast<Task*>(argument);
  task.started = true;
  task.node = starpu_worker_get_local_memory_node();
  Machine::running()->scheduler().settle_in(starpu_worker_get_id());
  Gpu* gpu = Machine::running()->gpu_of_node(task.node);
  ++(gpu != nullptr ? counters().gpu_tasks : counters().cpu_tasks);
  const auto run_steps = [&] {
    for (const Step& step : task.steps) {
      if (!task.call->doomed()) run(step, task);
    }
  };
  try {
    if (!task.event) return run_steps();
    TraceEvent& event = *task.event;
    event.category = gpu != nullptr ? "gpu" : "cpu";
    event.lane = gpu != nullptr ? Lane::stream : Lane::core;
    if (gpu != nullptr) return gpu->time_task(std::move(event), run_steps);
    event.index = starpu_worker_get_devid(starpu_worker_get_id());
    event.start = trace_clock();
    run_steps();
    event.end = trace_clock();
    record(std::move(event));
  } catch (const std::exception& error) {
    task.call->fail(insist([&] { return fmt::format("task {} failed: {}", task.name(), cause_of(error)); }));
  }
}

void retire(void* argument) {
  std::unique_ptr<Task> task(static_cast<Task*>(argument));
  for (const Step& step : task->steps) counters().flops += step.work.flops;
  const std::shared_ptr<Call> call = task->call;
  task.reset();
  --in_flight;
  call->arrive();
}

starpu_data_access_mode mode(Access access) {
  return access == Access::read ? STARPU_R : access == Access::update ? STARPU_RW : STARPU_W;
}

starpu_codelet make_codelet(std::uint32_t where) {
  starpu_codelet codelet;
  starpu_codelet_init(&codelet);
  codelet.where = where;
  codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
  return codelet;
}

// StarPU's own policies ask where a task may run, and how long it takes there.
starpu_codelet make_task_codelet(bool for_starpus_policies) {
  static starpu_perfmodel model{.type = STARPU_PER_ARCH,
                                .arch_cost_function = [](starpu_task* task, starpu_perfmodel_arch* arch, unsigned) {
                                  const Task& ours = *static_cast<Task*>(task->cl_arg);
                                  const std::vector<Node>& nodes = Machine::running()->nodes();
                                  const bool on_gpu = arch->devices->type == STARPU_CUDA_WORKER;
                                  return 1e6 * ours.seconds_on(nodes[on_gpu ? ours.candidates.back() : host_node]);
                                }};
  starpu_codelet codelet = make_codelet(with_cuda ? STARPU_CPU | STARPU_CUDA : STARPU_CPU);
  codelet.cpu_funcs[0] = execute;
  if (with_cuda) codelet.cuda_funcs[0] = execute;
  codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
  if (!for_starpus_policies) return codelet;
  codelet.model = &model;
  codelet.can_execute = [](unsigned worker, starpu_task* task, unsigned) -> int {
    const std::vector<unsigned>& nodes = static_cast<Task*>(task->cl_arg)->candidates;
    return std::find(nodes.begin(), nodes.end(), starpu_worker_get_memory_node(worker)) != nodes.end();
  };
  return codelet;
}

std::unique_ptr<TraceEvent> describe_for_trace(const Task& task) {
  auto event = std::make_unique<TraceEvent>(TraceEvent{.name = task.name()});
  trace_node(*event);
  for (const Step& step : task.steps) event->flops += step.work.flops;
  for (const Task::Buffer& buffer : task.buffers) {
    trace_use(*event, buffer.handle, buffer.access != Access::overwrite, buffer.access != Access::read);
    if (buffer.access != Access::read) event->bytes += buffer.bytes;
  }
  const Step& last = task.steps.back();
  const RawTiles& output = last.uses.back().tiles;
  std::tie(event->row, event->col) = last.tile.value_or(std::pair(output.rows.first, output.cols.first));
  return event;
}

// StarPU frees the arrays with the task.
starpu_task* make_task(starpu_codelet& codelet, std::size_t buffers) {
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  task->nbuffers = static_cast<int>(buffers);
  if (buffers > STARPU_NMAXBUFS) {
    task->dyn_handles = static_cast<Handle*>(std::malloc(buffers * sizeof(void*)));
    task->dyn_modes = static_cast<starpu_data_access_mode*>(std::malloc(buffers * sizeof(starpu_data_access_mode)));
    if (task->dyn_handles == nullptr || task->dyn_modes == nullptr) throw std::bad_alloc();
  }
  return task;
}

void set_buffer(starpu_task* task, std::size_t index, Handle handle, Access access) {
  STARPU_TASK_GET_HANDLES(task)[index] = handle;
  (task->dyn_modes != nullptr ? task->dyn_modes : task->modes)[index] = mode(access);
}

void send(starpu_task* task, Call& call) {
  call.expect();
  if (const int error = starpu_task_submit(task)) {
    insist([&] { call.fail(fmt::format("StarPU refused a task: {}", std::strerror(-error))); });
    task->callback_func(task->callback_arg);
  }
}

void send_bodiless(starpu_task* task, Call& call) {
  task->callback_func = [](void* owner) {
    std::unique_ptr<std::shared_ptr<Call>>(static_cast<std::shared_ptr<Call>*>(owner))->get()->arrive();
  };
  task->callback_arg = insist([&] { return new std::shared_ptr<Call>(call.shared_from_this()); });
  send(task, call);
}

}  // namespace

RawBlock resolve(const RawTiles& tiles, unsigned node, std::vector<void*>& table) {
  Tiling& tiling = *tiles.tiling;
  if (tiles.empty() || node == tiling.home()) return tiles.at_home();
  const Index height = tiles.handle_rows().size();
  const Index tile_rows = tiling.tile() * tiles.stack_down(), tile_cols = tiling.tile() * tiles.stack_across();
  table.resize(height * tiles.handle_cols().size());
  tiles.for_each(
      [&](Index i, Index j, Index index) { table[i + j * height] = tile_on(tiling.handle(index), node).data; });
  return {.rows = tiles.height(),
          .cols = tiles.width(),
          .ld = tiling.replica_ld(),
          .transposed = tiles.transposed,
          .conjugated = tiles.conjugated,
          .table = table.data(),
          .tile_rows = tile_rows,
          .tile_cols = tile_cols,
          .table_down = 1,
          .table_across = height,
          .row_offset = tiles.first_row() % tile_rows,
          .col_offset = tiles.first_col() % tile_cols};
}

void Task::collect_buffers() {
  const auto add = [&](Tiling& tiling, Index index, Access access) {
    const Index cols = tiling.window(index).cols;
    buffers.push_back(
        {tiling.handle(index), access, tiling.home(), tiling.replica_ld() * cols * tiling.region().element});
  };
  const auto add_status = [&](const StatusTile& status, Access access) {
    if (status) buffers.push_back({status->handle(0), access, host_node, 0});
  };
  for (const Step& step : steps) {
    add_status(step.guard, Access::read);
    add_status(step.before, Access::read);
    add_status(step.after, Access::overwrite);
    for (const RawUse& use : step.uses) {
      use.tiles.for_each([&](Index, Index, Index index) { add(*use.tiles.tiling, index, use.access); });
    }
  }

  // StarPU can lose the content of a handle that one task names twice, so its uses are merged in their order.
  std::stable_sort(buffers.begin(), buffers.end(),
                   [](const Buffer& a, const Buffer& b) { return a.handle < b.handle; });
  std::vector<Buffer> merged;
  for (const Buffer& buffer : buffers) {
    if (merged.empty() || merged.back().handle != buffer.handle) {
      merged.push_back(buffer);
      all_bytes_ += buffer.bytes;
      bytes_at_home_.at(buffer.home) += buffer.bytes;
    } else if (merged.back().access == Access::read && buffer.access != Access::read) {
      merged.back().access = Access::update;
    }
  }
  buffers = std::move(merged);
}

std::string Task::name() const {
  std::string text;
  for (const Step& step : steps) text += fmt::format("{}{}", text.empty() ? "" : "+", step.work.name);
  return text;
}

double Task::seconds_on(const Node& where) const {
  double total = 0;
  for (const Step& step : steps) {
    total += step.work.flops / where.gemm_rate(call->settings());
    if (where.gpu != nullptr) total += gpu_step_seconds + step.work.serial_columns * gpu_column_seconds;
  }
  return total;
}

double Task::seconds_to_fetch(unsigned where) const {
  Index missing = 0;
  for (const Buffer& buffer : buffers) {
    if (buffer.access != Access::overwrite && !valid_on(buffer.handle, where)) missing += buffer.bytes;
  }
  return static_cast<double>(missing) / link_bytes_per_second;
}

bool Task::arrived(unsigned where) {
  const auto there = [&](const Buffer& buffer) {
    return buffer.access == Access::overwrite || valid_on(buffer.handle, where);
  };
  while (arrived_ < buffers.size() && there(buffers[arrived_])) ++arrived_;
  return arrived_ == buffers.size();
}

void submit(std::unique_ptr<Task> task) {
  static starpu_codelet for_ours = make_task_codelet(false), for_starpus = make_task_codelet(true);
  starpu_codelet& codelet = task->call->settings().policy == Policy::tilery ? for_ours : for_starpus;
  static Index sequence = 0;

  while (in_flight >= most_in_flight) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (tracing()) task->event = describe_for_trace(*task);
  starpu_task* submitted = make_task(codelet, task->buffers.size());
  for (std::size_t i = 0; i < task->buffers.size(); ++i) {
    set_buffer(submitted, i, task->buffers[i].handle, task->buffers[i].access);
  }
  submitted->name = task->steps.back().work.name;
  submitted->priority = task->urgency == Urgency::urgent ? 1 : 0;  // orders its transfers
  submitted->callback_func = retire;
  task->submitted = submitted;
  task->sequence = ++sequence;
  ++in_flight;
  Call& call = *task->call;
  submitted->cl_arg = submitted->callback_arg = task.release();
  send(submitted, call);
}

void send_home(Call& call, Handle tile, unsigned home, Access access) {
  static auto codelets = [] {
    std::array<starpu_codelet, STARPU_MAXNODES> result{};
    for (int node = 0; node < STARPU_MAXNODES; ++node) {
      result.at(node) = make_codelet(STARPU_NOWHERE);
      result.at(node).specific_nodes = 1;
      result.at(node).nodes[0] = node;
    }
    return result;
  }();
  starpu_task* task = make_task(codelets.at(home), 1);
  set_buffer(task, 0, tile, access);
  send_bodiless(task, call);
}

void order(Call& call, std::span<const Handle> tiles, std::function<void()> between) {
  static starpu_codelet codelet = make_codelet(STARPU_NOWHERE);
  starpu_task* task = make_task(codelet, tiles.size());
  for (std::size_t i = 0; i < tiles.size(); ++i) set_buffer(task, i, tiles[i], Access::update);
  if (between) {
    using Action = std::function<void()>;
    task->epilogue_callback_arg = insist([&] { return new Action(std::move(between)); });
    task->epilogue_callback_func = [](void* action) { (*std::unique_ptr<Action>(static_cast<Action*>(action)))(); };
  }
  send_bodiless(task, call);
}

}  // namespace tilery::runtime
