#include "runtime/process.hpp"

#include <pthread.h>

#include <cstdlib>
#include <limits>

namespace tilery::runtime {
namespace {

Process*& process() {
  static auto* instance = new Process;
  return instance;
}

constexpr Index address_space = std::numeric_limits<Index>::max() / 2;
constexpr Region all_memory{nullptr, address_space, 1, address_space, 1};

}  // namespace

Process& Process::instance() { return *process(); }

Machine& Process::machine(bool with_gpus) {
  if (Machine::running() != nullptr && with_gpus && !Machine::running()->looked_for_gpus()) stop_machine();
  if (Machine::running() == nullptr) {
    Machine::start(with_gpus);
    // Each start registers again: the last handler registered runs first, before CUDA's own.
    if (std::atexit(at_exit) != 0) throw std::bad_alloc();
    pthread_atfork(nullptr, nullptr, [] {  // the child has none of the threads, and perhaps a locked mutex
      process() = new Process;
      process()->has_workers_ = false;
    });
  }
  return *Machine::running();
}

std::shared_ptr<Call> Process::gather(const Region& region) {
  auto call = std::make_shared<Call>("wait", nullptr);
  if (has_workers_ && Machine::running() != nullptr) call->activate(Machine::running()->scheduler());
  hazards_.gather(*call, region);
  call->end_submission(nullptr, false);
  return call;
}

std::shared_ptr<Call> Process::settle(const Region& region, const detail::Storage* lender) {
  if (hazards_.empty()) return nullptr;
  auto held = lock();
  if (!hazards_.traces(region).any) return nullptr;
  const std::shared_ptr<Call> call = gather(region);
  held.unlock();
  call->wait();
  held.lock();
  const std::shared_ptr<Call> unreported = hazards_.hand_back(region, lender);
  return call->failure() != nullptr ? call : unreported;
}

void Process::stop_machine() {
  gather(all_memory)->wait();
  Machine::running()->scheduler().wait_until_idle();  // for calls whose matrices are all gone
  hazards_.drop_tilings();
  Machine::stop();
}

void Process::at_exit() {
  Process& self = instance();
  if (!self.has_workers_) return;
  const auto held = self.lock();
  if (Machine::running() != nullptr) self.stop_machine();
  self.has_workers_ = false;
}

}  // namespace tilery::runtime
