// Numbers and other words of text files.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "interfaces/cli/dense.hpp"

namespace tilery::cli {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Of ASCII's letters.
std::string lower_case(std::string_view text);

/// In quotes, and safe to print whatever the file holds.
std::string shown(std::string_view word);

/// A decimal number, perhaps with Fortran's exponent; or an infinity or NaN.
std::optional<double> as_number(std::string_view word);

/// These throw BadInput.
double parse_value(std::string_view word);
Index parse_index(std::string_view word, const char* what, Index least, Index most);

}  // namespace tilery::cli
