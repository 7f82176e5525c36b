// A tile on its way to or from another rank.
#pragma once

#include "runtime/call.hpp"
#include "runtime/network.hpp"
#include "runtime/trace.hpp"

namespace tilery::runtime {

struct Message {
  std::shared_ptr<Call> call;
  std::shared_ptr<Tiling> tiling;
  Index index;
  bool outgoing;
  int peer;
  Index tag;
  bool urgent;
  std::shared_ptr<void> token;  // held until it has left or arrived
  std::unique_ptr<TraceEvent> event{};
};

/// Hands it to StarPU-MPI, behind the tasks so far.
void post(Network& network, Message message);

}  // namespace tilery::runtime
