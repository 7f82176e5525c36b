#include "runtime/process.hpp"

#include <pthread.h>
#include <starpu.h>

#include <array>
#include <cstdlib>
#include <limits>

#include "runtime/locks.hpp"

namespace tilery::runtime {
namespace {

constexpr Index address_space = std::numeric_limits<Index>::max() / 2;
constexpr Region all_memory{nullptr, address_space, 1, address_space, 1};

thread_local bool locked_for_fork = false;

}  // namespace

const int Process::fork_handlers = pthread_atfork(before_fork, after_fork, after_fork);

Process& Process::instance() {
  alignas(Process) static std::byte memory[sizeof(Process)];
  static auto* const process = new (memory) Process;
  return *process;
}

Machine& Process::machine(GpuSet gpus, const Settings& settings) {
  if (const Machine* running = Machine::running()) {
    gpus |= running->wanted_gpus();
    if (gpus != running->wanted_gpus() || !running->suits(settings)) stop_machine();
  }
  if (Machine::running() != nullptr) return *Machine::running();
  Machine::start(gpus, settings);

  // The last handler registered runs first. So ours is registered again once CUDA has registered its own.
  static std::array<bool, 2> registered{};
  if (!std::exchange(registered.at(gpus.any() ? 1 : 0), true)) {
    if (std::atexit(at_exit) != 0 || pthread_atfork(before_fork, after_fork, after_fork) != 0) throw std::bad_alloc();
  }
  return *Machine::running();
}

void Process::while_stopped(const std::function<void()>& action) {
  const auto held = lock();
  stop_machine();
  action();
}

void Process::recover() {
  const auto held = lock();
  if (faulted()) stop_machine();
}

void Process::wait_all() {
  const auto held = lock();
  if (Machine::running() != nullptr) Machine::running()->scheduler().wait_until_idle();
  hazards_.sweep(true);
}

std::shared_ptr<Call> Process::gather(const Region& region) {
  return Call::chore([&](Call& call) {
    if (Machine::running() != nullptr) call.activate(Machine::running()->scheduler(), hazards_.traces(region).met_gpu);
    hazards_.gather(call, region);
  });
}

std::shared_ptr<Call> Process::settle(const Region& region, const detail::Storage* lender) {
  if (hazards_.empty()) return nullptr;
  auto held = lock();
  if (!hazards_.traces(region).any) return nullptr;
  const std::shared_ptr<Call> call = gather(region);
  held.unlock();
  call->wait();
  held.lock();
  if (faulted()) stop_machine();
  return hazards_.hand_back(region, lender);
}

void Process::stop_machine() {
  if (Machine::running() != nullptr) {
    gather(all_memory)->wait();
    Machine::running()->scheduler().wait_until_idle();  // for calls whose matrices are all gone
    hazards_.drop_tilings();
    Machine::stop();
  }
  clear_fault();
}

bool Process::inside_a_call() const {
  return mutex_.mine() || (Machine::running() != nullptr && starpu_worker_get_id() >= 0);
}

// A child has none of our threads, and no GPU. So it gets all results at home, and each process starts afresh.
void Process::before_fork() {
  if (instance().inside_a_call()) return;  // or the handler has run already
  instance().mutex_.lock();
  locked_for_fork = true;
  insist([] { instance().stop_machine(); });
  for (std::mutex& mutex : short_locks) mutex.lock();
}

void Process::after_fork() {
  if (!std::exchange(locked_for_fork, false)) return;
  for (std::mutex& mutex : short_locks) mutex.unlock();
  instance().mutex_.unlock();
}

void Process::at_exit() {
  Process& self = instance();
  if (self.inside_a_call()) return;
  const auto held = self.lock();
  insist([&] { self.stop_machine(); });
  self.has_workers_ = false;
}

}  // namespace tilery::runtime

void tilery::release_memory() {
  runtime::Process::instance().while_stopped([] {});
}
