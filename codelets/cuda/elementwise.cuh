// The kernel that visits each element of a matrix once.
//
// A thread block takes 32 x 32 elements at a time, and a thread four neighbours in a row of them. So whole sectors of
// memory are used, whichever way the operands lie.
#pragma once

#include "codelets/cuda/operand.cuh"

namespace tilery::codelets::cuda {

template <class From, class T>
struct Elements {
  static constexpr int side = 32, run = 4, threads = side * side / run;

  Cut rows, cols;
  Band band;
  bool reads_a, reads_b;
  const Status* guard;
  Operand<From> a;
  Operand<T> b;
};

template <class From, class T, class Visit>
__global__ void __launch_bounds__(Elements<From, T>::threads)
    visit_elements(const __grid_constant__ Elements<From, T> all, const __grid_constant__ Visit visit) {
  constexpr int side = Elements<From, T>::side, run = Elements<From, T>::run;
  if (!enter(all.guard)) return;
  const int i = threadIdx.x % side, j = threadIdx.x / side * run;
  for (int across = blockIdx.y; across < all.cols.template spans<side>(); across += gridDim.y) {
    const Span cols = all.cols.template span<side>(across);
    for (int down = blockIdx.x; down < all.rows.template spans<side>(); down += gridDim.x) {
      const Span rows = all.rows.template span<side>(down);
      const int row = rows.start + i, col = cols.start + j;
      if (i >= rows.size || row - col < all.band.first || row - col - run >= all.band.last) continue;
      const From* from = all.a.address(rows, cols) + i * all.a.down() + j * all.a.across();
      T* to = all.b.address(rows, cols) + i * all.b.down() + j * all.b.across();
      bool valid[run];
      From a[run];
      T b[run];
#pragma unroll
      for (int e = 0; e < run; ++e) {
        valid[e] = (j + e < cols.size) & (row - col - e >= all.band.first) & (row - col - e <= all.band.last);
        a[e] = conj_if(all.a.conjugated, load_if(valid[e] & all.reads_a, from + e * all.a.across()));
        b[e] = load_if(valid[e] & all.reads_b, to + e * all.b.across());
      }
#pragma unroll
      for (int e = 0; e < run; ++e) {
        if (valid[e]) visit(row, col + e, a[e], b[e], to + e * all.b.across());
      }
    }
  }
}

/// Calls visit(row, col, value of A, what B stores, its address) within the band. What is not read is zero.
template <class From, class T, class Visit>
void for_each_element(GpuWorker& on, Band band, bool reads_a, const Block<From>& a, bool reads_b, const Block<T>& b,
                      const Visit& visit) {
  using All = Elements<From, T>;
  if (b.rows == 0 || b.cols == 0) return;
  const ScratchScope scope(on);
  const Cut rows = finer(row_cut(a), row_cut(b)), cols = finer(column_cut(a), column_cut(b));
  const All all{rows,
                cols,
                band,
                reads_a,
                reads_b,
                on.statuses.guard,
                make_operand(on, a, rows, cols),
                make_operand(on, b, rows, cols)};
  const int room = 16 * on.card.sms;
  const int across = std::min(cols.spans<All::side>(), room);
  const int down = std::min(rows.spans<All::side>(), divide_up(room, across));
  launch(on, visit_elements<From, T, Visit>, {dim3(down, across), All::threads}, all, visit);
}

}  // namespace tilery::codelets::cuda
