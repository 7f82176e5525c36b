// Matrix Market files, of any field and symmetry.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "interfaces/cli/formats.hpp"
#include "interfaces/cli/words.hpp"

namespace tilery::cli {
namespace {

// The words of a file, line by line, in lower case.
class Lines {
 public:
  explicit Lines(Input& input) : input_(input) {}

  [[nodiscard]] Index number() const { return number_; }
  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }

  /// Moves to the next line that has a word, and says whether there is one.
  bool next() {
    constexpr std::string_view blanks = " \t\r\n";
    words_.clear();
    while (words_.empty() && !(line_ = lower_case(input_.take_line())).empty()) {
      std::string_view rest = line_;
      ++number_;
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
  Input& input_;
  std::string line_;
  std::vector<std::string_view> words_;
  Index number_ = 0;
};

enum class Symmetry { general, symmetric, skew, hermitian };

struct Header {
  bool coordinates;
  std::size_t numbers;  // in an entry's value: none for a pattern, and two if it is complex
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
      std::array<std::size_t, 5>{0, 1, 1, 1, 2}.at(
          choose(words[3], "field", {"pattern", "real", "double", "integer", "complex"})),
      static_cast<Symmetry>(choose(words[4], "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}))};
  if (header.numbers == 0 && !header.coordinates) {
    throw BadInput("an array must have values, so its field cannot be pattern");
  }
  return header;
}

// From the last words of the line.
template <class T>
T parse_entry(const Lines& lines, const Header& header) {
  if (header.numbers == 0) return 1;
  const double first = parse_value(lines.words()[lines.words().size() - header.numbers]);
  if constexpr (std::is_same_v<T, Complex>) return {first, parse_value(lines.words().back())};
  return first;
}

// Entries that are given twice add up.
template <class T>
void add_entry(const Dense<T>& a, Symmetry symmetry, Index row, Index col, T value) {
  T mirrored = symmetry == Symmetry::skew ? -value : value;
  if constexpr (std::is_same_v<T, Complex>) mirrored = symmetry == Symmetry::hermitian ? std::conj(value) : mirrored;
  if (row == col && mirrored != value) {
    throw BadInput(symmetry == Symmetry::skew ? "a skew-symmetric matrix must have a zero diagonal"
                                              : "a Hermitian matrix must have a real diagonal");
  }
  a(row, col) += value;
  if (!std::isfinite(std::real(a(row, col))) || !std::isfinite(std::imag(a(row, col))))
    throw BadInput("the entries at this place add up to an infinity");
  if (symmetry != Symmetry::general && row != col) a(col, row) += mirrored;
}

void next_entry(Lines& lines, Index read, Index count) {
  if (!lines.next_data()) throw BadInput(fmt::format("the file ends after {} of its {} entries", read, count));
}

template <class T>
void read_coordinates(Lines& lines, const Header& header, const Dense<T>& a, Index count) {
  std::vector<bool> given(header.symmetry == Symmetry::general ? 0 : a.rows() * a.cols());
  for (Index entry = 0; entry < count; ++entry) {
    next_entry(lines, entry, count);
    lines.expect_words(2 + header.numbers, std::array{"a row and a column", "a row, a column and a value",
                                                      "a row, a column, and a real and an imaginary part"}
                                               .at(header.numbers));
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
    add_entry(a, header.symmetry, row, col, parse_entry<T>(lines, header));
  }
}

template <class T>
void read_array(Lines& lines, const Header& header, const Dense<T>& a) {
  const Symmetry symmetry = header.symmetry;
  const bool general = symmetry == Symmetry::general;
  const Index below = symmetry == Symmetry::skew ? 1 : 0;
  const Index count = general ? a.rows() * a.cols() : (a.rows() - below) * (a.rows() - below + 1) / 2;
  for (Index col = 0, entry = 0; entry < count; ++col) {
    for (Index row = general ? 0 : col + below; row < a.rows(); ++row, ++entry) {
      next_entry(lines, entry, count);
      lines.expect_words(header.numbers, header.numbers == 1 ? "one value" : "a real and an imaginary part");
      add_entry(a, symmetry, row, col, parse_entry<T>(lines, header));
    }
  }
}

template <class T>
Dense<T> read(Lines& lines, const Header& header) {
  if (!lines.next_data()) throw BadInput("the file ends before its size");
  lines.expect_words(header.coordinates ? 3 : 2, header.coordinates ? "the numbers of rows, columns and entries"
                                                                    : "the numbers of rows and columns");
  const Index rows = parse_index(lines.words()[0], "number of rows", 0, largest_dimension);
  const Index cols = parse_index(lines.words()[1], "number of columns", 0, largest_dimension);
  if (header.symmetry != Symmetry::general && rows != cols) {
    throw BadInput(fmt::format("the matrix is {} x {}, but with a symmetry it must be square", rows, cols));
  }
  Dense<T> a(rows, cols);
  if (header.coordinates) {
    read_coordinates(lines, header, a, parse_index(lines.words()[2], "number of entries", 0, largest_span));
  } else {
    read_array(lines, header, a);
  }
  if (lines.next_data()) throw BadInput("there are more entries than the size line gives");
  return a;
}

}  // namespace

AnyDense read_matrix_market(Input& input) {
  Lines lines(input);
  try {
    const Header header = read_banner(lines);
    return header.numbers == 2 ? AnyDense(read<Complex>(lines, header)) : read<double>(lines, header);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("line {}: {}", std::max<Index>(1, lines.number()), error.what()));
  }
}

template <class T>
void write_matrix_market(Output& output, const Dense<T>& a) {
  constexpr bool complex = std::is_same_v<T, Complex>;
  output.write(fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                           complex                 ? "complex"
                           : std::is_integral_v<T> ? "integer"
                                                   : "real",
                           a.rows(), a.cols()));
  a.for_each([&](Index row, Index col) {
    output.write(fmt::format(complex ? "{} {}\n" : "{}\n", std::real(a(row, col)), std::imag(a(row, col))));
  });
}

template decltype(write_matrix_market<Index>) write_matrix_market<Index>;
template decltype(write_matrix_market<double>) write_matrix_market<double>;
template decltype(write_matrix_market<Complex>) write_matrix_market<Complex>;

}  // namespace tilery::cli
