// A record of tasks, copies and messages, in Chrome's trace-event format. docs/experiments.md describes it.
#pragma once

#include <string>
#include <vector>

#include "runtime/tiling.hpp"

namespace tilery::runtime {

/// In the order in which they are shown.
enum class Lane { caller, core, stream, upload, download, copy_thread, send, receive };

struct TraceEvent {
  const char* category = "";
  std::string name;
  Lane lane = Lane::caller;
  int device = 0, index = 0;  // of the lane
  double start = 0, end = 0;

  // For a node of the graph: those whose outputs it needs, and those that must first read what it overwrites.
  Index id = 0;
  std::vector<Index> needs, after;

  double flops = 0;
  Index bytes = 0;
  Index row = -1, col = -1;  // of a task's output tile
  Index peer = -1, tag = 0;  // of a message
};

bool tracing();

/// In microseconds.
double trace_clock();

/// Makes the event the next node of the graph, or gives it one more tile. Call with the process's lock held.
void trace_node(TraceEvent& event);
void trace_use(TraceEvent& event, Handle tile, bool reads, bool writes);
/// For a new tile, which may have the address of an old one.
void trace_forget(Handle tile);

/// Of a copy that ends now.
TraceEvent copy_event(int device, bool upload, Index bytes, double start);

void record(TraceEvent&& event) noexcept;

/// Records its own lifetime, in the calling thread's lane.
class TraceSpan {
 public:
  TraceSpan(const char* category, const char* name)
      : category_(category), name_(name), start_(tracing() ? trace_clock() : 0) {}
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;
  ~TraceSpan() { close(); }

  void close() {
    if (start_ != 0) end();
    start_ = 0;
  }

  /// For a call that does its work at once, and so is a task.
  void become_task(bool on_gpu, double flops) {
    category_ = on_gpu ? "gpu" : "cpu";
    flops_ = flops;
  }

 private:
  void end() noexcept;

  const char* category_;
  const char* name_;
  double start_, flops_ = -1;
};

/// A thread that has not said so is a caller.
void set_lane(Lane lane, int index);

/// From now on this process's events are those of a rank, whose clock is `behind` that of the rank that collects them.
void trace_as_rank(int rank, double behind);

/// Hands the events so far from one rank to another, as text.
std::string take_events();
void add_events(const std::string& text);

/// Writes the trace so far, if there is one, and begins another unless the path is empty. No call may be in flight.
void switch_trace(const std::string& path);

}  // namespace tilery::runtime
