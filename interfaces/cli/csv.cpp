// Tables of real numbers, as spreadsheets and data frames save them. libcsv finds the fields.
#include <csv.h>
#include <fmt/format.h>

#include <vector>

#include "interfaces/cli/formats.hpp"
#include "interfaces/cli/words.hpp"

namespace tilery::cli {
namespace {

// From the last line, since the first may be a title. A comma beside another delimiter belongs to a number.
char find_delimiter(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  const std::string_view last = text.substr(text.find_last_of("\r\n") + 1);
  for (const char delimiter : {';', '\t', ',', '|'}) {
    if (last.find(delimiter) != std::string_view::npos) return delimiter;
  }
  return last.find(' ', last.find_first_not_of(' ')) != std::string_view::npos ? ' ' : ',';
}

// Takes the rows in turn, and tells titles, headers and labels from numbers.
class Table {
 public:
  void add(std::vector<std::string>& fields) {
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    if (fields.empty()) return;
    if (values_.empty() && is_heading(fields)) {
      // Data frames leave the corner above their rows' labels empty.
      if (fields.front().empty()) labelled_ = std::ssize(fields);
      return;
    }
    if (values_.empty()) {
      cols_ = std::ssize(fields);
      if (labelled_ != cols_) labelled_ = 0;
      counts_columns_ = labelled_ == 0 && cols_ > 1 && counts_from(fields, 0);
    }
    if (std::ssize(fields) != cols_) {
      throw BadInput(fmt::format("the row has {} value(s), but the first has {}", fields.size(), cols_));
    }
    for (auto field = fields.begin() + (labelled_ > 0 ? 1 : 0); field != fields.end(); ++field)
      values_.push_back(value_of(*field));
  }

  /// Whether a whole row of numbers has been read.
  [[nodiscard]] bool started() const {
    return !values_.empty() && std::ssize(values_) >= cols_ - (labelled_ > 0 ? 1 : 0);
  }

  [[nodiscard]] Dense<double> matrix() const {
    if (values_.empty()) throw BadInput("there are no numbers; the file must be Matrix Market, .npy or CSV");
    const Index cols = cols_ - (labelled_ > 0 ? 1 : 0), rows = std::ssize(values_) / cols;
    if (!with_comma_.empty() && (has_points_ || !comma_is_decimal_)) {
      throw BadInput(
          fmt::format("the comma in {} may be a decimal comma or separate thousands; save the numbers with a point and "
                      "no separators",
                      shown(with_comma_)));
    }
    if (counts_columns_ && rows != cols) {
      throw BadInput("the first row, 0, 1, ..., may be a header or data; remove it, or put a row of names above it");
    }
    return {rows, cols, [&](Index row, Index col) { return values_[row * cols + col]; }};
  }

 private:
  static std::string with_point(std::string field) {
    std::replace(field.begin(), field.end(), ',', '.');
    return field;
  }

  static bool counts_from(const std::vector<std::string>& fields, std::size_t first) {
    for (std::size_t i = first; i < fields.size(); ++i) {
      if (fields[i] != std::to_string(i - first)) return false;
    }
    return true;
  }

  // Also a number with a slip in it, or what stands for a missing one, so that no row of data is dropped as a heading.
  static bool numeric(const std::string& field) {
    const std::size_t digit = field.find_first_of("0123456789");
    const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
    return (digit != std::string::npos && std::none_of(field.data(), &field[digit], is_letter) && digit <= 4) ||
           as_number(field) || field == "NA" || field == "N/A" || field == "n/a" ||
           (field.starts_with('#') && (field.ends_with('!') || field.ends_with('?') || field == "#N/A"));
  }

  static bool is_heading(const std::vector<std::string>& fields) {
    const bool comment = fields.front() == "#" || fields.front().starts_with("# ");
    return comment || std::none_of(fields.begin(), fields.end(), numeric) ||
           (fields.front().empty() && counts_from(fields, 1));
  }

  double value_of(const std::string& field) {
    const std::size_t comma = field.find(',');
    has_points_ |= field.find('.') != std::string::npos;
    if (comma == std::string::npos || !as_number(with_point(field))) return parse_value(field);
    if (with_comma_.empty()) with_comma_ = field;
    const std::size_t first = field.find_first_not_of("+-");
    comma_is_decimal_ |= field.size() != comma + 4 || field[first] == '0' || comma > first + 3;
    return parse_value(with_point(field));
  }

  std::vector<double> values_;  // by rows
  Index cols_ = 0;
  Index labelled_ = 0;  // the columns of a header with an empty corner
  std::string with_comma_;
  bool has_points_ = false, comma_is_decimal_ = false, counts_columns_ = false;
};

class Parser {
 public:
  explicit Parser(char delimiter) : skips_blanks_(delimiter == ' ') {
    if (csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI) != 0) throw std::bad_alloc();
    csv_set_delim(&parser_, delimiter);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&parser_); }

  /// With its end; or nothing, after the last.
  void feed(std::string_view line) {
    const bool whole = line.empty()
                           ? csv_fini(&parser_, on_field, on_row, this) == 0
                           : csv_parse(&parser_, line.data(), line.size(), on_field, on_row, this) == line.size();
    if (!whole) throw BadInput("a quotation mark is out of place, or never closed");
    if (!std::exchange(row_ended_, false)) return;
    table.add(fields_);
    fields_.clear();
  }

  Table table;

 private:
  static void on_field(void* text, std::size_t size, void* self) {
    auto& parser = *static_cast<Parser*>(self);
    if (size > 0 || !parser.skips_blanks_)
      parser.fields_.emplace_back(std::string_view(static_cast<char*>(text), size));
  }
  static void on_row(int /*end*/, void* self) { static_cast<Parser*>(self)->row_ended_ = true; }

  csv_parser parser_{};
  bool skips_blanks_, row_ended_ = false;
  std::vector<std::string> fields_;
};

}  // namespace

AnyDense read_csv(Input& input) {
  const auto longest = static_cast<std::size_t>(physical_memory() / 32);  // its fields may take 16 times as much
  if (input.plain_size() >= longest || input.peek(longest).size() == longest) {
    throw BadInput(fmt::format("a CSV file may have up to {:.1f} GB on this machine; save it as .npy",
                               static_cast<double>(longest) / 1e9));
  }
  std::string_view text = input.take(longest);
  Parser parser(find_delimiter(text));
  Index number = 1;
  try {
    while (!text.empty()) {
      const std::string_view line = text.substr(0, std::min(text.find_first_of("\r\n"), text.size()) + 1);
      parser.feed(line);
      text.remove_prefix(line.size());
      if (!text.empty() && !(line.back() == '\r' && text.front() == '\n')) ++number;
    }
    parser.feed({});
  } catch (const BadInput& error) {
    const char* hint = parser.table.started() ? "" : "; if this line is a title or a header, remove it";
    throw BadInput(fmt::format("line {}: {}{}", number, error.what(), hint));
  }
  return parser.table.matrix();
}

}  // namespace tilery::cli
