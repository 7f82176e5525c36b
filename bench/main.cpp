// tilery-bench: times Tilery beside its best peer.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <fstream>

#include "bench/distributed.hpp"
#include "bench/experiment.hpp"
#include "bench/nvidia.hpp"
#include "bench/problem.hpp"

namespace bench {
namespace {

constexpr double largest_residual = 30;

struct Options {
  std::string cases_path, csv_path;
  std::vector<std::string> groups, routines, types{"d"}, sizes{"1024:4096:x2"}, memories;
  std::optional<std::string> letters;
  std::optional<Index> m, k;
  Method method;
  Experiment experiment;
  std::vector<int> ranks;
  bool continues = false;  // a run with other ranks has begun the table and the file
};

std::vector<Case> sweep(const Options& options) {
  std::vector<Case> cases;
  const std::vector<std::string> usual{nvidia::name().empty() ? "cpu" : "pageable"};
  const auto add_sizes = [&](const std::string& routine, const std::string& type, const std::string& memory) {
    for (const std::string& range : options.sizes) {
      for (const Index size : parse_sizes(range)) {
        Case which = square_case(routine, type, size, memory);
        which.options = options.letters.value_or(which.options);
        if (which.m != 0) which.m = options.m.value_or(which.m);
        if (which.k != 0) which.k = options.k.value_or(which.k);
        validate(which);
        cases.push_back(which);
      }
    }
  };
  for (const std::string& routine : options.routines) {
    for (const std::string& type : options.types) {
      for (const std::string& memory : options.memories.empty() ? usual : options.memories)
        add_sizes(routine, type, memory);
    }
  }
  return cases;
}

// The table, and the CSV file. Only one rank has a voice.
class Output {
 public:
  Output(const Options& options, bool speaks) : options_(options), speaks_(speaks) {
    if (!speaks) return;
    if (!options.csv_path.empty()) csv_.open(options.csv_path, options.continues ? std::ios::app : std::ios::out);
    if (options.continues) return;
    if (!write(csv_header(), Experiment::csv_header())) throw std::invalid_argument("cannot write " + options.csv_path);
    fmt::print(row, "case", "ms", "TFLOP/s", "peer ms", "ratio", "residual", "tasks", "peer");
    static_cast<void>(std::fflush(stdout));
  }

  void add(const Case& which, const Variant& variant, const Outcome& got) {
    if (!speaks_) return;
    const auto fixed = [](double value, int digits) { return fmt::format("{:.{}f}", value, digits); };
    const auto of_peer = [&](double value, int digits) { return got.peer.empty() ? "" : fixed(value, digits); };
    fmt::print(row, name(which, variant), fixed(got.ms, 3), fixed(got.flops / got.ms / 1e9, 2), of_peer(got.peer_ms, 3),
               of_peer(got.peer_ms / got.ms, 2), fmt::format("{:.2g}", got.residual), got.tasks, got.peer);
    if (!write(csv_row(which, got), options_.experiment.csv_row(variant, got))) {
      throw std::runtime_error("cannot write " + options_.csv_path);
    }
  }

  void add(const Case& which, const Variant& variant, const char* error) const {
    if (speaks_) fmt::print("{:<52} not measured: {}\n", name(which, variant), error);
  }

 private:
  static constexpr auto row = "{:<52} {:>10} {:>8} {:>10} {:>6} {:>9} {:>6}  {}\n";

  static std::string name(const Case& which, const Variant& variant) {
    return describe(which) + variant.name + (rank_count() > 0 ? fmt::format(" ranks {}", rank_count()) : "");
  }

  // A file of cases gets only the usual columns.
  bool write(const std::string& usual, const std::string& more) {
    return options_.csv_path.empty() || (csv_ << usual << (options_.cases_path.empty() ? more : "") << std::endl);
  }

  const Options& options_;
  bool speaks_;
  std::ofstream csv_;
};

int run(const Options& options, bool speaks, char** argv) {
  const std::vector<Case> cases =
      options.cases_path.empty() ? sweep(options) : read_cases(options.cases_path, options.groups);
  const std::vector<Variant> variants = options.experiment.variants();
  if (rank_count() > 0 && !options.ranks.empty() && !options.continues)
    throw std::invalid_argument("--ranks starts mpirun itself");
  Output output(options, speaks);
  int status = 0;
  if (rank_count() == 0 && !options.ranks.empty()) {
    tilery::configure({});  // the trace is the ranks' to write
    for (const int ranks : options.ranks) status = std::max(status, run_under_mpirun(ranks, argv, "--continue"));
    return status;
  }
  for (const Variant& variant : variants) {
    Method method = options.method;
    method.settings = variant.settings;
    for (const Case& given : cases) {
      try {
        if (given.memory == "cpu" && variant.settings.devices == tilery::Devices::gpu)
          throw std::invalid_argument("the memory 'cpu' turns the GPU off");
        const Case which = options.experiment.sized(given, variant);
        const Outcome got = rank_count() > 0 ? measure_on_ranks(which, method) : measure(which, method);
        output.add(which, variant, got);
        if (!(got.residual < largest_residual)) status = 1;
      } catch (const std::exception& error) {
        output.add(given, variant, error.what());
        status = 1;
      }
      static_cast<void>(std::fflush(stdout));
    }
  }
  return status;
}

int parse_and_run(int argc, char** argv, bool speaks) {
  Options options;
  CLI::App app{
      "Times Tilery beside its best peer. Exits with 1 if a case is inaccurate or cannot be run, 2 for bad input.",
      "tilery-bench"};
  auto* routines = app.add_option("routines", options.routines, routine_names());
  auto* cases = app.add_option("--cases", options.cases_path,
                               "A CSV file with the columns routine, type, options, m, n, k, memory")
                    ->check(CLI::ExistingFile)
                    ->excludes(routines);
  app.add_option("--group", options.groups, "Only the rows with this in the column 'group'")
      ->delimiter(',')
      ->needs(cases);
  const auto list = [&](const char* name, auto& values, const char* help) {
    app.add_option(name, values, help)->delimiter(',')->allow_extra_args(false)->needs(routines);
  };
  list("--types", options.types, "s, d, c or z");
  list("--sizes", options.sizes, "Values of n, such as 500,1000:4000:1000,8192:32768:x2");
  list("--memory", options.memories, "device, pinned, pageable, cpu, hybrid or capped");
  auto& settings = options.experiment.values;
  list("--tiles", settings["TILERY_TILE"], "Values of TILERY_TILE");
  list("--lookahead", settings["TILERY_LOOKAHEAD"], "Values of TILERY_LOOKAHEAD");
  list("--workers", settings["TILERY_WORKERS"], "The cores of each rank, for the peer too");
  list("--devices", settings["TILERY_DEVICES"], "all, cpu or gpu");
  list("--policies", settings["TILERY_POLICY"], "tilery, or StarPU's eager, prio, lws, dmda or dmdas");
  list("--ranks", options.ranks, "Runs under mpirun with each count of ranks, beside ScaLAPACK");
  app.get_option("--ranks")->check(CLI::PositiveNumber);
  app.add_flag("--weak", options.experiment.weak, "Multiplies the sizes by the square root of all ranks' cores")
      ->needs(routines);
  app.add_flag("--continue", options.continues)->group("");
  app.add_flag("!--no-peers", options.method.with_peers, "Times Tilery alone");
  app.add_option("--options", options.letters, "The routine's letters, such as NT or LLNU")->needs(routines);
  app.add_option("-m", options.m, "Fixes m, which is otherwise n")->needs(routines);
  app.add_option("-k", options.k, "Fixes k, which is otherwise n, or 1 for a solver")->needs(routines);
  app.add_option("--runs", options.method.fewest_runs, "The fewest timed runs")->check(CLI::Range(3, 1000));
  app.add_flag("!--no-plain", options.method.with_plain, "Leaves out the slow peer with a plain cudaMemcpy");
  app.add_flag("--once", options.method.once, "Times Tilery alone, once and with its start-up, for very large cases");
  app.add_option("--csv", options.csv_path, "Writes the results here too");
  try {
    app.parse(argc, argv);
    if (routines->empty() && cases->empty()) throw CLI::RequiredError("A routine or --cases");
  } catch (const CLI::ParseError& error) {
    return (speaks ? app.exit(error) : error.get_exit_code()) == 0 ? 0 : 2;
  }
  return run(options, speaks, argv);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  return bench::with_ranks([&](bool first) { return bench::parse_and_run(argc, argv, first); });
} catch (const std::exception& error) {
  fmt::print(stderr, "tilery-bench: {}\n", error.what());
  return 2;
}
