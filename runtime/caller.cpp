#include "runtime/caller.hpp"

#include <fmt/format.h>

#include "runtime/storage.hpp"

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

std::shared_ptr<void> Caller::allocate(Index bytes) {
  return stream_ ? std::shared_ptr<void>(std::shared_ptr<void>(), stream_->allocate(bytes)) : allocate_on_host(bytes);
}

void Caller::visit(const RawBlock& block, Index element, Access access,
                   const std::function<void(const RawBlock&)>& visit) {
  if (stopped) return;
  if (!stream_) return visit(block);
  const Region there{static_cast<std::byte*>(block.base), block.transposed ? block.cols : block.rows,
                     block.transposed ? block.rows : block.cols, block.ld, element};
  const auto memory = allocate_on_host(there.ld * there.cols * element);
  Region here = there;
  RawBlock copy = block;
  copy.base = here.data = static_cast<std::byte*>(memory.get());
  if (access != Access::overwrite) stream_->copy(here, there);
  stream_->wait();
  visit(copy);
  if (access != Access::read) stream_->copy(there, here);  // CUDA has staged pageable memory when this returns
}

void Caller::run_on_gpu(const char* name, bool fallible, const std::function<void(GpuWorker&)>& body) try {
  const NamedRange range(name);
  ++counters().gpu_tasks;
  body(stream_->begin_body());
  const Status outcome = fallible ? stream_->wait() : Status{};
  if (status.info == 0) status = outcome;
} catch (const MachineError& error) {
  throw MachineError(fmt::format("task {} failed: {}", name, error.cause()));
}

void Caller::finish() {
  for (const auto& [home, copy] : outputs_) stream_->copy(home, copy);
  if (stream_) stream_->wait();
  stream_.reset();
  activity_.reset();
}

}  // namespace tilery::runtime
