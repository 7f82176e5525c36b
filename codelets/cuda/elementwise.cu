// The GPU bodies that change each element alone.
#include "codelets/cuda/elementwise.cuh"

namespace tilery::codelets {
namespace cuda {
namespace {

template <class From, class T>
struct Blending {
  Blend<Wide<T>> how;
  __device__ void operator()(int, int, From a, T b, T* to) const {
    how(&a, false, b);
    *to = b;
  }
};

template <class T>
struct RowScaling {
  Strided<T> factors;
  bool conjugated;
  __device__ void operator()(int row, int, T, T b, T* to) const { *to = b * conj_if(conjugated, factors(row, 0)); }
};

template <class T>
struct RandomFill {
  std::uint64_t seed;
  Index top, left;
  __device__ void operator()(int row, int col, T, T, T* to) const {
    *to = random_element<T>(seed, top + row, left + col);
  }
};

template <class T>
struct RowMove {
  bool extracts;
  const int* rows;
  Pieces<T> a;
  __device__ void operator()(int row, int col, T, T held, T* in_buffer) const {
    T& in_matrix = a(rows[row], col);
    extracts ? * in_buffer = in_matrix : in_matrix = held;
  }
};

template <class Repair, class T>
struct Repairing {
  Repair how;
  Index down;
  bool conjugated;
  __device__ void operator()(int row, int col, T, T, T* to) const {
    const Line<T> column{to - row * down, down, conjugated};
    if (how.may_be_spoiled(column, col)) how.mend(column, row, col);
  }
};

}  // namespace
}  // namespace cuda

template <class From, class T>
void bodies::blend(GpuWorker& on, Blend<Wide<T>> how, Block<From> a, Block<T> b) {
  on_plain_output(how, a, b, [&](const Blend<Wide<T>>& plain, const Block<From>& from, const Block<T>& to) {
    cuda::for_each_element(on, plain.band, plain.reads_a(), from, plain.reads_b(), to, cuda::Blending<From, T>{plain});
  });
}

template <class T>
void bodies::scale_rows(GpuWorker& on, Block<T> factors, Block<T> b) {
  const cuda::RowScaling<T> scaling{cuda::make_strided(factors), factors.conjugated != b.conjugated};
  cuda::for_each_element(on, everywhere, false, b, true, b, scaling);
}

template <class T>
void bodies::fill_random(GpuWorker& on, std::uint64_t seed, Index row, Index col, Block<T> a) {
  cuda::for_each_element(on, everywhere, false, a, false, a, cuda::RandomFill<T>{seed, row, col});
}

template <class T>
void bodies::move_rows(GpuWorker& on, bool extracts, const std::vector<int>& rows, Block<T> a, Block<T> buffer) {
  const runtime::ScratchScope scope(on);
  int* list = on.scratch<int>(buffer.rows);
  cuda::check(cudaMemcpyAsync(list, rows.data(), rows.size() * sizeof(int), cudaMemcpyHostToDevice, on.stream),
              "sending a list of rows");
  cuda::for_each_element(on, everywhere, false, buffer, !extracts, buffer,
                         cuda::RowMove<T>{extracts, list, cuda::make_pieces(on, a)});
}

template <class Repair, class T>
void bodies::repair(GpuWorker& on, const Repair& how, Band band, Block<T> c) {
  cuda::for_each_element(on, band, false, c, false, c, cuda::Repairing<Repair, T>{how, c.down(), c.conjugated});
}

#define INSTANTIATE(T)                                                                            \
  template void bodies::blend(GpuWorker&, Blend<Wide<T>>, Block<T>, Block<T>);                    \
  template void bodies::scale_rows(GpuWorker&, Block<T>, Block<T>);                               \
  template void bodies::repair(GpuWorker&, const ProductRepair<T>&, Band, Block<T>);              \
  template void bodies::repair(GpuWorker&, const InverseRepair<T>&, Band, Block<T>);              \
  template void bodies::move_rows(GpuWorker&, bool, const std::vector<int>&, Block<T>, Block<T>); \
  template void bodies::fill_random(GpuWorker&, std::uint64_t, Index, Index, Block<T>);
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

#define INSTANTIATE_CONVERSIONS(T)                                               \
  template void bodies::blend(GpuWorker&, Blend<T>, Block<T>, Block<Narrow<T>>); \
  template void bodies::blend(GpuWorker&, Blend<T>, Block<Narrow<T>>, Block<T>);
INSTANTIATE_CONVERSIONS(double)
INSTANTIATE_CONVERSIONS(Complex<double>)

}  // namespace tilery::codelets
