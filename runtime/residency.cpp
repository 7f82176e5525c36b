#include "runtime/residency.hpp"

#include "runtime/tile_interface.hpp"

namespace tilery::runtime {

void Residency::admit(const Task& task) {
  std::vector<Task::Buffer> coming;
  for (const Task::Buffer& buffer : task.buffers) {
    if (buffer.home == node_ || buffer.bytes == 0) continue;
    const auto [place, is_new] = places_.try_emplace(buffer.handle);
    if (is_new) {
      place->second = held_.insert(held_.end(), buffer);
      room_ -= buffer.bytes;
      coming.push_back(buffer);
    } else {
      held_.splice(held_.end(), held_, place->second);
    }
  }

  std::vector<Handle> going;
  for (; room_ < 0; held_.pop_front()) {
    const Task::Buffer& oldest = held_.front();
    send_home(*task.call, oldest.handle, oldest.home, Access::update);
    going.push_back(oldest.handle);
    room_ += oldest.bytes;
    places_.erase(oldest.handle);
  }

  std::vector<Handle> all = going;
  std::vector<Handle> fetched;
  for (const Task::Buffer& buffer : coming) {
    const bool needed = buffer.access != Access::overwrite;
    if (going.empty() && (!needed || valid_on(buffer.handle, node_))) continue;
    all.push_back(buffer.handle);
    if (needed) fetched.push_back(buffer.handle);
  }
  if (all.empty()) return;
  order(*task.call, all, [node = node_, going = std::move(going), fetched = std::move(fetched)] {
    for (Handle tile : going) evict(tile, node);
    for (Handle tile : fetched) prefetch(tile, node);
  });
}

}  // namespace tilery::runtime
