// tilery-bench: times Tilery beside its best peer.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <fstream>

#include "bench/measure.hpp"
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

int run(const Options& options) {
  const std::vector<Case> cases =
      options.cases_path.empty() ? sweep(options) : read_cases(options.cases_path, options.groups);
  std::ofstream csv;
  if (!options.csv_path.empty()) {
    csv.open(options.csv_path);
    if (!(csv << csv_header() << std::endl)) throw std::invalid_argument("cannot write " + options.csv_path);
  }

  constexpr auto row = "{:<40} {:>10} {:>8} {:>10} {:>6} {:>9} {:>6}  {}\n";
  fmt::print(row, "case", "ms", "TFLOP/s", "peer ms", "ratio", "residual", "tasks", "peer");
  int status = 0;
  for (const Case& which : cases) {
    try {
      const Outcome got = measure(which, options.method);
      const auto fixed = [](double value, int digits) { return fmt::format("{:.{}f}", value, digits); };
      const auto of_peer = [&](double value, int digits) { return got.peer.empty() ? "" : fixed(value, digits); };
      fmt::print(row, describe(which), fixed(got.ms, 3), fixed(got.flops / got.ms / 1e9, 2), of_peer(got.peer_ms, 3),
                 of_peer(got.peer_ms / got.ms, 2), fmt::format("{:.2g}", got.residual), got.tasks, got.peer);
      if (csv.is_open() && !(csv << csv_row(which, got) << std::endl)) {
        throw std::runtime_error("cannot write " + options.csv_path);
      }
      if (!(got.residual < largest_residual)) status = 1;
    } catch (const std::exception& error) {
      fmt::print("{:<40} not measured: {}\n", describe(which), error.what());
      status = 1;
    }
    static_cast<void>(std::fflush(stdout));
  }
  return status;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  bench::Options options;
  CLI::App app{
      "Times Tilery beside its best peer. Exits with 1 if a case is inaccurate or cannot be run, 2 for bad input.",
      "tilery-bench"};
  auto* routines = app.add_option("routines", options.routines, bench::routine_names());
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
    return app.exit(error) == 0 ? 0 : 2;
  }
  return bench::run(options);
} catch (const std::exception& error) {
  fmt::print(stderr, "tilery-bench: {}\n", error.what());
  return 2;
}
