// Sweeps over Tilery's settings and over ranks, and what their results record beside the usual columns.
#pragma once

#include <map>

#include "bench/measure.hpp"

namespace bench {

struct Variant {
  tilery::Settings settings;
  std::string name;  // for people: "tile 128 policy lws"
};

struct Experiment {
  std::map<std::string, std::vector<std::string>> values;  // by setting; an empty list leaves it alone
  bool weak = false;

  /// Each combination of the values.
  [[nodiscard]] std::vector<Variant> variants() const;

  /// For weak scaling the sizes are those for one core, and each core keeps that much of the matrix.
  [[nodiscard]] Case sized(Case which, const Variant& variant) const;

  [[nodiscard]] static std::string csv_header();
  [[nodiscard]] std::string csv_row(const Variant& variant, const Outcome& outcome) const;
};

/// Runs this program under mpirun, with the same arguments and one more. Gives its exit code.
int run_under_mpirun(int ranks, char** argv, const char* more);

}  // namespace bench
