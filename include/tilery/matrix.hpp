// Matrices: views of borrowed or owned memory.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "tilery/types.hpp"

namespace tilery {
namespace runtime {
class Ranks;
}

namespace detail {

/// A rectangle of column-major memory.
struct TILERY_API Region {
  std::byte* data = nullptr;
  Index rows = 0, cols = 0, ld = 1;
  Index element = 1;  // bytes

  bool operator==(const Region&) const = default;

  /// Exact, for any two leading dimensions: disjoint blocks of one array do not overlap.
  [[nodiscard]] bool overlaps(const Region& other) const;
};

class Storage;
struct View;

/// Of a distributed matrix, as it is stored.
struct Layout {
  std::shared_ptr<runtime::Ranks> ranks;
  Index rows = 0, cols = 0;
  int root = -1;                          // holds it all; else it is block-cyclic
  Index number = 0;                       // among its grid's matrices
  std::shared_ptr<const View> witness{};  // a byte that remembers failures, if this rank's share is empty
};

/// What a Matrix is, whatever its type.
struct TILERY_API View {
  std::shared_ptr<Storage> storage;
  Region region;
  bool transposed = false;
  bool read_only = false;
  std::shared_ptr<const Layout> layout{};  // if there is one, the region is this rank's share

  static View allocate(Index rows, Index cols, Index element);
  static View borrow(const Region& region, bool read_only);

  [[nodiscard]] Index side(bool stored_rows) const {
    if (layout) return stored_rows ? layout->rows : layout->cols;
    return stored_rows ? region.rows : region.cols;
  }
  [[nodiscard]] Index rows() const { return side(!transposed); }
  [[nodiscard]] Index cols() const { return side(transposed); }
  [[nodiscard]] View block(Index row, Index col, Index height, Index width) const;
  void wait() const;
  void read(Index row, Index col, void* value) const;
};

}  // namespace detail

/// A view of a matrix. Copies of it are cheap and share the elements, as with std::span.
template <class T>
class Matrix {
 public:
  /// An owned matrix of zeros. It stays on the GPU between calls.
  Matrix(Index rows, Index cols) : view_(detail::View::allocate(rows, cols, sizeof(T))) {}

  /// Lends column-major memory: pageable, pinned or on a GPU. For row-major memory, add transposed().
  /// The destructor of the last view of a loan waits for the calls on its memory.
  static Matrix borrow(T* data, Index rows, Index cols, Index ld) { return lend(data, rows, cols, ld, false); }
  /// The same, as an input only.
  static Matrix borrow(const T* data, Index rows, Index cols, Index ld) {
    return lend(const_cast<T*>(data), rows, cols, ld, true);
  }

  [[nodiscard]] Index rows() const { return view_.rows(); }
  [[nodiscard]] Index cols() const { return view_.cols(); }

  /// The `height` x `width` block whose first element is (row, col), counted from 0.
  [[nodiscard]] Matrix block(Index row, Index col, Index height, Index width) const {
    return Matrix(view_.block(row, col, height, width));
  }

  [[nodiscard]] Matrix transposed() const {
    Matrix result = *this;
    result.view_.transposed = !view_.transposed;
    return result;
  }

  /// Waits for the calls on this memory. It is then current, and yours to read and change until the next call.
  /// Throws a failure of those calls that no Result has reported.
  void wait() const { view_.wait(); }

  /// Waits, and gives the first element. Columns (rows, in a transposed view) lie ld() elements apart.
  [[nodiscard]] T* data() const {
    wait();
    return reinterpret_cast<T*>(view_.region.data);
  }
  [[nodiscard]] Index ld() const { return view_.region.ld; }

  /// Waits, and reads one element from any kind of memory. For many elements data() is faster.
  T operator()(Index row, Index col) const {
    T value{};
    view_.read(row, col, &value);
    return value;
  }

  /// To and from the form without a type, for the library's own use.
  [[nodiscard]] const detail::View& view() const { return view_; }
  explicit Matrix(detail::View view) : view_(std::move(view)) {}

 private:
  static Matrix lend(T* data, Index rows, Index cols, Index ld, bool read_only) {
    return Matrix(detail::View::borrow({reinterpret_cast<std::byte*>(data), rows, cols, ld, sizeof(T)}, read_only));
  }

  detail::View view_;
};

/// LAPACK's pivots, in one column: row i was exchanged with row pivots(i, 0), which counts from 1.
using Pivots = Matrix<Index>;

}  // namespace tilery
