// Times a case beside its peers.
#pragma once

#include "bench/case.hpp"

namespace bench {

struct Method {
  int fewest_runs = 3;
  bool once = false;       // time Tilery alone, once: for cases that take too long to repeat
  bool with_plain = true;  // also time the peer behind a plain cudaMemcpy
};

struct Outcome : Measurement {
  double flops = 0;
};

/// Throws std::invalid_argument for a case that cannot be run here, saying why.
Outcome measure(const Case& which, const Method& method);

}  // namespace bench
