// The GPU bodies that visit each element once: copy, and the two passes around trtri's solve.
#include "codelets/cuda/operand.cuh"

namespace tilery::codelets {
namespace cuda {
namespace {

constexpr int threads = 256;

// Calls visit(row, col), with neighbouring threads on neighbouring rows.
template <class Visit>
__global__ void for_each_element(const Status* guard, Index rows, Index cols, const __grid_constant__ Visit visit) {
  if (!enter(guard)) return;
  for (Index index = blockIdx.x * threads + threadIdx.x; index < rows * cols; index += gridDim.x * threads) {
    visit(static_cast<int>(index % rows), static_cast<int>(index / rows));
  }
}

template <class Visit>
void visit_all(GpuWorker& on, Index rows, Index cols, const Visit& visit) {
  const auto blocks = static_cast<unsigned>(std::min<Index>(divide_up<Index>(rows * cols, threads), 16 * on.card.sms));
  launch(on, for_each_element<Visit>, {blocks, threads}, on.statuses.guard, rows, cols, visit);
}

template <class T>
struct Copy {
  Pieces<T> from, to;
  __device__ void operator()(int row, int col) const { to(row, col) = from(row, col); }
};

template <class T>
struct SetIdentity {
  Strided<T> a;
  __device__ void operator()(int row, int col) const { a(row, col) = row == col ? T{1} : T{0}; }
};

template <class T>
struct CopyLower {
  Strided<T> from, to;
  Diag diag;
  __device__ void operator()(int row, int col) const {
    if (row > col || (row == col && diag == Diag::non_unit)) to(row, col) = from(row, col);
  }
};

}  // namespace
}  // namespace cuda

template <class T>
void bodies::copy(GpuWorker& on, Block<T> a, Block<T> b) {
  if (b.transposed) return copy(on, transpose(a), transpose(b));
  cuda::visit_all(on, b.rows, b.cols, cuda::Copy<T>{cuda::make_pieces(on, a), cuda::make_pieces(on, b)});
}

// Solves with an identity in scratch memory, by halves where that would be large.
template <class T>
void bodies::trtri(GpuWorker& on, Diag diag, Block<T> a) {
  constexpr Index largest_solve = 1024;
  const Index n = a.rows;
  const Triangle lower{Uplo::lower, diag};
  if (n > largest_solve) {
    const Index top = cuda::divide_up(n / 2, largest_solve) * largest_solve;
    const auto first = a.block(0, 0, top, top), second = a.block(top, top, n - top, n - top);
    const auto below = a.block(top, 0, n - top, top);
    trsm(on, transpose(lower), T{-1}, transpose(first), transpose(below));
    trsm(on, lower, T{1}, second, below);
    trtri(on, diag, first);
    return trtri(on, diag, second);
  }
  const runtime::ScratchScope scope(on);
  const Index ld = n + n % 2;
  const Block<T> inverse{{.rows = n, .cols = n, .ld = ld, .base = on.scratch<T>(ld * n)}};
  cuda::visit_all(on, n, n, cuda::SetIdentity<T>{cuda::make_strided(inverse)});
  trsm(on, lower, T{1}, a, inverse);
  cuda::visit_all(on, n, n, cuda::CopyLower<T>{cuda::make_strided(inverse), cuda::make_strided(a), diag});
}

template void bodies::copy(GpuWorker&, Block<double>, Block<double>);
template void bodies::trtri(GpuWorker&, Diag, Block<double>);

}  // namespace tilery::codelets
