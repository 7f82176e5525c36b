// Times a case beside its peers.
#pragma once

#include <tilery/settings.hpp>

#include "bench/case.hpp"

namespace bench {

struct Method {
  int fewest_runs = 3;
  bool once = false;       // time Tilery alone, once: for cases that take too long to repeat
  bool with_plain = true;  // also time the peer behind a plain cudaMemcpy
  bool with_peers = true;
  tilery::Settings settings{};
};

struct Outcome : Measurement {
  double flops = 0;
  int cores = 0;  // of a rank
  Index bytes_sent = 0;
};

double median(std::vector<double> times);

/// Those that Tilery uses with these settings. OpenBLAS gets as many.
int cores_with(tilery::Settings settings);
std::string describe_cores(int cores);

/// Throws std::invalid_argument for a case that cannot be run here, saying why.
Outcome measure(const Case& which, const Method& method);

}  // namespace bench
