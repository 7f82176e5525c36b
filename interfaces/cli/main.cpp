// The command line.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "interfaces/cli/matrix_market.hpp"
#include "interfaces/cli/report.hpp"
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

int fail(ExitCode code, std::string_view message) {
  static_cast<void>(std::fflush(stdout));
  fmt::print(stderr, "tilery: {}\n", message);
  return code;
}

template <class T>
int solve_and_report(const SolveOptions& options, const Dense<T>& a, const Dense<T>& b) {
  if (b.rows() != a.rows()) {
    throw BadInput(fmt::format("{} has {} rows, but must have {}, as A does", options.b, b.rows(), a.rows()));
  }
  const Dense<T> x(a.cols(), b.cols());
  const Report report = solve(a, b, x);
  fmt::print("{}", (options.json ? as_json : as_text)(report, std::is_same_v<T, Complex>));
  if (report.singular()) return fail(numerical_failure, why_singular(report));
  if (!std::isfinite(report.residual.value_or(0)))
    return fail(numerical_failure, "the solution overflows double precision");
  if (!options.output.empty()) write_matrix_market(options.output, x);
  return solved;
}

Dense<Complex> as_complex(AnyDense&& any) {
  if (const auto* complex = std::get_if<Dense<Complex>>(&any)) return *complex;
  const Dense<double> real = std::get<Dense<double>>(std::move(any));
  return {real.rows(), real.cols(), real};
}

int run_solve(const SolveOptions& options) {
  settings();  // a wrong variable is reported before a large file is read
  AnyDense a =
      options.random ? random_matrix(*options.random, options.positive_definite) : read_matrix_market(options.a);
  AnyDense b = options.b.empty() ? std::visit([](const auto& matrix) { return AnyDense(row_sums(matrix)); }, a)
                                 : read_matrix_market(options.b);
  if (a.index() == 0 && b.index() == 0) return solve_and_report(options, std::get<0>(a), std::get<0>(b));
  return solve_and_report(options, as_complex(std::move(a)), as_complex(std::move(b)));
}

int run(int argc, char** argv) {
  SolveOptions options;
  CLI::App app{"Dense linear algebra on CPUs and GPUs.", "tilery"};
  app.set_version_flag("--version", "tilery " TILERY_VERSION);
  app.require_subcommand(1);
  auto* solve =
      app.add_subcommand("solve", "Solves A X = B, by Cholesky if it can, else by LU, and for a rectangle by QR");
  solve->footer("Exits with 1 if A is singular to working precision, 2 for bad input, 3 if the machine fails.");
  auto* a = solve->add_option("A", options.a, "A real or complex matrix, in a Matrix Market file");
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
