#include "interfaces/cli/formats.hpp"

#include <fmt/format.h>

#include "interfaces/cli/progress.hpp"
#include "interfaces/cli/words.hpp"

namespace tilery::cli {

std::string plain_name(std::string_view path) {
  const std::string name = lower_case(path);
  return name.substr(0, name.size() - (name.ends_with(".gz") ? 3 : 0));
}

AnyDense read_matrix(const std::string& path) try {
  Input input(path);
  const Progress progress("reading", [&] { return input.fraction(); });
  if (input.peek(npy_magic.size()) == npy_magic || plain_name(path).ends_with(".npy")) return read_npy(input);
  if (input.peek(byte_order_mark.size()) == byte_order_mark) input.take(byte_order_mark.size());
  const std::string start = lower_case(input.peek(256));
  if (start.find('\0') != std::string::npos)
    throw BadInput("this is neither .npy nor text in ASCII or UTF-8; is it UTF-16?");
  const bool market = start.find("%matrixmarket") != std::string::npos || plain_name(path).ends_with(".mtx");
  return market ? read_matrix_market(input) : read_csv(input);
} catch (const BadInput& error) {
  throw BadInput(fmt::format("{}: {}", path, error.what()));
}

}  // namespace tilery::cli
