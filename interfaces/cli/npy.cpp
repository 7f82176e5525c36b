// NumPy's .npy files: a header that is a Python dictionary, and then the elements.
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <vector>

#include "interfaces/cli/formats.hpp"
#include "interfaces/cli/words.hpp"

namespace tilery::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t longest_header = 10000;  // as in NumPy

template <class Stored>
double load(const char* bytes, bool big_endian) {
  std::array<char, sizeof(Stored)> copy{};
  big_endian ? std::reverse_copy(bytes, bytes + copy.size(), copy.begin())
             : std::copy_n(bytes, copy.size(), copy.begin());
  return static_cast<double>(std::bit_cast<Stored>(copy));
}

struct Type {
  double (*load_part)(const char*, bool);
  std::size_t part_bytes, parts;
};

template <class Stored>
constexpr Type type_of(std::size_t parts = 1) {
  return {load<Stored>, sizeof(Stored), parts};
}

struct Layout {
  Type type;
  bool big_endian, by_columns;
  std::vector<Index> shape;
  Index bytes;  // of the file up to the elements
};

// The text after the key, from the first of the letters `open` to the next of `close`.
std::string_view value_of(std::string_view header, std::string_view key, const char* open, const char* close) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t first = colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  const std::size_t end = first == std::string_view::npos ? first : header.find_first_of(close, first + 1);
  if (end == std::string_view::npos || std::string_view(open).find(header[first]) == std::string_view::npos) {
    throw BadInput(fmt::format("the header has no {} of a plain array", key));
  }
  return header.substr(first + 1, end - first - 1);
}

std::string_view take_whole(Input& input, std::size_t count) {
  const std::string_view bytes = input.take(count);
  if (bytes.size() < count) throw BadInput("the file is cut short");
  return bytes;
}

Layout read_header(Input& input) {
  static const std::map<std::string_view, Type> types{
      {"f4", type_of<float>()},         {"f8", type_of<double>()},        {"c8", type_of<float>(2)},
      {"c16", type_of<double>(2)},      {"i1", type_of<std::int8_t>()},   {"i2", type_of<std::int16_t>()},
      {"i4", type_of<std::int32_t>()},  {"i8", type_of<std::int64_t>()},  {"u1", type_of<std::uint8_t>()},
      {"u2", type_of<std::uint16_t>()}, {"u4", type_of<std::uint32_t>()}, {"u8", type_of<std::uint64_t>()},
      {"b1", type_of<std::uint8_t>()}};
  if (input.take(npy_magic.size()) != npy_magic) throw BadInput("this is not a .npy file");
  const int version = static_cast<unsigned char>(take_whole(input, 2)[0]);
  if (version < 1 || version > 3)
    throw BadInput(fmt::format("the .npy version is {}, but must be from 1 to 3", version));
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, take_whole(input, length_bytes).data(), length_bytes);
  if (length > longest_header)
    throw BadInput(fmt::format("the header has {} bytes, but may have {}", length, longest_header));
  const std::string_view text = take_whole(input, length);

  const std::string_view name = value_of(text, "descr", "'\"", "'\"");
  const auto type = types.find(name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0));
  if (type == types.end()) {
    throw BadInput(
        fmt::format("the type is {}, but must be an integer, float32, float64, complex64 or complex128", shown(name)));
  }
  Layout header{type->second,
                name.starts_with('>'),
                value_of(text, "fortran_order", "TF", "e") == "ru",
                {},
                static_cast<Index>(npy_magic.size() + 2 + length_bytes + length)};
  std::string_view sizes = value_of(text, "shape", "(", ")");
  constexpr const char* between = ", L";  // Python 2 wrote an L after a number
  for (std::size_t start = 0; (start = sizes.find_first_not_of(between)) != std::string_view::npos;) {
    const std::string_view word = sizes.substr(start, sizes.find_first_of(between, start) - start);
    header.shape.push_back(parse_index(word, "size", 0, largest_dimension));
    sizes.remove_prefix(start + word.size());
  }
  if (header.shape.size() != 1 && header.shape.size() != 2) {
    throw BadInput(fmt::format("the array has {} dimensions, but must have 1 or 2", header.shape.size()));
  }
  return header;
}

template <class T>
Dense<T> read_elements(Input& input, const Layout& header) {
  const auto& [load_part, part_bytes, parts] = header.type;
  Dense<T> a(header.shape[0], header.shape.size() == 2 ? header.shape[1] : 1);
  a.is_vector = header.shape.size() == 1;
  const auto element = static_cast<Index>(parts * part_bytes);
  if (const Index needed = header.bytes + a.rows() * a.cols() * element; input.plain_size().value_or(needed) < needed) {
    throw BadInput(fmt::format("the file is cut short: it has {} of its {} bytes", *input.plain_size(), needed));
  }
  const Index length = header.by_columns ? a.rows() : a.cols();
  for (Index line = 0; length > 0 && line < (header.by_columns ? a.cols() : a.rows()); ++line) {
    const char* bytes = take_whole(input, length * element).data();
    for (Index i = 0; i < length; ++i, bytes += element) {
      const Index row = header.by_columns ? i : line, col = header.by_columns ? line : i;
      T& value = a(row, col) = load_part(bytes, header.big_endian);
      if constexpr (std::is_same_v<T, Complex>) value.imag(load_part(bytes + part_bytes, header.big_endian));
      if (!std::isfinite(std::real(value)) || !std::isfinite(std::imag(value))) {
        throw BadInput(fmt::format("element [{}, {}] is not finite", row, col));
      }
    }
  }
  if (!input.peek(1).empty()) throw BadInput("there is more after the array; the file must hold just one");
  return a;
}

}  // namespace

AnyDense read_npy(Input& input) {
  const Layout header = read_header(input);
  return header.type.parts == 2 ? AnyDense(read_elements<Complex>(input, header))
                                : read_elements<double>(input, header);
}

template <class T>
void write_npy(Output& output, const Dense<T>& a) {
  constexpr std::uint16_t length = 118;  // the elements then start at byte 128
  const std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': True, 'shape': ({},{})}}",
                                         std::is_integral_v<T> ? "i8"
                                         : sizeof(T) == 8      ? "f8"
                                                               : "c16",
                                         a.rows(), a.is_vector ? "" : fmt::format(" {}", a.cols()));
  output.write(fmt::format("{}\1{}{}{}{:<{}}\n", npy_magic, '\0', char{length}, '\0', header, length - 1));
  output.write({reinterpret_cast<const char*>(&a(0, 0)), a.rows() * a.cols() * sizeof(T)});
}

template decltype(write_npy<Index>) write_npy<Index>;
template decltype(write_npy<double>) write_npy<double>;
template decltype(write_npy<Complex>) write_npy<Complex>;

}  // namespace tilery::cli
