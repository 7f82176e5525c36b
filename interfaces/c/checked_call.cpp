#include "interfaces/c/checked_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tilery/tilery.h"

namespace tilery::c {
namespace {

// Fixed in size, so that running out of memory can be reported too.
thread_local std::array<char, 512> last_error{};

Index remember(Index code, const char* routine, std::string_view message) {
  // The C++ API's messages start with its own name for the routine.
  const std::size_t colon = message.find(": ");
  if (colon != std::string_view::npos && std::string_view(routine).ends_with(message.substr(0, colon))) {
    message.remove_prefix(colon + 2);
  }
  *fmt::format_to_n(last_error.data(), last_error.size() - 1, "{}: {}", routine, message).out = '\0';
  return code;
}

}  // namespace

int CheckedCall::choose(const char* name, char letter, std::string_view letters) const {
  const char upper = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  const std::size_t found = letters.find(upper);
  if (found != std::string_view::npos && letter != ' ') return static_cast<int>(found);
  const int code = static_cast<unsigned char>(letter);
  const auto value = code >= ' ' && code <= '~' ? fmt::format("'{}' ({})", letter, code) : std::to_string(code);
  std::string allowed(letters);
  std::erase(allowed, ' ');
  throw InvalidArgument(name, fmt::format("{} is {}, but must be one of {}", name, value, fmt::join(allowed, ", ")));
}

void CheckedCall::size(const char* name, Index value, Index most) const {
  if (value < 0 || value > most) {
    throw InvalidArgument(name, fmt::format("{} is {}, but must be from 0 to {}", name, value, most));
  }
}

void CheckedCall::not_null(const char* name, const void* pointer) const {
  if (pointer == nullptr) throw InvalidArgument(name, fmt::format("{} is null, but must point to data", name));
}

void CheckedCall::leading_dimension(const char* name, Index ld, Index rows, Index cols) const {
  const Index least = std::max<Index>(1, rows);
  const Index most = largest_span / std::max<Index>(1, cols);
  if (ld < least) throw InvalidArgument(name, fmt::format("{} is {}, but must be at least {}", name, ld, least));
  if (ld > most) throw InvalidArgument(name, fmt::format("{} is {}, but must be at most {}", name, ld, most));
}

// Counted from 1.
Index CheckedCall::position(std::string_view name) const {
  Index count = 1;
  for (std::string_view rest = parameters_;; ++count) {
    const std::size_t end = rest.find_first_of(",)");
    if (end == std::string_view::npos) return count;
    const std::string_view declaration = rest.substr(0, end);
    if (declaration.substr(declaration.rfind(' ') + 1) == name) return count;
    rest.remove_prefix(end + 1);
  }
}

Index CheckedCall::code_of_exception() const noexcept {
  try {
    throw;
  } catch (const NumericalError& error) {
    return remember(error.info(), routine_, error.what());
  } catch (const InvalidArgument& error) {
    const std::string_view name = error.argument() == std::string_view("pivots") ? "ipiv" : error.argument();
    return remember(-position(name), routine_, error.what());
  } catch (const InvalidSetting& error) {
    return remember(TILERY_ERROR_SETTING, routine_, error.what());
  } catch (const OutOfMemory& error) {
    return remember(TILERY_ERROR_MEMORY, routine_, error.what());
  } catch (const std::bad_alloc&) {
    return remember(TILERY_ERROR_MEMORY, routine_, "out of host memory; the outputs may have changed");
  } catch (const std::exception& error) {
    return remember(TILERY_ERROR_MACHINE, routine_, error.what());
  }
}

}  // namespace tilery::c

const char* tilery_last_error() { return tilery::c::last_error.data(); }
