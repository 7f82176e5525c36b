// Matrix Market files with real, complex, integer or pattern entries.
#pragma once

#include <string>

#include "interfaces/cli/dense.hpp"

namespace tilery::cli {

/// Throws BadInput, with the file's name and the line's number.
AnyDense read_matrix_market(const std::string& path);

/// A file that exists is replaced only once the new one is whole.
template <class T>
void write_matrix_market(const std::string& path, const Dense<T>& a);

}  // namespace tilery::cli
