#include "bench/case.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <fstream>

namespace bench {
namespace {

Index parse_size(std::string_view text) {
  Index size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  if (error != std::errc() || end != text.end() || size < 0 || size > tilery::largest_dimension) {
    throw std::invalid_argument(fmt::format("'{}' is not a size from 0 to {}", text, tilery::largest_dimension));
  }
  return size;
}

// No field of ours can hold a comma, so quotes are only stripped.
std::vector<std::string> fields(const std::string& line) {
  std::vector<std::string> result = CLI::detail::split(line + ",", ',');
  for (std::string& field : result) CLI::detail::trim(field, " \t\r\"\xEF\xBB\xBF");
  return result;
}

std::string blank_if_zero(Index size) { return size == 0 ? "" : std::to_string(size); }

}  // namespace

std::string quoted(const std::string& text) { return '"' + CLI::detail::find_and_replace(text, "\"", "\"\"") + '"'; }

std::vector<Case> read_cases(const std::string& path, const std::vector<std::string>& groups) {
  std::ifstream file(path);
  std::vector<std::string> header;
  std::vector<Case> cases;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    const std::vector<std::string> row = fields(line);
    if (std::all_of(row.begin(), row.end(), [](const std::string& field) { return field.empty(); })) continue;
    if (header.empty()) {
      for (const std::string& name : row) header.push_back(CLI::detail::to_lower(name));
      continue;
    }
    const auto field = [&](const char* name) {
      const auto column = static_cast<std::size_t>(std::find(header.begin(), header.end(), name) - header.begin());
      if (column == header.size()) {
        throw std::invalid_argument(fmt::format("the comma-separated header has no column '{}'", name));
      }
      if (column >= row.size()) throw std::invalid_argument(fmt::format("the row ends before its column '{}'", name));
      return row[column];
    };
    const auto size = [&](const char* name) { return field(name).empty() ? 0 : parse_size(field(name)); };
    try {
      if (!groups.empty() && std::find(groups.begin(), groups.end(), field("group")) == groups.end()) continue;
      cases.push_back(
          {field("routine"), field("type"), field("options"), size("m"), size("n"), size("k"), field("memory")});
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("{}:{}: {}", path, number, error.what()));
    }
  }
  if (cases.empty()) {
    throw std::invalid_argument(fmt::format("{} has no cases{}, which are lines below a header, ended by LF or CRLF",
                                            path, groups.empty() ? "" : " in that group"));
  }
  return cases;
}

std::vector<Index> parse_sizes(const std::string& range) {
  const std::vector<std::string> parts = CLI::detail::split(range, ':');
  if (parts.size() == 1) return {parse_size(parts[0])};
  const auto refuse = [&] {
    return std::invalid_argument(
        fmt::format("'{}' is not a rising range such as 1000:4000:1000 or 256:4096:x2", range));
  };
  if (parts.size() != 3) throw refuse();
  const bool multiplies = parts[2].starts_with('x');
  const Index first = parse_size(parts[0]);
  const Index last = parse_size(parts[1]);
  const Index step = parse_size(parts[2].substr(multiplies ? 1 : 0));
  if (first < 1 || first > last || step < (multiplies ? 2 : 1)) throw refuse();
  std::vector<Index> sizes;
  for (Index size = first; size <= last; size = multiplies ? size * step : size + step) sizes.push_back(size);
  return sizes;
}

std::string describe(const Case& which) {
  std::vector<std::string> words{
      which.routine,          which.type,  which.options, blank_if_zero(which.m), blank_if_zero(which.n),
      blank_if_zero(which.k), which.memory};
  std::erase(words, "");
  return fmt::format("{}", fmt::join(words, " "));
}

std::string csv_header() {
  return "routine,type,options,m,n,k,memory,ms,peer,peer_ms,plain_ms,residual,tasks,vendor_calls,device";
}

std::string csv_row(const Case& which, const Measurement& measured) {
  return fmt::format("{},{},{},{},{},{},{},{:.6g},{},{},{},{:.3g},{},{},{}", which.routine, which.type, which.options,
                     blank_if_zero(which.m), blank_if_zero(which.n), blank_if_zero(which.k), which.memory, measured.ms,
                     measured.peer, measured.peer.empty() ? "" : fmt::format("{:.6g}", measured.peer_ms),
                     measured.plain_ms ? fmt::format("{:.6g}", *measured.plain_ms) : "", measured.residual,
                     measured.tasks, measured.vendor_calls, quoted(measured.device));
}

}  // namespace bench
