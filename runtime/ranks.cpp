#include "runtime/ranks.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "runtime/cores.hpp"
#include "runtime/plan.hpp"
#include "runtime/process.hpp"
#include "runtime/trace.hpp"

namespace tilery::runtime {

Ranks::Ranks(std::unique_ptr<Network> opened, int height, int width, Index side)
    : network(std::move(opened)), me(network->rank()), rows(height), cols(width), block(side) {
  bool has_gpu = false;
  together([&] {
    const auto settings = current_settings();
    if (block == 0) block = settings->tile;
    has_gpu = allowed_gpus(*settings).any();
  });
  agree("Grid", fmt::format("{} x {} ranks, block {}", rows, cols, block));

  const int size = network->size();
  if (rows == 0 && cols == 0) {
    for (rows = static_cast<int>(std::sqrt(size)); size % rows != 0;) --rows;
  }
  if (rows == 0) rows = size / cols;
  if (cols == 0) cols = size / rows;
  if (rows < 1 || Index{rows} * cols != size) {
    throw InvalidArgument("shape",
                          fmt::format("Grid: shape is {} x {}, but must hold all {} ranks", height, width, size));
  }
  constexpr Index largest_block = 8192;  // a message must stay under 2 GiB
  if (block < 0 || block > largest_block) {
    throw InvalidArgument("block", fmt::format("Grid: block is {}, but must be from 1 to {}", block, largest_block));
  }
  if (block == 0) block = any(has_gpu) ? 1024 : 256;
  share_out_the_server();
}

// Only the first grid does this: a later one may hold just some of a server's ranks.
void Ranks::share_out_the_server() const {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string server = host.data(), cores = server + ' ' + describe_mask();
  const auto place_among = [&](const std::string& mine) {
    const std::vector<std::string> all = network->exchange(mine, true);
    return Portion{static_cast<int>(std::count(all.begin(), all.begin() + me, mine)),
                   static_cast<int>(std::count(all.begin(), all.end(), mine))};
  };
  const Portion of_server = place_among(server), of_cores = place_among(cores);

  // Servers' clocks differ, and are compared as the ranks leave the last exchange.
  const double now = trace_clock();
  const std::string of_first = first(fmt::format("{:.0f} {}", now, server));
  const double behind = of_first.ends_with(' ' + server) ? 0 : std::stod(of_first) - now;

  static std::once_flag once;
  std::call_once(once, [&] {
    Process::instance().while_stopped([&] { take_portion(of_server, of_cores); });
    trace_as_rank(me, behind);
  });
}

void Ranks::agree(const char* routine, const std::string& arguments) {
  const std::vector<std::string> all = network->exchange(fmt::format("{}({})", routine, arguments), true);
  const auto other = std::find_if(all.begin(), all.end(), [&](const std::string& text) { return text != all[0]; });
  if (other != all.end()) {
    throw InvalidArgument("ranks", fmt::format("{}: the ranks must agree, but rank 0 calls {} and rank {} calls {}",
                                               routine, all[0], other - all.begin(), *other));
  }
  agreed.emplace(routine);
}

void Ranks::together(const std::function<void()>& action) const {
  try {
    action();
  } catch (const std::exception& error) {
    const bool argument = dynamic_cast<const InvalidArgument*>(&error) != nullptr;
    const bool setting = dynamic_cast<const InvalidSetting*>(&error) != nullptr;
    static_cast<void>(first(fmt::format("{}on rank {}: {}",
                                        argument  ? 'a'
                                        : setting ? 's'
                                                  : 'm',
                                        me, cause_of(error))));
    throw;
  }
  const std::string failure = first("");
  if (failure.starts_with('a')) throw InvalidArgument("ranks", failure.substr(1));
  if (failure.starts_with('s')) throw InvalidSetting(failure.substr(1));
  if (!failure.empty()) throw MachineError(failure.substr(1), true);
}

bool Ranks::any(bool mine) const { return !first(mine ? "yes" : "").empty(); }

std::string Ranks::first(std::string_view mine) const {
  for (std::string& text : network->exchange(mine, true)) {
    if (!text.empty()) return std::move(text);
  }
  return {};
}

View allocate_like(const View& view) {
  if (!view.layout) return View::allocate(view.rows(), view.cols(), view.region.element);
  View result;
  view.layout->ranks->together(
      [&] { result = View::allocate(view.region.rows, view.region.cols, view.region.element); });
  result.transposed = view.transposed;
  result.layout = view.layout;
  return result;
}

}  // namespace tilery::runtime
