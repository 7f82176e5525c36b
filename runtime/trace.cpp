#include "runtime/trace.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <fstream>
#include <list>
#include <map>
#include <unordered_map>

#include "runtime/insist.hpp"
#include "runtime/locks.hpp"

namespace tilery::runtime {
namespace {

constexpr Index most_events = 2'000'000;  // of a rank; they take about 250 bytes each

struct TileHistory {
  Index writer = 0;
  std::vector<Index> readers;
};

struct Trace {
  std::string path;
  pid_t process = getpid();  // a forked child leaves the file to its parent
  int rank = 0;
  double behind = 0;
  bool handed_over = false;  // another rank writes the file
  Index count = 0;
  std::list<TraceEvent> events;
  std::map<int, double> lane_ends;
  std::string text;  // events that have been written out, each after a comma
  std::unordered_map<Handle, TileHistory> histories;
};

std::atomic<bool> trace_is_on = false;
std::atomic<Index> last_node = 0;

Trace& trace() {
  static auto& instance = *new Trace;
  return instance;
}

thread_local Lane own_lane = Lane::caller;
thread_local int own_lane_index = -1;

int lane_number(const TraceEvent& event) {
  return static_cast<int>(event.lane) * 100'000 + event.device * 1000 + event.index;
}

std::string lane_name(const TraceEvent& event) {
  constexpr std::array patterns{"caller {1}",     "core {1}",         "GPU {0} stream {1}",
                                "GPU {0} upload", "GPU {0} download", "copy thread {1}",
                                "send",           "receive"};
  return fmt::format(fmt::runtime(patterns.at(static_cast<int>(event.lane))), event.device, event.index);
}

// Names are our own, and need no escaping.
void write_event(Trace& all, const TraceEvent& event) {
  const auto out = std::back_inserter(all.text);
  const int lane = lane_number(event);
  const auto describe = [&](const char* what, const std::string& argument) {
    fmt::format_to(out, R"(,{}{{"ph":"M","pid":{},"tid":{},"name":"{}","args":{{{}}}}})", '\n', all.rank, lane, what,
                   argument);
  };
  if (all.lane_ends.empty()) describe("process_name", fmt::format(R"("name":"rank {}")", all.rank));
  if (!all.lane_ends.contains(lane)) {
    describe("thread_name", fmt::format(R"("name":"{}")", lane_name(event)));
    describe("thread_sort_index", fmt::format(R"("sort_index":{})", lane));
  }

  // What is queued on a link or a stream starts when what was before it ends.
  double& lane_end = all.lane_ends[lane];
  const double start = std::round(std::max(event.start, lane_end) + all.behind);
  lane_end = std::max({lane_end, event.start, event.end});
  const std::string tile = event.row < 0 ? "" : fmt::format(" ({}, {})", event.row, event.col);
  fmt::format_to(out, R"(,{}{{"ph":"X","pid":{},"tid":{},"cat":"{}","name":"{}{}","ts":{:.0f},"dur":{:.0f},"args":{{)",
                 '\n', all.rank, lane, event.category, event.name, tile, start,
                 std::round(lane_end + all.behind) - start);
  if (event.id > 0) {
    fmt::format_to(out, R"("id":{},"needs":[{}],"after":[{}],"flops":{:.0f},)", event.id, fmt::join(event.needs, ","),
                   fmt::join(event.after, ","), event.flops);
  }
  if (event.row >= 0) fmt::format_to(out, R"("row":{},"col":{},)", event.row, event.col);
  if (event.peer >= 0) fmt::format_to(out, R"("peer":{},"tag":{},)", event.peer, event.tag);
  fmt::format_to(out, R"("bytes":{}}}}})", event.bytes);
}

void write_events(Trace& all) {
  all.events.sort([](const auto& a, const auto& b) { return a.end < b.end; });
  for (TraceEvent& event : all.events) {
    for (std::vector<Index>* ids : {&event.needs, &event.after}) {
      std::sort(ids->begin(), ids->end());
      ids->erase(std::unique(ids->begin(), ids->end()), ids->end());
    }
    write_event(all, event);
  }
  all.events.clear();
}

void write_file(Trace& all) {
  write_events(all);
  if (all.rank != 0) all.path += fmt::format(".{}", all.rank);
  std::ofstream file(all.path);
  file << R"({"traceEvents":[)" << std::string_view(all.text).substr(all.text.empty() ? 0 : 1) << "\n]}\n";
  if (!file.flush()) fmt::print(stderr, "tilery: cannot write TILERY_TRACE to '{}'\n", all.path);
  if (all.count > most_events) fmt::print(stderr, "tilery: the trace has only the first {} events\n", most_events);
}

}  // namespace

bool tracing() { return trace_is_on.load(std::memory_order_relaxed); }

double trace_clock() {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void trace_node(TraceEvent& event) { event.id = ++last_node; }

void trace_use(TraceEvent& event, Handle tile, bool reads, bool writes) {
  if (event.id > most_events) return;
  TileHistory& history = trace().histories[tile];
  if (history.writer > 0) (reads ? event.needs : event.after).push_back(history.writer);
  if (!writes) return history.readers.push_back(event.id);
  event.after.insert(event.after.end(), history.readers.begin(), history.readers.end());
  history = {event.id};
}

void trace_forget(Handle tile) { trace().histories.erase(tile); }

TraceEvent copy_event(int device, bool upload, Index bytes, double start) {
  const char* name = upload ? "upload" : "download";
  return {.category = name,
          .name = name,
          .lane = upload ? Lane::upload : Lane::download,
          .device = device,
          .start = start,
          .end = trace_clock(),
          .bytes = bytes};
}

void record(TraceEvent&& event) noexcept {
  std::list<TraceEvent> one;  // made outside the lock, or a fresh page would hold up all copy threads
  insist([&] { one.push_back(std::move(event)); });
  const auto lock = lock_of(Guarded::trace);
  if (tracing() && ++trace().count <= most_events) trace().events.splice(trace().events.end(), one);
}

void TraceSpan::end() noexcept {
  static std::atomic<int> callers = 0;
  if (own_lane_index < 0) own_lane_index = callers++ % 1000;
  TraceEvent event{category_,    insist([&] { return std::string(name_); }), own_lane, 0, own_lane_index, start_,
                   trace_clock()};
  if (flops_ >= 0) {
    trace_node(event);
    event.flops = flops_;
  }
  record(std::move(event));
}

void set_lane(Lane lane, int index) {
  own_lane = lane;
  own_lane_index = index;
}

void trace_as_rank(int rank, double behind) {
  const auto lock = lock_of(Guarded::trace);
  trace().rank = rank;
  trace().behind = behind;
}

std::string take_events() {
  const auto lock = lock_of(Guarded::trace);
  write_events(trace());
  trace().handed_over = true;
  return std::exchange(trace().text, {});
}

void add_events(const std::string& text) {
  const auto lock = lock_of(Guarded::trace);
  trace().text += text;
}

void switch_trace(const std::string& path) {
  const auto lock = lock_of(Guarded::trace);
  Trace& all = trace();
  if (path == all.path) return;  // two threads have made the first call
  if (tracing() && !all.handed_over && all.process == getpid()) write_file(all);
  all = {.path = path, .rank = all.rank, .behind = all.behind};
  last_node = 0;
  trace_is_on = !path.empty();
}

}  // namespace tilery::runtime
