#include "runtime/network.hpp"

std::unique_ptr<tilery::runtime::Network> tilery::runtime::open_network(int /*communicator*/) {
  throw InvalidSetting("Grid: this build of Tilery has no MPI");
}
