#include "interfaces/cli/matrix_market.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

namespace tilery::cli {
namespace {

// The words of a file, line by line, in lower case.
class Lines {
 public:
  explicit Lines(std::istream& file) : file_(file) {}

  [[nodiscard]] Index number() const { return number_; }
  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }

  /// Moves to the next line that has a word, and says whether there is one.
  bool next() {
    constexpr std::string_view blanks = " \t\r";
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    words_.clear();
    while (words_.empty() && std::getline(file_, line_)) {
      for (char& letter : line_) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
      }
      std::string_view rest = line_;
      if (++number_ == 1 && rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
      if (rest.substr(0, rest.find_last_not_of(blanks) + 1).find('\r') != std::string_view::npos) {
        throw BadInput("lines end in a carriage return alone, but must end in LF or CRLF");
      }
      for (std::size_t start = 0; (start = rest.find_first_not_of(blanks)) != std::string_view::npos;) {
        words_.push_back(rest.substr(start, rest.find_first_of(blanks, start) - start));
        rest.remove_prefix(start + words_.back().size());
      }
    }
    return !words_.empty();
  }

  /// The same, past comments.
  bool next_data() {
    while (next() && words_.front().starts_with('%')) {
    }
    return !words_.empty();
  }

  void expect_words(std::size_t count, const char* what) const {
    if (words_.size() != count) {
      throw BadInput(fmt::format("expected {}, but the line has {} field(s)", what, words_.size()));
    }
  }

 private:
  std::istream& file_;
  std::string line_;
  std::vector<std::string_view> words_;
  Index number_ = 0;
};

// Safe to print, whatever the file holds.
std::string shown(std::string_view word) { return fmt::format("{:?}", word.substr(0, 40)); }

Index parse_index(std::string_view word, const char* what, Index least, Index most) {
  Index value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc() || end != word.end() || value < least || value > most) {
    throw BadInput(
        fmt::format("the {} is {}, but must be a whole number from {} to {}", what, shown(word), least, most));
  }
  return value;
}

double parse_value(std::string_view word) {
  std::string text(word);
  std::replace(text.begin(), text.end(), 'd', 'e');  // Fortran's exponents
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (end != text.c_str() + text.size() || text.find('x') != std::string::npos || !std::isfinite(value)) {
    throw BadInput(fmt::format("the value is {}, but must be a finite number such as -1.5e3", shown(word)));
  }
  return value;
}

enum class Symmetry { general, symmetric, skew, hermitian };

struct Header {
  bool coordinates, pattern;
  Symmetry symmetry;
};

std::size_t choose(std::string_view word, const char* what, std::initializer_list<std::string_view> allowed) {
  const auto* found = std::find(allowed.begin(), allowed.end(), word);
  if (found == allowed.end()) {
    throw BadInput(fmt::format("the {} is {}, but must be one of {}", what, shown(word), fmt::join(allowed, ", ")));
  }
  return found - allowed.begin();
}

Header read_banner(Lines& lines) {
  if (!lines.next() || (lines.words()[0] != "%%matrixmarket" && lines.words()[0] != "%matrixmarket")) {
    throw BadInput("this is not a Matrix Market file, which is ASCII or UTF-8 text that starts with %%MatrixMarket");
  }
  lines.expect_words(5, "%%MatrixMarket, an object, a format, a field and a symmetry");
  const auto& words = lines.words();
  choose(words[1], "object", {"matrix"});
  const Header header{
      choose(words[2], "format", {"array", "coordinate"}) == 1,
      choose(words[3], "field", {"pattern", "real", "double", "integer"}) == 0,
      static_cast<Symmetry>(choose(words[4], "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}))};
  if (header.pattern && !header.coordinates) {
    throw BadInput("an array must have values, so its field cannot be pattern");
  }
  return header;
}

// Entries that are given twice add up.
void add_entry(const Dense& a, Symmetry symmetry, Index row, Index col, double value) {
  if (symmetry == Symmetry::skew && row == col && value != 0) {
    throw BadInput("a skew-symmetric matrix must have a zero diagonal");
  }
  a(row, col) += value;
  if (symmetry != Symmetry::general && row != col) a(col, row) += symmetry == Symmetry::skew ? -value : value;
}

void next_entry(Lines& lines, Index read, Index count) {
  if (!lines.next_data()) throw BadInput(fmt::format("the file ends after {} of its {} entries", read, count));
}

void read_coordinates(Lines& lines, const Header& header, const Dense& a, Index count) {
  std::vector<bool> given(header.symmetry == Symmetry::general ? 0 : a.rows() * a.cols());
  for (Index entry = 0; entry < count; ++entry) {
    next_entry(lines, entry, count);
    lines.expect_words(header.pattern ? 2 : 3, header.pattern ? "a row and a column" : "a row, a column and a value");
    const Index row = parse_index(lines.words()[0], "row", 1, a.rows()) - 1;
    const Index col = parse_index(lines.words()[1], "column", 1, a.cols()) - 1;
    if (!given.empty() && row != col) {
      if (given[col + row * a.rows()]) {
        throw BadInput(fmt::format(
            "both ({0}, {1}) and ({1}, {0}) are given, but a file with a symmetry must hold only one of them", row + 1,
            col + 1));
      }
      given[row + col * a.rows()] = true;
    }
    add_entry(a, header.symmetry, row, col, header.pattern ? 1 : parse_value(lines.words()[2]));
  }
}

void read_array(Lines& lines, Symmetry symmetry, const Dense& a) {
  const bool general = symmetry == Symmetry::general;
  const Index below = symmetry == Symmetry::skew ? 1 : 0;
  const Index count = general ? a.rows() * a.cols() : (a.rows() - below) * (a.rows() - below + 1) / 2;
  for (Index col = 0, entry = 0; entry < count; ++col) {
    for (Index row = general ? 0 : col + below; row < a.rows(); ++row, ++entry) {
      next_entry(lines, entry, count);
      lines.expect_words(1, "one value");
      add_entry(a, symmetry, row, col, parse_value(lines.words()[0]));
    }
  }
}

Dense read(Lines& lines) {
  const Header header = read_banner(lines);
  if (!lines.next_data()) throw BadInput("the file ends before its size");
  lines.expect_words(header.coordinates ? 3 : 2, header.coordinates ? "the numbers of rows, columns and entries"
                                                                    : "the numbers of rows and columns");
  const Index rows = parse_index(lines.words()[0], "number of rows", 0, largest_dimension);
  const Index cols = parse_index(lines.words()[1], "number of columns", 0, largest_dimension);
  if (header.symmetry != Symmetry::general && rows != cols) {
    throw BadInput(fmt::format("the matrix is {} x {}, but with a symmetry it must be square", rows, cols));
  }
  Dense a(rows, cols);
  if (header.coordinates) {
    read_coordinates(lines, header, a, parse_index(lines.words()[2], "number of entries", 0, largest_span));
  } else {
    read_array(lines, header.symmetry, a);
  }
  if (lines.next_data()) throw BadInput("there are more entries than the size line gives");
  return a;
}

}  // namespace

Dense read_matrix_market(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();
  if (file.fail() || file.bad()) throw BadInput(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  Lines lines(file);
  try {
    return read(lines);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: line {}: {}", path, std::max<Index>(1, lines.number()), error.what()));
  }
}

void write_matrix_market(const std::string& path, const Dense& a) {
  namespace fs = std::filesystem;
  // A device or a pipe cannot be replaced, and a link is written through.
  const bool direct = fs::exists(path) && !fs::is_regular_file(path);
  const std::string target = direct ? path : fs::weakly_canonical(path).string();
  const std::string temporary = direct ? path : fmt::format("{}.{}.partial", target, getpid());
  std::ofstream file(temporary);
  file << fmt::format("%%MatrixMarket matrix array real general\n{} {}\n", a.rows(), a.cols());
  for (Index col = 0; col < a.cols(); ++col) {
    for (Index row = 0; row < a.rows(); ++row) file << fmt::format("{}\n", a(row, col));
  }
  file.close();
  if (!file || (!direct && std::rename(temporary.c_str(), target.c_str()) != 0)) {
    const std::string reason = std::strerror(errno);
    if (!direct) static_cast<void>(std::remove(temporary.c_str()));
    throw BadInput(fmt::format("cannot write {}: {}", path, reason));
  }
}

}  // namespace tilery::cli
