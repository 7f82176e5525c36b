// Plans which of a call's tiles a memory holds, as the call's tasks are submitted. Submission runs far ahead of the
// work, so a tile leaves right after its last use and the tile that takes its place is fetched long before its first.
// Later tasks wait for that room, and so cannot crowd out earlier ones. StarPU's own eviction remains for what this
// cannot see: the tiles of other calls.
#pragma once

#include <list>
#include <unordered_map>

#include "runtime/task.hpp"

namespace tilery::runtime {

class Residency {
 public:
  Residency(unsigned node, Index capacity) : node_(node), room_(capacity) {}

  /// Makes room for the tiles of a task that fits, and fetches them. Call it just before submitting the task.
  void admit(const Task& task);

 private:
  unsigned node_;
  Index room_;
  std::list<Task::Buffer> held_;  // the least recently used first
  std::unordered_map<Handle, std::list<Task::Buffer>::iterator> places_;
};

}  // namespace tilery::runtime
