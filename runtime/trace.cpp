#include "runtime/trace.hpp"

#include <fmt/format.h>
#include <starpu.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <mutex>

#include "runtime/task.hpp"

namespace tilery::runtime {
namespace {

std::atomic<bool> enabled = false;
std::mutex mutex;

std::vector<std::string>& events() {
  static auto& list = *new std::vector<std::string>;
  return list;
}

// Names are our own, and need no escaping.
void record(std::string_view name, std::string_view category, int lane, double start) {
  auto event = fmt::format(R"({{"name":"{}","cat":"{}","ph":"X","pid":0,"tid":{},"ts":{:.1f},"dur":{:.1f}}})", name,
                           category, lane, start, trace_clock() - start);
  const std::lock_guard lock(mutex);
  events().push_back(std::move(event));
}

}  // namespace

void enable_trace(bool on) { enabled = on; }

double trace_clock() {
  if (!enabled) return 0;
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void trace_task(const Task& task) {
  if (!enabled || task.start_time == 0) return;
  std::string name = task.name();
  if (!task.steps.back().uses.empty()) {
    const RawTiles& output = task.steps.back().uses.back().tiles;
    name += fmt::format(" ({}, {})", output.rows.first, output.cols.first);
  }
  const int worker = starpu_worker_get_id();
  record(name, starpu_worker_get_type(worker) == STARPU_CUDA_WORKER ? "gpu" : "cpu", worker, task.start_time);
}

TraceSpan::~TraceSpan() {
  if (enabled && start_ != 0) record(name_, "host", gettid(), start_);
}

bool write_trace(const std::string& path) {
  const std::lock_guard lock(mutex);
  std::ofstream file(path);
  file << fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", fmt::join(events(), ",\n"));
  return file.flush().good();
}

}  // namespace tilery::runtime
