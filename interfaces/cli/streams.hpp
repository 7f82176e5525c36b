// Files as bytes, through zlib, which reads plain files as well as compressed ones. Failures throw BadInput.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "interfaces/cli/dense.hpp"

struct gzFile_s;

namespace tilery::cli {

using GzipFile = std::unique_ptr<gzFile_s, int (*)(gzFile_s*)>;

class Input {
 public:
  explicit Input(const std::string& path);

  /// The next bytes, without taking them. There are fewer than `count` only at the end.
  std::string_view peek(std::size_t count);
  /// They are valid until the next call.
  std::string_view take(std::size_t count);
  /// With its line feed, if it has one; empty at the end.
  std::string_view take_line();

  /// The file's size, if it has one and is not compressed.
  [[nodiscard]] std::optional<Index> plain_size() const;
  /// How much has been read, from 0 to 1. May be called from any thread.
  [[nodiscard]] double fraction() const { return fraction_; }

 private:
  GzipFile file_;
  std::optional<Index> size_;
  std::string buffer_;
  std::size_t taken_ = 0;
  std::atomic<double> fraction_ = 0;
};

/// Compressed if its name ends in .gz. A file that exists is replaced only once the new one is whole.
class Output {
 public:
  explicit Output(std::string path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  [[nodiscard]] const std::string& path() const { return path_; }
  void write(std::string_view bytes);
  void finish();

 private:
  [[noreturn]] void fail() const;

  std::string path_, target_, temporary_;  // which is empty when there is none
  GzipFile file_;
};

}  // namespace tilery::cli
