#include "runtime/process.hpp"

#include <pthread.h>

#include <array>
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

Machine& Process::machine(GpuSet gpus) {
  if (const Machine* running = Machine::running()) {
    gpus |= running->wanted_gpus();
    if (gpus != running->wanted_gpus()) stop_machine();
  }
  if (Machine::running() != nullptr) return *Machine::running();
  Machine::start(gpus);

  // The last handler registered runs first. So ours is registered again once CUDA has registered its own.
  static std::array<bool, 2> registered{};
  if (!std::exchange(registered.at(gpus.any() ? 1 : 0), true)) {
    const auto in_child = [] {  // which has none of the threads, and perhaps a locked mutex
      process() = new Process;
      process()->has_workers_ = false;
    };
    if (std::atexit(at_exit) != 0 || pthread_atfork(nullptr, nullptr, in_child) != 0) throw std::bad_alloc();
  }
  return *Machine::running();
}

void Process::stop() {
  const auto held = lock();
  if (has_workers_ && Machine::running() != nullptr) stop_machine();
}

std::shared_ptr<Call> Process::gather(const Region& region) {
  auto call = std::make_shared<Call>("wait", nullptr);
  if (has_workers_ && Machine::running() != nullptr) {
    call->activate(Machine::running()->scheduler(), hazards_.traces(region).met_gpu);
  }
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

void tilery::release_memory() { runtime::Process::instance().stop(); }
