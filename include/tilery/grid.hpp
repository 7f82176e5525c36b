// The part of a Grid that needs no MPI header. Programs include <tilery/distributed.hpp>.
#pragma once

#include <optional>

#include "tilery/matrix.hpp"

namespace tilery {
namespace detail {

class TILERY_API Grid {
 public:
  [[nodiscard]] int rank() const;
  [[nodiscard]] int rows() const;
  [[nodiscard]] int cols() const;
  [[nodiscard]] Index block() const;

  /// This rank's share of so many rows or columns, as ScaLAPACK's numroc.
  [[nodiscard]] Index local_rows(Index height) const;
  [[nodiscard]] Index local_cols(Index width) const;

  /// Where a row or column of this rank's share lies in the whole, counted from 0.
  [[nodiscard]] Index global_row(Index local) const;
  [[nodiscard]] Index global_col(Index local) const;

 protected:
  Grid(int communicator, int rows, int cols, Index block);

  [[nodiscard]] View allocate(Index height, Index width, Index element, std::optional<int> root = {}) const;
  [[nodiscard]] View lend(std::byte* local, Index height, Index width, Index ld, Index element) const;
  [[nodiscard]] View on_root(const View& whole, int root) const;

 private:
  std::shared_ptr<runtime::Ranks> ranks_;
};

}  // namespace detail

/// This rank's share of a distributed matrix, as an ordinary one.
template <class T>
Matrix<T> local_part(const Matrix<T>& a) {
  detail::View view = a.view();
  view.layout = nullptr;
  return Matrix<T>(std::move(view));
}

}  // namespace tilery
