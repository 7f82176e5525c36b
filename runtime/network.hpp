// What the runtime needs of MPI. mpi.cpp implements it, or no_mpi.cpp in a build without MPI.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/tiling.hpp"

namespace tilery::runtime {

class Network {
 public:
  /// Called when a message has left or arrived.
  using Callback = void (*)(void*);

  virtual ~Network() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int rank_in_world() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// Gives each rank's text to all, or else only to one. It leaves the core to others while it waits.
  virtual std::vector<std::string> exchange(std::string_view mine, std::optional<int> receiver = {}) = 0;

  /// StarPU-MPI runs between these two, within one call.
  virtual void start_messages() = 0;
  virtual void stop_messages() = 0;

  /// Like tasks, these take their turns on the tile.
  virtual void send(Handle tile, int to, Index tag, bool urgent, Callback done, void* argument) = 0;
  virtual void receive(Handle tile, int from, Index tag, Callback done, void* argument) = 0;

  /// Ends all ranks, which would otherwise wait for this one for ever.
  virtual void abort() = 0;
};

/// On a duplicate of the communicator with this Fortran handle.
std::unique_ptr<Network> open_network(int communicator);

}  // namespace tilery::runtime
