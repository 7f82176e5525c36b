// The command line.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <filesystem>

#include "interfaces/cli/cluster.hpp"
#include "interfaces/cli/factor.hpp"
#include "interfaces/cli/formats.hpp"
#include "interfaces/cli/solve.hpp"

namespace tilery::cli {
namespace {

enum ExitCode { success = 0, numerical_failure = 1, bad_input = 2, machine_failure = 3 };

struct Options {
  std::string a, b, output, method;
  std::optional<Index> random;
  Index order = 16384;
  bool positive_definite = false, json = false, alone = false;
};

int fail(ExitCode code, std::string_view message) {
  static_cast<void>(std::fflush(stdout));
  fmt::print(stderr, "tilery: {}\n", message);
  return code;
}

int conclude(const Options& options, const Report& report) {
  fmt::print("{}", options.json ? report.json() : report.text());
  return report.fault().empty() ? success : fail(numerical_failure, report.fault());
}

// A wrong variable or an output that cannot be written is reported before a large file is read.
AnyDense begin(const Options& options) {
  settings();
  if (plain_name(options.output).ends_with(".csv")) throw BadInput("the output must be .mtx or .npy; CSV is only read");
  if (!options.output.empty() && !std::filesystem::is_fifo(options.output)) Output{options.output};
  return options.random ? random_matrix(*options.random, options.positive_definite) : read_matrix(options.a);
}

template <class T>
void save(const std::string& path, const Dense<T>& a) {
  Output output(path);
  write_matrix(output, a);
  output.finish();
}

template <class T>
int solve_and_save(const Options& options, const Dense<T>& a, const Dense<T>& b) {
  if (b.rows() != a.rows()) {
    throw BadInput(fmt::format("{} has {} rows, but must have {}, as A does", options.b, b.rows(), a.rows()));
  }
  Dense<T> x(a.cols(), b.cols());
  x.is_vector = b.is_vector;
  const int code = conclude(options, solve(a, b, x));
  if (code == success && !options.output.empty()) save(options.output, x);
  return code;
}

Dense<Complex> as_complex(AnyDense&& any) {
  if (const auto* complex = std::get_if<Dense<Complex>>(&any)) return *complex;
  const Dense<double> real = std::get<Dense<double>>(std::move(any));
  Dense<Complex> result(real.rows(), real.cols(), real);
  result.is_vector = real.is_vector;
  return result;
}

int run_solve(const Options& options) {
  AnyDense a = begin(options);
  AnyDense b = options.b.empty() ? std::visit([](const auto& matrix) { return AnyDense(row_sums(matrix)); }, a)
                                 : read_matrix(options.b);
  if (a.index() == 0 && b.index() == 0) return solve_and_save(options, std::get<0>(a), std::get<0>(b));
  return solve_and_save(options, as_complex(std::move(a)), as_complex(std::move(b)));
}

// F.npy.gz becomes F.pivots.npy.gz.
std::string beside(const std::string& path, const char* word) {
  const std::filesystem::path plain(plain_name(path));
  return std::string(path).insert(plain.string().size() - plain.extension().string().size(), word);
}

template <class T>
int factor_and_save(const Options& options, const Dense<T>& a) {
  Report report;
  const Factors<T> factors = factor(a, options.method, report);
  report.overflowed = !std::isfinite(norm(Norm::max, factors.matrix.matrix()));
  const int code = conclude(options, report);
  if (code != success || options.output.empty()) return code;
  Output output(options.output);
  write_matrix(output, factors.matrix);
  if (factors.pivots) save(beside(options.output, ".pivots"), *factors.pivots);
  if (factors.tau) save(beside(options.output, ".tau"), *factors.tau);
  output.finish();
  return success;
}

CLI::App* add_matrix_command(CLI::App& app, Options& options, const char* name, const char* purpose,
                             const char* output) {
  auto* command = app.add_subcommand(name, purpose);
  command->footer("Exits with 1 for a numerical failure, 2 for bad input, 3 if the machine fails.");
  auto* a = command->add_option("A", options.a, "A matrix in a Matrix Market, .npy or CSV file, which may be gzipped");
  command->add_option("-o,--output", options.output, output);
  auto* random = command->add_option("--random", options.random, "Takes a random N x N matrix for A")
                     ->option_text("N")
                     ->check(CLI::Range(Index{0}, largest_dimension))
                     ->excludes(a);
  command->add_flag("--positive-definite", options.positive_definite, "Makes the random matrix so")->needs(random);
  command->add_flag("--json", options.json, "Prints the report as JSON");
  command->callback([=] {
    if (a->empty() && random->empty()) throw CLI::RequiredError("A file or --random");
  });
  return command;
}

int run(int argc, char** argv) {
  Options options;
  CLI::App app{"Dense linear algebra on CPUs and GPUs.", "tilery"};
  app.set_version_flag("--version", "tilery " TILERY_VERSION);
  app.require_subcommand(1);
  auto* solve = add_matrix_command(app, options, "solve",
                                   "Solves A X = B, by Cholesky if it can, else by LU, and for a rectangle by QR",
                                   "Writes X to this .mtx or .npy file");
  solve->add_option("B", options.b, "The right-hand sides; by default A times a column of ones");
  solve->add_flag("--alone", options.alone, "Leaves the other ranks of an MPI job out");
  auto* factor = add_matrix_command(app, options, "factor", "Factors A, as LAPACK stores it",
                                    "Writes the factors to F.mtx or F.npy, and F.pivots.* or F.tau.* beside it");
  factor->add_option("--method", options.method, "By default that of solve")
      ->check(CLI::IsMember({"cholesky", "lu", "qr"}));
  auto* info = app.add_subcommand("info", "Shows the workers, their memory, and the plan for a problem");
  info->add_option("--size", options.order, "The order of the LU to plan")->capture_default_str();
  info->add_flag("--json", options.json, "Prints it as JSON");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? success : bad_input;
  }
  if (solve->parsed())
    return options.alone ? run_solve(options) : run_on_first_rank([&] { return run_solve(options); });
  if (factor->parsed()) return std::visit([&](const auto& a) { return factor_and_save(options, a); }, begin(options));
  fmt::print("{}", describe_machine(options.order, options.json));
  return success;
}

int run_and_report(int argc, char** argv) {
  try {
    const int code = run(argc, argv);
    return std::fflush(stdout) == 0 && std::ferror(stdout) == 0
               ? code
               : fail(machine_failure, "cannot write to standard output");
  } catch (const MachineError& error) {
    return fail(machine_failure, error.what());
  } catch (const std::bad_alloc&) {
    return fail(machine_failure, "out of memory");
  } catch (const std::exception& error) {
    return fail(bad_input, error.what());
  }
}

}  // namespace
}  // namespace tilery::cli

int main(int argc, char** argv) { return tilery::cli::run_and_report(argc, argv); }
