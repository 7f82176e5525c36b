#include "codelets/cuda/product.cuh"

namespace tilery::codelets::cuda {
namespace medium {

constexpr int threads = 128;
constexpr int stages = 4;
constexpr int stage_size = (128 + 64) * slab_depth;

template <class T, bool A_DEEP, bool B_DEEP>
__global__ void __launch_bounds__(threads, 2) gemm_medium(const __grid_constant__ Product<T> product) {
  using Reader = Stage<T, 128, 64, A_DEEP, B_DEEP>;
  if (skipped(product.guard)) return;
  const int2 block = BlockOrder<128>(product)[blockIdx.x / 2];
  const int shift = blockIdx.x % 2 * 64;
  const Span rows = product.rows.template span<128>(block.x);
  Span cols = product.cols.template span<128>(block.y);
  cols.offset += shift;
  cols.size = min(64, cols.size - shift);
  if (cols.size <= 0) return;
  const int slabs = product.depth.template spans<slab_depth>();
  const int row = threadIdx.x / 64 * 64;
  const int col = threadIdx.x / 32 % 2 * 32;

  if (product.beta != T{0} && threadIdx.x / 2 < cols.size && slabs <= 64) {
    const T* column = product.c.address(rows, cols) + threadIdx.x / 2 * product.c.ld;
    for (int r = threadIdx.x % 2 * 8; r < rows.size; r += 16) asm volatile("prefetch.global.L2 [%0];" ::"l"(column + r));
  }
  WarpTile<T, 4, 4> tile;
  Feeder<T, Reader> feeder(product, rows, cols, 0);
  tile.template fetch_and_add<stages>(Reader(row, col), dynamic_shared<T>(), slabs, [&](T* stage) { feeder.template fill<threads>(stage); });
  Target<T> target = target_of(product, rows, cols);
  target.shift = shift;
  store(tile, row, col, target);
}

}  // namespace medium

template <class T>
void launch_medium_blocks(GpuWorker& on, const Product<T>& product) {
  const Grid grid{dim3(2 * BlockOrder<128>(product).count()), medium::threads, medium::stages * medium::stage_size * int{sizeof(T)}};
  with_flags(product.a.transposed, product.b.transposed, [&](auto a_deep, auto b_deep) {
    launch(on, medium::gemm_medium<T, a_deep, b_deep>, grid, product);
  });
}

template void launch_medium_blocks(GpuWorker&, const Product<double>&);

}  // namespace tilery::codelets::cuda
