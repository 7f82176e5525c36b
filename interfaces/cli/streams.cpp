#include "interfaces/cli/streams.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>
#include <filesystem>

#include "interfaces/cli/words.hpp"

namespace tilery::cli {
namespace {

namespace fs = std::filesystem;

constexpr unsigned chunk = 1 << 16;
constexpr std::size_t longest_line = 1 << 20;

bool is_standard_output(const std::string& path) {
  struct stat named {
  }, out{};
  return stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &out) == 0 && named.st_dev == out.st_dev &&
         named.st_ino == out.st_ino;
}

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
  const char* mode = lower_case(path_).ends_with(".gz") ? "wb" : "wbT";
  if (is_standard_output(path_)) {
    static_cast<void>(std::fflush(stdout));
    file_.reset(gzdopen(dup(STDOUT_FILENO), mode));
  } else if (fs::exists(path_) && !fs::is_regular_file(path_)) {  // a device or a pipe cannot be replaced
    file_.reset(gzopen(path_.c_str(), mode));
  } else {
    while (fs::is_symlink(target_)) target_ = fs::path(target_).parent_path() / fs::read_symlink(target_);
    temporary_ = fmt::format("{}.{}.partial", target_, getpid());
    file_.reset(gzopen(temporary_.c_str(), mode));
    if (file_ && fs::exists(target_)) fs::permissions(temporary_, fs::status(target_).permissions());
  }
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
