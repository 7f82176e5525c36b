// Making distributed matrices.
#include "tilery/grid.hpp"

#include <fmt/format.h>

#include <sstream>

#include "runtime/ranks.hpp"

namespace tilery::detail {
namespace {

using runtime::Cycle, runtime::Ranks;

void require_root(const Ranks& ranks, int root) {
  if (root < 0 || root >= ranks.network->size()) {
    throw InvalidArgument("root",
                          fmt::format("Grid: root is {}, but must be from 0 to {}", root, ranks.network->size() - 1));
  }
}

// make_local() gives this rank's share.
View spread(Layout layout, Index element, const std::function<View()>& make_local) {
  layout.ranks->agree("Grid::matrix", fmt::format("{} x {} of {} bytes{}", layout.rows, layout.cols, element,
                                                  layout.root < 0 ? "" : fmt::format(", root {}", layout.root)));
  if (std::min(layout.rows, layout.cols) < 0 || std::max(layout.rows, layout.cols) > largest_dimension) {
    throw InvalidArgument("height", fmt::format("Grid: the matrix is {} x {}, but each side must be from 0 to {}",
                                                layout.rows, layout.cols, largest_dimension));
  }
  View view;
  layout.number = ++layout.ranks->matrices_made;
  layout.ranks->together([&] { view = runtime::distribute(make_local(), layout); });
  return view;
}

}  // namespace

Grid::Grid(int communicator, int rows, int cols, Index block)
    : ranks_(std::make_shared<Ranks>(runtime::open_network(communicator), rows, cols, block)) {}

int Grid::rank() const { return ranks_->me; }
int Grid::rows() const { return ranks_->rows; }
int Grid::cols() const { return ranks_->cols; }
Index Grid::block() const { return ranks_->block; }

Index Grid::local_rows(Index height) const { return Cycle{block(), rows()}.share(height, rank() / cols()); }
Index Grid::local_cols(Index width) const { return Cycle{block(), cols()}.share(width, rank() % cols()); }
Index Grid::global_row(Index local) const { return Cycle{block(), rows()}.global(local, rank() / cols()); }
Index Grid::global_col(Index local) const { return Cycle{block(), cols()}.global(local, rank() % cols()); }

View Grid::allocate(Index height, Index width, Index element, std::optional<int> root) const {
  return spread({ranks_, height, width, root.value_or(-1)}, element, [&] {
    if (!root) return View::allocate(local_rows(height), local_cols(width), element);
    require_root(*ranks_, *root);
    return root == rank() ? View::allocate(height, width, element) : View::allocate(0, 0, element);
  });
}

View Grid::lend(std::byte* local, Index height, Index width, Index ld, Index element) const {
  return spread({ranks_, height, width}, element, [&] {
    return View::borrow({local, local_rows(height), local_cols(width), ld, element}, false);
  });
}

View Grid::on_root(const View& whole, int root) const {
  ranks_->agree("Grid::scatter", fmt::format("root {}", root));
  require_root(*ranks_, root);
  Layout layout{ranks_, 0, 0, root};
  bool transposed = false;
  const std::string mine = fmt::format("{} {} {:d}", whole.region.rows, whole.region.cols, whole.transposed);
  std::istringstream(ranks_->first(root == rank() ? mine : "")) >> layout.rows >> layout.cols >> transposed;
  View view = spread(std::move(layout), whole.region.element, [&] {
    if (root != rank()) return View::allocate(0, 0, whole.region.element);
    if (whole.layout)
      throw InvalidArgument("whole", "Grid::scatter: whole is distributed, but must be an ordinary matrix");
    return whole;
  });
  view.transposed = transposed;
  return view;
}

}  // namespace tilery::detail
