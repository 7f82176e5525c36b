#include "runtime/ranks.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "runtime/cores.hpp"
#include "runtime/plan.hpp"
#include "runtime/process.hpp"
#include "runtime/storage.hpp"
#include "runtime/trace.hpp"

namespace tilery::runtime {
namespace {

std::atomic<Index> grids_made = 0;

struct BorrowedWitness : View {
  std::byte memory{};
};

}  // namespace

Ranks::Ranks(std::unique_ptr<Network> opened, int height, int width, Index side)
    : network(std::move(opened)), me(network->rank()), age(++grids_made), rows(height), cols(width), block(side) {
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
  meet_neighbours();
}

void Ranks::meet_neighbours() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string server = host.data(), cores = server + ' ' + describe_mask();
  const auto place_among = [&](const std::string& mine) {
    const std::vector<std::string> all = network->exchange(mine);
    return Portion{static_cast<int>(std::count(all.begin(), all.begin() + me, mine)),
                   static_cast<int>(std::count(all.begin(), all.end(), mine))};
  };
  const Portion of_server = place_among(server), of_cores = place_among(cores);

  if (of_server.count > portion_of_server().count) {  // else this grid holds no more of the server than an earlier one
    Process::instance().while_stopped([&] { take_portion(of_server, of_cores); });
  }

  std::vector<int> in_world;
  for (const std::string& text : network->exchange(std::to_string(network->rank_in_world())))
    in_world.push_back(std::stoi(text));
  collector = static_cast<int>(std::min_element(in_world.begin(), in_world.end()) - in_world.begin());
  // Servers' clocks differ, and are compared as the ranks leave that exchange.
  const double now = trace_clock();
  const std::string collectors = first(me == collector ? fmt::format("{:.0f} {}", now, server) : "");
  trace_as_rank(in_world[me], collectors.ends_with(' ' + server) ? 0 : std::stod(collectors) - now);
}

void Ranks::agree(const char* routine, const std::string& arguments) {
  const std::vector<std::string> all =
      network->exchange(insist([&] { return fmt::format("{}({})", routine, arguments); }));
  const auto other = std::find_if(all.begin(), all.end(), [&](const std::string& text) { return text != all[0]; });
  if (other != all.end()) {
    throw InvalidArgument("ranks", fmt::format("{}: the ranks must agree, but rank 0 calls {} and rank {} calls {}",
                                               routine, all[0], other - all.begin(), *other));
  }
  insist([&] { agreed.emplace(routine); });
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
  for (std::string& text : network->exchange(mine)) {
    if (!text.empty()) return std::move(text);
  }
  return {};
}

View distribute(View share, detail::Layout layout) {
  layout.witness = nullptr;
  if (empty(share.region) && share.storage->borrowed()) {
    const auto witness = std::make_shared<BorrowedWitness>();
    static_cast<View&>(*witness) = View::borrow({&witness->memory, 1, 1}, false);
    layout.witness = witness;
  } else if (empty(share.region)) {
    layout.witness = std::make_shared<View>(View::allocate(1, 1, 1));
  }
  share.layout = std::make_shared<const detail::Layout>(std::move(layout));
  return share;
}

View allocate_like(const View& view) {
  if (!view.layout) return View::allocate(view.rows(), view.cols(), view.region.element);
  detail::Layout layout = *view.layout;
  layout.number = ++layout.ranks->matrices_made;
  View result;
  layout.ranks->together(
      [&] { result = distribute(View::allocate(view.region.rows, view.region.cols, view.region.element), layout); });
  result.transposed = view.transposed;
  return result;
}

}  // namespace tilery::runtime
