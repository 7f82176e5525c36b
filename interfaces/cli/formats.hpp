// The formats of matrix files. Readers throw BadInput, with the line's number where there are lines.
#pragma once

#include "interfaces/cli/streams.hpp"

namespace tilery::cli {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

AnyDense read_matrix_market(Input& input);
AnyDense read_npy(Input& input);
AnyDense read_csv(Input& input);

template <class T>
void write_matrix_market(Output& output, const Dense<T>& a);
template <class T>
void write_npy(Output& output, const Dense<T>& a);

/// The path in lower case, and without an ending .gz.
std::string plain_name(std::string_view path);

/// In the format that its first bytes or its name show. Messages name the file.
AnyDense read_matrix(const std::string& path);

/// As .npy if the name says so, and else as Matrix Market.
template <class T>
void write_matrix(Output& output, const Dense<T>& a) {
  plain_name(output.path()).ends_with(".npy") ? write_npy(output, a) : write_matrix_market(output, a);
}

}  // namespace tilery::cli
