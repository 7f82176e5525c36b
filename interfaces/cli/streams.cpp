#include "interfaces/cli/streams.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>
#include <filesystem>

namespace tilery::cli {
namespace {

namespace fs = std::filesystem;

constexpr unsigned chunk = 1 << 16;
constexpr std::size_t longest_line = 1 << 20;

}  // namespace

Input::Input(const std::string& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
  if (!file_) throw BadInput(std::strerror(errno));
  if (fs::is_regular_file(path)) size_ = fs::file_size(path);
}

std::string_view Input::peek(std::size_t count) {
  while (buffer_.size() - taken_ < count && gzeof(file_.get()) == 0) {
    buffer_.erase(0, std::exchange(taken_, 0));
    const std::size_t held = buffer_.size();
    buffer_.resize(held + chunk);
    buffer_.resize(held + std::max(0, gzread(file_.get(), &buffer_[held], chunk)));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw BadInput(std::strerror(errno));
    if (status != Z_OK)
      throw BadInput(status == Z_BUF_ERROR ? "the gzip data is cut short" : "the gzip data is damaged");
    if (size_ > 0) fraction_ = static_cast<double>(gzoffset(file_.get())) / static_cast<double>(*size_);
  }
  return std::string_view(buffer_).substr(taken_, count);
}

std::string_view Input::take(std::size_t count) {
  const std::string_view bytes = peek(count);
  taken_ += bytes.size();
  return bytes;
}

std::string_view Input::take_line() {
  for (std::size_t count = 128; count <= longest_line; count *= 2) {
    const std::string_view bytes = peek(count);
    const std::size_t end = bytes.find('\n');
    if (end != std::string_view::npos || bytes.size() < count) return take(std::min(end, count) + 1);
  }
  throw BadInput("a line is longer than 1 MiB, or lines do not end in LF or CRLF");
}

std::optional<Index> Input::plain_size() const { return gzdirect(file_.get()) != 0 ? size_ : std::nullopt; }

Output::Output(std::string path) : path_(std::move(path)), target_(path_), file_(nullptr, gzclose) {
  // A device or a pipe cannot be replaced, and a link is written through.
  if (!fs::exists(path_) || fs::is_regular_file(path_)) {
    target_ = fs::weakly_canonical(path_);
    temporary_ = fmt::format("{}.{}.partial", target_, getpid());
  }
  file_.reset(gzopen((temporary_.empty() ? target_ : temporary_).c_str(), path_.ends_with(".gz") ? "wb" : "wbT"));
  if (!file_) fail();
}

Output::~Output() {
  if (!temporary_.empty()) static_cast<void>(std::remove(temporary_.c_str()));
}

void Output::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void Output::finish() {
  if (gzclose(file_.release()) != Z_OK) fail();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void Output::fail() const { throw BadInput(fmt::format("cannot write {}: {}", path_, std::strerror(errno))); }

}  // namespace tilery::cli
