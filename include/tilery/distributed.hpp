// Matrices that lie on the ranks of an MPI communicator. docs/cluster.md lists the routines that take them.
//
// Making a grid or a matrix, and each call on one, is collective: all ranks do it in the same order, with the same
// arguments. An ordinary matrix in such a call, such as the pivots, is the same on every rank.
#pragma once

#include <mpi.h>

#include "tilery/grid.hpp"
#include "tilery/tilery.hpp"

namespace tilery {

struct GridShape {
  int rows = 0, cols = 0;  ///< of ranks, which are numbered along the rows; by default the squarest
  Index block = 0;         ///< the side of a tile; by default TILERY_TILE, or one that suits the workers
};

/// Tile (i, j) lies on the rank at (i % rows, j % cols), as in ScaLAPACK.
class Grid : public detail::Grid {
 public:
  /// MPI must run with MPI_THREAD_MULTIPLE. Ranks on one server share out its cores and GPUs from now on.
  explicit Grid(MPI_Comm communicator, const GridShape& shape = {})
      : detail::Grid(MPI_Comm_c2f(communicator), shape.rows, shape.cols, shape.block) {}

  /// An owned matrix of zeros.
  template <Scalar T>
  [[nodiscard]] Matrix<T> matrix(Index height, Index width) const {
    return Matrix<T>(allocate(height, width, sizeof(T)));
  }

  /// Lends a ScaLAPACK array whose blocks are block() square, and whose first block lies on rank 0.
  template <Scalar T>
  [[nodiscard]] Matrix<T> borrow(T* local, Index height, Index width, Index ld) const {
    return Matrix<T>(lend(reinterpret_cast<std::byte*>(local), height, width, ld, sizeof(T)));
  }

  /// A distributed copy of the root's matrix. That of the other ranks is ignored.
  template <Scalar T>
  [[nodiscard]] Matrix<T> scatter(const Matrix<T>& whole, int root = 0) const {
    const Matrix<T> source(on_root(whole.view(), root));
    Matrix<T> result = matrix<T>(source.rows(), source.cols());
    copy(source, result).wait();
    return result;
  }

  /// An ordinary copy on the root, and an empty matrix elsewhere.
  template <Scalar T>
  [[nodiscard]] Matrix<T> gather(const Matrix<T>& a, int root = 0) const {
    const Matrix<T> result(allocate(a.rows(), a.cols(), sizeof(T), root));
    copy(a, result).wait();
    return local_part(result);
  }
};

}  // namespace tilery
