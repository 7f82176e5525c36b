#include "interfaces/cli/progress.hpp"

#include <fmt/format.h>
#include <tilery/result.hpp>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace tilery::cli {

Progress::Progress(std::string label, std::function<double()> fraction) {
  if (isatty(STDERR_FILENO) == 0) return;
  thread_ = std::jthread([label = std::move(label), fraction = std::move(fraction)](const std::stop_token& stop) {
    using std::chrono::milliseconds;
    constexpr int width = 40;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    const auto ends_within = [&](milliseconds time) {
      return alarm.wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
    };
    if (ends_within(milliseconds(500))) return;
    do {
      const double done = std::clamp(fraction(), 0.0, 1.0);
      fmt::print(stderr, "\r{} [{:<{}}] {:3.0f}%", label, std::string(static_cast<int>(done * width), '#'), width,
                 100 * done);
    } while (!ends_within(milliseconds(100)));
    fmt::print(stderr, "\r\033[K");
  });
}

Progress::Progress(std::string label, double flops)
    : Progress(std::move(label),
               [flops, before = statistics().flops] { return (statistics().flops - before) / std::max(flops, 1.0); }) {}

}  // namespace tilery::cli
