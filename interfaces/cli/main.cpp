// The command line.
#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>

#include "interfaces/cli/matrix_market.hpp"
#include "interfaces/cli/solve.hpp"

namespace tilery::cli {
namespace {

enum ExitCode { solved = 0, numerical_failure = 1, bad_input = 2, machine_failure = 3 };

struct SolveOptions {
  std::string a, b, output;
  std::optional<Index> random;
  bool positive_definite = false;
  bool json = false;
};

void print_json(const Solution& solution) {
  const nlohmann::ordered_json report{
      {"method", solution.method},
      {"n", solution.x.rows()},
      {"info", solution.info},
      {"residual", solution.residual},
      {"logabsdet", solution.logabsdet},
      {"sign", solution.sign},
      {"seconds", solution.seconds},
      {"tasks", {{"cpu", solution.tasks.cpu_tasks}, {"gpu", solution.tasks.gpu_tasks}}}};
  fmt::print("{}\n", report.dump());
}

void print_text(const Solution& solution) {
  fmt::print("method     {}\nsize       {} x {}\n", solution.method, solution.x.rows(), solution.x.rows());
  if (solution.info == 0) {
    fmt::print("residual   {:.2e}\n", solution.residual);
  } else {
    fmt::print("info       {}\n", solution.info);
  }
  fmt::print("log|det|   {:.15g} (sign {})\n", solution.logabsdet, solution.sign);
  fmt::print("time       {:.3g} s\n", solution.seconds);
  fmt::print("tasks      {} cpu, {} gpu\n", solution.tasks.cpu_tasks, solution.tasks.gpu_tasks);
}

int fail(ExitCode code, std::string_view message) {
  static_cast<void>(std::fflush(stdout));
  fmt::print(stderr, "tilery: {}\n", message);
  return code;
}

int run_solve(const SolveOptions& options) {
  settings();  // a wrong variable is reported before a large file is read
  const Dense a =
      options.random ? random_matrix(*options.random, options.positive_definite) : read_matrix_market(options.a);
  if (a.rows() != a.cols()) {
    throw BadInput(fmt::format("{} is {} x {}, but must be square", options.a, a.rows(), a.cols()));
  }
  const Dense b = options.b.empty() ? row_sums(a) : read_matrix_market(options.b);
  if (b.rows() != a.rows()) {
    throw BadInput(fmt::format("{} has {} rows, but must have {}, as A does", options.b, b.rows(), a.rows()));
  }

  const Solution solution = solve(a, b);
  options.json ? print_json(solution) : print_text(solution);
  if (solution.info != 0) {
    return fail(numerical_failure, fmt::format("the matrix is singular: pivot {} is zero", solution.info));
  }
  if (!std::isfinite(solution.residual)) return fail(numerical_failure, "the solution overflows double precision");
  if (!options.output.empty()) write_matrix_market(options.output, solution.x);
  return solved;
}

int run(int argc, char** argv) {
  SolveOptions options;
  CLI::App app{"Dense linear algebra on CPUs and GPUs.", "tilery"};
  app.set_version_flag("--version", "tilery " TILERY_VERSION);
  app.require_subcommand(1);
  auto* solve = app.add_subcommand("solve", "Solves A X = B, by Cholesky if it can and else by LU");
  solve->footer("Exits with 1 for a singular matrix, 2 for bad input, 3 if the machine fails.");
  auto* a = solve->add_option("A", options.a, "A square matrix, in a Matrix Market file");
  solve->add_option("B", options.b, "The right-hand sides; by default A times a column of ones");
  solve->add_option("-o,--output", options.output, "Writes X to this Matrix Market file");
  auto* random = solve->add_option("--random", options.random, "Takes a random N x N matrix for A")
                     ->option_text("N")
                     ->check(CLI::Range(Index{0}, largest_dimension))
                     ->excludes(a);
  solve->add_flag("--positive-definite", options.positive_definite, "Makes the random matrix so")->needs(random);
  solve->add_flag("--json", options.json, "Prints the report as JSON");
  try {
    app.parse(argc, argv);
    if (a->empty() && random->empty()) throw CLI::RequiredError("A file or --random");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? solved : bad_input;
  }
  return run_solve(options);
}

}  // namespace
}  // namespace tilery::cli

int main(int argc, char** argv) {
  namespace cli = tilery::cli;
  try {
    return cli::run(argc, argv);
  } catch (const tilery::MachineError& error) {
    return cli::fail(cli::machine_failure, error.what());
  } catch (const std::bad_alloc&) {
    return cli::fail(cli::machine_failure, "out of memory");
  } catch (const std::exception& error) {
    return cli::fail(cli::bad_input, error.what());
  }
}
