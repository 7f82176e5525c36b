#include "bench/measure.hpp"

#include <cblas.h>
#include <fmt/format.h>
#include <tilery/tilery.hpp>

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

#include "bench/nvidia.hpp"
#include "bench/problem.hpp"

namespace bench {
namespace {

using nvidia::Copies;
using tilery::Devices;
using tilery::Settings;

constexpr Index largest_for_openblas = 4096;             // beyond this it cannot be the best peer of a GPU,
constexpr double lightest_for_gpus = 16;                 // unless there are fewer flops than this for each byte of A
constexpr std::chrono::milliseconds worth_filling(400);  // short cases get more runs, up to about this long
constexpr int most_runs = 31;
constexpr Index hybrid_sms = 2;
// A run can slow the next one: a GPU that has drawn much power lowers its clock for a while, and OpenBLAS's threads
// spin on. So every contender's run is followed by the same kind of rest.
constexpr std::chrono::duration<double, std::milli> longest_rest(50), shortest_hot_run(1);
constexpr double fewest_threaded_flops = 1e6;

struct Contender {
  std::string name;
  std::function<void()> run;
  std::function<void()> before = [] {}, after = [] {};  // not timed
  std::vector<double> times{};

  double time(const Problem& problem, bool beside_openblas) const {
    problem.fill_outputs();
    before();
    const auto start = std::chrono::steady_clock::now();
    run();
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    after();
    if (beside_openblas && problem.flops >= fewest_threaded_flops) {
      std::this_thread::sleep_for(longest_rest);
    } else if (elapsed > shortest_hot_run) {
      std::this_thread::sleep_for(std::min(2 * elapsed, longest_rest));
    }
    return elapsed.count();
  }

  [[nodiscard]] double median() const { return bench::median(times); }
};

Contender tilery_with(std::string name, Problem& problem, const Settings& settings) {
  return {std::move(name), [&] { problem.run_tilery(); }, [=] { tilery::configure(settings); }};
}

Contender openblas(Problem& problem) {
  return {"OpenBLAS", [&] { problem.run_openblas(); }};
}

Contender vendor(const std::shared_ptr<nvidia::Peer>& peer, Copies copies, const char* how) {
  return {.name = peer->library() + how,
          .run = [=] { peer->run(copies); },
          .before = [=] { peer->prepare(); },
          .after = [=] { peer->verify(); }};
}

Settings on(Devices devices, Settings settings) {
  settings.devices = devices;
  return settings;
}

struct Field {
  std::vector<Contender> contenders;  // the peers, then Tilery
  bool first_is_plain = false;        // timed, but no peer
};

Field line_up(const std::string& memory, Problem& problem, const Method& method) {
  const Settings& given = method.settings;
  Settings ours = given;
  Field field;
  auto& all = field.contenders;
  if (memory == "cpu") {
    ours.devices = Devices::cpu;
    all = {openblas(problem)};
  } else if (memory == "hybrid") {
    ours.gemm_sms = hybrid_sms;
    all = {tilery_with("Tilery on CPUs", problem, on(Devices::cpu, ours)),
           tilery_with("Tilery on the GPU", problem, on(Devices::gpu, ours))};
  } else if (memory == "capped") {
    const Shape& matrix = problem.operands.front().shape();
    ours.gpu_memory = static_cast<Index>(matrix.bytes() / 4);
    all = {tilery_with("Tilery uncapped", problem, given)};
  } else if (!method.once && method.with_peers) {
    const auto peers = nvidia::Peer::make_all(problem, memory == "device");
    field.first_is_plain = memory == "pageable" && method.with_plain && !peers.empty();
    if (field.first_is_plain) all.push_back(vendor(peers.front(), Copies::plain, ""));
    const bool small = std::max({problem.m, problem.n, problem.k}) <= largest_for_openblas;
    if (memory == "pageable" &&
        (small || peers.empty() ||
         problem.flops < lightest_for_gpus * static_cast<double>(problem.operands.front().shape().bytes()))) {
      all.push_back(openblas(problem));
    }
    for (const auto& peer : peers) {
      all.push_back(memory == "device"   ? vendor(peer, Copies::none, "")
                    : memory == "pinned" ? vendor(peer, Copies::pinned, " with pinned copies")
                                         : vendor(peer, Copies::threads, " with copy threads"));
    }
  }
  if (method.once || !method.with_peers) all.clear();
  all.push_back(tilery_with("Tilery", problem, ours));
  return field;
}

Memory memory_of(const std::string& name) {
  if (name == "cpu") return Memory::pageable;
  if (name != "device" && name != "pinned" && name != "pageable" && name != "hybrid" && name != "capped") {
    throw std::invalid_argument(
        fmt::format("the memory is '{}', but must be one of device, pinned, pageable, cpu, hybrid, capped", name));
  }
  if (nvidia::name().empty()) throw std::invalid_argument("there is no GPU");
  return name == "device" ? Memory::device : name == "pinned" ? Memory::pinned : Memory::pageable;
}

// Fills in the contenders' times, and gives the counts of Tilery's last run.
Outcome race(std::vector<Contender>& contenders, const Problem& problem, const Method& method) {
  const auto is_openblas = [](const Contender& contender) { return contender.name == "OpenBLAS"; };
  const bool beside_openblas = std::any_of(contenders.begin(), contenders.end(), is_openblas);
  for (const Contender& contender : contenders) {
    if (!method.once) contender.time(problem, beside_openblas);  // the warm-up
  }
  Outcome outcome;
  const auto enough = std::chrono::steady_clock::now() + worth_filling;
  const auto goes_on = [&](int run) {
    return !method.once && (run < method.fewest_runs || (run < most_runs && std::chrono::steady_clock::now() < enough));
  };
  for (int run = 0; run == 0 || goes_on(run); ++run) {
    for (Contender& contender : contenders) {
      const tilery::Statistics before = tilery::statistics();
      contender.times.push_back(contender.time(problem, beside_openblas));
      const tilery::Statistics after = tilery::statistics();
      outcome.tasks = after.cpu_tasks + after.gpu_tasks - before.cpu_tasks - before.gpu_tasks;
      outcome.vendor_calls = after.vendor_calls - before.vendor_calls;
    }
  }
  return outcome;
}

}  // namespace

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
}

int cores_with(Settings settings) {
  settings.devices = Devices::cpu;
  tilery::configure(settings);
  return tilery::hardware().cores;
}

std::string describe_cores(int cores) { return fmt::format("{} cores ({})", cores, openblas_get_corename()); }

Outcome measure(const Case& which, const Method& method) {
  static const int all_threads = openblas_get_num_threads();
  openblas_set_num_threads(method.settings.workers > 0 ? cores_with(method.settings) : all_threads);
  Problem problem(which, memory_of(which.memory));
  problem.fill_inputs();
  auto [contenders, first_is_plain] = line_up(which.memory, problem, method);
  Outcome outcome = race(contenders, problem, method);
  outcome.ms = contenders.back().median();
  if (contenders.size() > 1) {
    const auto faster = [](const Contender& a, const Contender& b) { return a.median() < b.median(); };
    const auto peer = std::min_element(contenders.begin() + (first_is_plain ? 1 : 0), contenders.end() - 1, faster);
    outcome.peer = peer->name;
    outcome.peer_ms = peer->median();
  }
  if (first_is_plain) outcome.plain_ms = contenders.front().median();
  outcome.residual = problem.residual();
  outcome.flops = problem.flops;
  outcome.cores = cores_with(method.settings);
  outcome.device = which.memory == "cpu" ? describe_cores(openblas_get_num_threads()) : nvidia::name();
  return outcome;
}

}  // namespace bench
