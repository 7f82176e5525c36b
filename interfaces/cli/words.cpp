#include "interfaces/cli/words.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace tilery::cli {

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::transform(text.begin(), text.end(), result.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return result;
}

std::string shown(std::string_view word) {
  std::string text(word.substr(0, 40));
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return '"' + text + '"';
}

std::optional<double> as_number(std::string_view word) {
  std::string text(word);
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return letter == 'd' || letter == 'D'; }, 'e');
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size() || text.find_first_of("xX") != std::string::npos) return {};
  return value;
}

double parse_value(std::string_view word) {
  const std::optional<double> value = as_number(word);
  if (!value || !std::isfinite(*value)) {
    throw BadInput(fmt::format("the value is {}, but must be a finite number such as -1.5e3", shown(word)));
  }
  return *value;
}

Index parse_index(std::string_view word, const char* what, Index least, Index most) {
  Index value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc() || end != word.end() || value < least || value > most) {
    throw BadInput(
        fmt::format("the {} is {}, but must be a whole number from {} to {}", what, shown(word), least, most));
  }
  return value;
}

}  // namespace tilery::cli
