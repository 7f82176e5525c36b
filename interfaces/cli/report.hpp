// The words in which `tilery solve` reports.
#pragma once

#include "interfaces/cli/solve.hpp"

namespace tilery::cli {

/// A `complex` matrix has a complex sign.
std::string as_text(const Report& report, bool complex);
std::string as_json(const Report& report, bool complex);

std::string why_singular(const Report& report);

}  // namespace tilery::cli
