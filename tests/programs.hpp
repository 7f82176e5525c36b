// Running our programs as a user would.
#pragma once

#include <fmt/format.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/setups.hpp"

namespace tilery::test {

namespace fs = std::filesystem;
using testing::HasSubstr;

inline std::string read(const fs::path& path) { return (std::stringstream() << std::ifstream(path).rdbuf()).str(); }

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::stringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

class Programs : public testing::Test {
 protected:
  struct Run {
    int code;
    std::string out, err;
  };

  Programs() { fs::create_directories(folder); }
  ~Programs() override { fs::remove_all(folder); }

  /// Runs a shell command in the test's folder, with our programs on the path.
  [[nodiscard]] Run run(const std::string& command) const {
    const auto programs = fs::canonical("/proc/self/exe").parent_path();
    const auto line =
        fmt::format("cd '{}' && PATH='{}':$PATH && ({}) >out 2>err", folder.string(), programs.string(), command);
    const int status = std::system(line.c_str());  // NOLINT(cert-env33-c)
    return {WEXITSTATUS(status), read(folder / "out"), read(folder / "err")};
  }

  void write(const char* name, const std::string& text) const { std::ofstream(folder / name) << text; }

  const fs::path folder = fs::temp_directory_path() / fmt::format("tilery-test-{}", getpid());
};

}  // namespace tilery::test
