#include "tilery/settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "runtime/locks.hpp"
#include "runtime/plan.hpp"
#include "runtime/process.hpp"
#include "runtime/trace.hpp"
#include "tilery/result.hpp"

namespace tilery {
namespace {

constexpr std::array variables{"TILERY_DEVICES",   "TILERY_TILE",     "TILERY_GPU_MEMORY", "TILERY_KERNELS",
                               "TILERY_PLACEMENT", "TILERY_GEMM_SMS", "TILERY_WORKERS",    "TILERY_LOOKAHEAD",
                               "TILERY_POLICY",    "TILERY_GPUS",     "TILERY_TRACE",      "TILERY_STATS"};

constexpr auto device_names = {"all", "cpu", "gpu"};
constexpr auto policy_names = {"tilery", "eager", "prio", "lws", "dmda", "dmdas"};

[[noreturn]] void refuse(std::string_view name, std::string_view value, std::string_view allowed) {
  throw InvalidSetting(fmt::format("{} is '{}', but must be {}", name, value, allowed));
}

// The words are in the order of the enumerators.
template <class Enum>
Enum choose(std::string_view name, std::string_view value, std::initializer_list<const char*> words) {
  const auto* found = std::find(words.begin(), words.end(), value);
  if (found == words.end()) refuse(name, value, fmt::format("one of {}", fmt::join(words, ", ")));
  return static_cast<Enum>(found - words.begin());
}

Index whole_number(std::string_view name, std::string_view value) {
  Index number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  if (error != std::errc() || end != value.end()) refuse(name, value, "a whole number");
  return number;
}

Index byte_count(std::string_view name, std::string_view value) {
  constexpr std::array<std::pair<std::string_view, double>, 9> units{{{"", 1},
                                                                      {"KiB", 0x1p10},
                                                                      {"MiB", 0x1p20},
                                                                      {"GiB", 0x1p30},
                                                                      {"TiB", 0x1p40},
                                                                      {"KB", 1e3},
                                                                      {"MB", 1e6},
                                                                      {"GB", 1e9},
                                                                      {"TB", 1e12}}};
  double number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  for (const auto& [unit, bytes] : units) {
    const bool in_range = number >= 0 && number * bytes < 0x1p62;
    if (error == std::errc() && unit == std::string_view(end, value.end()) && in_range) {
      return static_cast<Index>(number * bytes);
    }
  }
  refuse(name, value, "a size such as 2GiB, 500MB or 1048576");
}

std::vector<int> gpu_numbers(std::string_view name, std::string_view value) {
  std::vector<int> numbers;
  for (std::size_t start = 0; start <= value.size() && !value.empty();) {
    const std::string_view word = value.substr(start, value.find(',', start) - start);
    const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
    if (error != std::errc() || end != word.end()) refuse(name, value, "a list of numbers such as 0,2");
    start += word.size() + 1;
  }
  return numbers;
}

void validate(const Settings& settings) {
  for (const int gpu : settings.gpus) {
    if (gpu < 0 || gpu >= runtime::most_gpus) {
      refuse("TILERY_GPUS", fmt::format("{}", fmt::join(settings.gpus, ",")),
             fmt::format("numbers from 0 to {}", runtime::most_gpus - 1));
    }
  }
  if (settings.tile < 0 || settings.tile > runtime::largest_tile) {
    refuse("TILERY_TILE", std::to_string(settings.tile),
           fmt::format("from 1 to {}, or 0 to choose", runtime::largest_tile));
  }
  for (const auto& [name, value] : {std::pair{"TILERY_GPU_MEMORY", settings.gpu_memory},
                                    {"TILERY_GEMM_SMS", settings.gemm_sms},
                                    {"TILERY_WORKERS", settings.workers},
                                    {"TILERY_LOOKAHEAD", settings.lookahead}}) {
    if (value < 0) refuse(name, std::to_string(value), "at least 0");
  }
}

// Null before the first use. Call with its lock held.
std::shared_ptr<const Settings>& held_settings() {
  static auto& holder = *new std::shared_ptr<const Settings>;
  return holder;
}

std::shared_ptr<const Settings> known_settings() {
  const auto lock = lock_of(runtime::Guarded::settings);
  return held_settings();
}

void report_at_exit() {
  if (const auto last = known_settings(); last && last->stats) {
    const Statistics counts = statistics();
    fmt::print(stderr, "tilery: {} cpu tasks, {} gpu tasks, {} cuBLAS calls, {} bytes moved\n", counts.cpu_tasks,
               counts.gpu_tasks, counts.vendor_calls, counts.bytes_moved);
  }
  runtime::switch_trace("");
}

// Before the settings take effect.
void prepare_for(const Settings& settings) {
  [[maybe_unused]] static const int registered = std::atexit(report_at_exit);
  const auto known = known_settings();
  if (known ? settings.trace == known->trace : settings.trace.empty()) return;
  if (!settings.trace.empty() && !std::ofstream(settings.trace, std::ios::app)) {
    refuse("TILERY_TRACE", settings.trace, "a file that can be written");
  }
  const std::string path = settings.trace.empty() ? "" : std::filesystem::absolute(settings.trace).string();
  runtime::Process::instance().while_stopped([&] { runtime::switch_trace(path); });
}

}  // namespace

const char* name_of(Devices devices) { return device_names.begin()[static_cast<int>(devices)]; }
const char* name_of(Policy policy) { return policy_names.begin()[static_cast<int>(policy)]; }

void Settings::set(std::string_view name, std::string_view value) {
  Settings changed = *this;
  if (name == "TILERY_DEVICES") {
    changed.devices = choose<Devices>(name, value, device_names);
  } else if (name == "TILERY_TILE") {
    changed.tile = whole_number(name, value);
  } else if (name == "TILERY_GPU_MEMORY") {
    changed.gpu_memory = byte_count(name, value);
  } else if (name == "TILERY_KERNELS") {
    changed.kernels = choose<Kernels>(name, value, {"tuned", "plain", "cublas"});
  } else if (name == "TILERY_PLACEMENT") {
    changed.placement = choose<Placement>(name, value, {"cost", "alternate", "columns"});
  } else if (name == "TILERY_GEMM_SMS") {
    changed.gemm_sms = whole_number(name, value);
  } else if (name == "TILERY_WORKERS") {
    changed.workers = whole_number(name, value);
  } else if (name == "TILERY_LOOKAHEAD") {
    changed.lookahead = whole_number(name, value);
  } else if (name == "TILERY_POLICY") {
    changed.policy = choose<Policy>(name, value, policy_names);
  } else if (name == "TILERY_GPUS") {
    changed.gpus = gpu_numbers(name, value);
  } else if (name == "TILERY_TRACE") {
    changed.trace = value;
  } else if (name == "TILERY_STATS") {
    changed.stats = choose<bool>(name, value, {"0", "1"});
  } else {
    refuse("the setting", name, fmt::format("one of {}", fmt::join(variables, ", ")));
  }
  validate(changed);
  *this = changed;
}

std::shared_ptr<const Settings> runtime::current_settings() {
  std::shared_ptr<const Settings> known = known_settings();
  if (known) return known;
  auto read = std::make_shared<Settings>();
  for (const char* name : variables) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') read->set(name, value);
  }
  prepare_for(*read);
  const auto lock = lock_of(runtime::Guarded::settings);
  if (!held_settings()) held_settings() = read;
  return held_settings();
}

Settings settings() { return *runtime::current_settings(); }

void configure(const Settings& settings) {
  validate(settings);
  prepare_for(settings);
  const auto lock = lock_of(runtime::Guarded::settings);
  held_settings() = std::make_shared<const Settings>(settings);
}

}  // namespace tilery
