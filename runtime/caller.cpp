#include "runtime/caller.hpp"

namespace tilery::runtime {

void Caller::use(Scheduler& scheduler, Gpu* gpu) {
  scheduler_ = &scheduler;
  gpu_ = gpu;
  activity_.emplace(scheduler, false);
}

Region Caller::place(const Operand& operand, const Settings& settings) {
  const Region& home = operand.view->region;
  if (gpu_ == nullptr || stopped) return home;
  if (!stream_) stream_ = gpu_->lend_stream(settings);
  if (operand.location.memory == Memory::device || empty(home)) return home;

  Region copy = home;
  copy.ld = aligned_ld(home.rows, home.element);
  copy.data = stream_->allocate(copy.ld * copy.cols * copy.element);
  stream_->copy(copy, home);  // of an output too, which may be written only in part
  if (operand.access != Access::read) outputs_.push_back({home, copy});
  return copy;
}

void Caller::finish() {
  for (const auto& [home, copy] : outputs_) stream_->copy(home, copy);
  if (stream_) stream_->wait();
  stream_.reset();
  activity_.reset();
}

}  // namespace tilery::runtime
