#include "bench/experiment.hpp"

#include <CLI/CLI.hpp>
#include <cblas.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <tilery/machine.hpp>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "bench/distributed.hpp"

namespace bench {
namespace {

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "";
}

}  // namespace

std::vector<Variant> Experiment::variants() const {
  std::vector<Variant> all{{tilery::settings()}};
  for (const auto& [setting, choices] : values) {
    if (choices.empty()) continue;
    std::vector<Variant> more;
    for (const Variant& variant : all) {
      for (const std::string& choice : choices) {
        Variant& next = more.emplace_back(variant);
        next.settings.set(setting, choice);
        next.name += fmt::format(" {} {}", CLI::detail::to_lower(setting.substr(setting.find('_') + 1)), choice);
      }
    }
    all = std::move(more);
  }
  return all;
}

Case Experiment::sized(Case which, const Variant& variant) const {
  if (!weak) return which;
  const double factor = std::sqrt(cores_with(variant.settings) * std::max(1, rank_count()));
  for (Index* size : {&which.m, &which.n, &which.k}) {
    if (*size > 1) *size = std::llround(static_cast<double>(*size) * factor);
  }
  return which;
}

std::string Experiment::csv_header() {
  return ",tile,lookahead,workers,devices,policy,ranks,scaling,flops,bytes_sent,cpu,versions";
}

std::string Experiment::csv_row(const Variant& variant, const Outcome& outcome) const {
  const tilery::Settings& settings = variant.settings;
  const std::string versions = fmt::format("Tilery " TILERY_VERSION "; StarPU 1.4.7; " TILERY_TOOLS "; {}; {}",
                                           mpi_version(), openblas_get_config());
  return fmt::format(",{},{},{},{},{},{},{},{:.6g},{},{},{}", settings.tile, settings.lookahead, outcome.cores,
                     name_of(settings.devices), name_of(settings.policy), std::max(1, rank_count()),
                     weak ? "weak" : "strong", outcome.flops, outcome.bytes_sent, quoted(cpu_name()), quoted(versions));
}

int run_under_mpirun(int ranks, char** argv, const char* more) {
  std::vector<std::string> words{"mpirun", "--bind-to",           "none",
                                 "-n",     std::to_string(ranks), std::filesystem::read_symlink("/proc/self/exe"),
                                 more};
  for (char** word = argv + 1; *word != nullptr; ++word) words.emplace_back(*word);
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  if (const int error = posix_spawnp(&child, "mpirun", nullptr, nullptr, arguments.data(), environ)) {
    throw std::runtime_error(fmt::format("cannot start mpirun: {}", std::strerror(error)));
  }
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

}  // namespace bench
