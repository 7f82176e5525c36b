// A progress bar on standard error, if that is a terminal and the work takes long.
#pragma once

#include <functional>
#include <string>
#include <thread>

namespace tilery::cli {

class Progress {
 public:
  /// Until it is destroyed, another thread asks `fraction`, which gives from 0 to 1.
  Progress(std::string label, std::function<double()> fraction);

  /// Of the library's work from now on.
  Progress(std::string label, double flops);

 private:
  std::jthread thread_;
};

}  // namespace tilery::cli
