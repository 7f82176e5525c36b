#include "runtime/machine.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "runtime/cores.hpp"
#include "runtime/failure.hpp"

namespace tilery::runtime {
namespace {

std::atomic<Machine*> current = nullptr;

// Stands in for the environment, where STARPU_* variables may be meant for a StarPU of the application's own.
char* starpu_setting(const char* name) {
  static auto& ours = *new std::map<std::string_view, std::string>{
      {"STARPU_SILENT", "1"},
      {"STARPU_WORKERS_NOBIND", "1"},  // workers keep the application's affinity mask
      {"STARPU_WORKERS_GETBIND", "0"},
      {"STARPU_NWORKER_PER_CUDA", std::to_string(Gpu::workers)},
      {"STARPU_DISABLE_PINNING", "1"},
      {"STARPU_MINIMUM_CLEAN_BUFFERS", "0"},  // no write-back that nobody asked for
      {"STARPU_TARGET_CLEAN_BUFFERS", "0"},
      {"STARPU_MPI_NOBIND", "1"},
      {"STARPU_MPI_THREAD_CPUID", "0"},
      {"STARPU_MPI_CACHE", "0"},  // Distribution keeps the copies
      {"STARPU_MPI_COOP_SENDS", "0"},
      {"STARPU_MPI_GPUDIRECT", "0"},
  };
  if (const auto found = ours.find(name); found != ours.end()) return found->second.data();
  const std::string_view text = name;
  const bool passed_on = text == "STARPU_USE_NUMA" || text.starts_with("STARPU_LIMIT_CPU_NUMA");
  return passed_on ? std::getenv(name) : nullptr;
}

}  // namespace

SignalsBlocked::SignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF})
    sigdelset(&blocked, own);  // for crashes and profilers
  pthread_sigmask(SIG_BLOCK, &blocked, &before_);
}

Machine* Machine::running() { return current; }

void Machine::start(GpuSet gpus, const Settings& settings) try {
  const KeptContext context;
  const SignalsBlocked blocked;
  limit_cores(settings.workers);
  current = new Machine(gpus, settings);
  clear_fault();  // of a card that could not be opened
} catch (const std::system_error& error) {
  throw MachineError(fmt::format("starting a thread: {}", error.what()));
}

void Machine::stop() {
  const KeptContext context;
  delete current.load();  // its threads still need running() while it winds down
  current = nullptr;
}

Machine::Machine(GpuSet gpus, const Settings& settings)
    : workers_(settings.workers),
      wanted_gpus_(gpus),
      gpus_(open_gpus(gpus, why_not_open_)),
      scheduler_(settings.policy) {
  starpu_setting("");  // StarPU could not pass on a failure to build its table
  starpu_getenv_hook = starpu_setting;
  starpu_conf conf;
  starpu_conf_init(&conf);
  scheduler_.install(conf);
  conf.catch_signals = 0;
  conf.ncpus = std::min(usable_cores(), STARPU_NMAXWORKERS - Gpu::workers * static_cast<int>(gpus_.size()));
  conf.ncuda = 0;
  conf.use_explicit_workers_cuda_gpuid = 1;
  for (const auto& gpu : gpus_) conf.workers_cuda_gpuid[conf.ncuda++] = gpu->device();
  if (const int error = starpu_init(&conf)) {
    throw MachineError(fmt::format("StarPU cannot start: {}", std::strerror(-error)));
  }
  try {
    open();
  } catch (...) {
    close();
    throw;
  }
}

void Machine::open() {
  std::vector<Node> nodes(starpu_memory_nodes_get_count());
  for (unsigned id = 0; id < nodes.size(); ++id) {
    nodes[id] = {.id = id, .rate = core_rate()};
    if (starpu_node_get_kind(id) != STARPU_CUDA_RAM) continue;
    const auto on_node = [&](const auto& gpu) { return gpu->device() == starpu_memory_node_get_devid(id); };
    nodes[id].gpu = std::find_if(gpus_.begin(), gpus_.end(), on_node)->get();
    nodes[id].rate = nodes[id].gpu->rate();
  }
  for (unsigned worker = 0; worker < starpu_worker_get_count(); ++worker) {
    ++nodes[starpu_worker_get_memory_node(worker)].workers;
  }
  scheduler_.open(std::move(nodes));
  janitor_.emplace(scheduler_);
}

void Machine::close() {
  janitor_.reset();
  scheduler_.close();
  starpu_shutdown();
  read_clocks();
}

void Machine::read_clocks() const {
  for (const auto& gpu : gpus_) gpu->read_clock();
}

Gpu* Machine::first_gpu_of(GpuSet devices) const {
  for (const auto& gpu : gpus_) {
    if (devices.test(gpu->device())) return gpu.get();
  }
  return nullptr;
}

void Machine::require_one_of(GpuSet devices) {
  if (first_gpu_of(devices) != nullptr) return;
  wanted_gpus_ &= ~devices;
  throw MachineError("the GPU cannot be opened: " + why_not_open_);
}

unsigned Machine::node_of_device(int device) const {
  const auto holds = [&](const Node& node) { return node.gpu != nullptr && node.gpu->device() == device; };
  return std::find_if(nodes().begin(), nodes().end(), holds)->id;
}

}  // namespace tilery::runtime
