// A timeline of tasks and copies, in Chrome's trace-event format. Times are the host's: a GPU task spans from its
// first launch until the host sees that it has ended.
#pragma once

#include <string>

namespace tilery::runtime {

struct Task;

void enable_trace(bool on);

/// Microseconds, or 0 when no trace is taken.
double trace_clock();

/// Records a task that has just ended.
void trace_task(const Task& task);

/// Records its own lifetime, in a lane for the calling thread.
class TraceSpan {
 public:
  explicit TraceSpan(const char* name) : name_(name), start_(trace_clock()) {}
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;
  ~TraceSpan();

 private:
  const char* name_;
  double start_;
};

/// Returns false if the file cannot be written.
bool write_trace(const std::string& path);

}  // namespace tilery::runtime
