// gemm in 64 x 64 blocks of C, for small shapes and as the plain form.
//
// Four warps take 32 x 32 each, and meet at a barrier for every slab. When C has too few blocks to fill the card, the
// depth is split as well: each split writes its own sum, and a second kernel adds them in a fixed order.
#include "codelets/cuda/product.cuh"

namespace tilery::codelets::cuda {
namespace {

constexpr int threads = 128;
constexpr int stages = 3;
constexpr int block_size = small_block * small_block;
constexpr int fewest_slabs_a_split = 8;

template <class T, bool A_DEEP, bool B_DEEP>
__global__ void __launch_bounds__(threads, 3) gemm_small(const __grid_constant__ Product<T> product, T* sums) {
  using Reader = Stage<T, small_block, small_block, A_DEEP, B_DEEP>;
  if (skipped(product.guard)) return;
  const int2 block = BlockOrder<small_block>(product)[blockIdx.x];
  const Span rows = product.rows.template span<small_block>(block.x);
  const Span cols = product.cols.template span<small_block>(block.y);
  const int slabs = product.depth.template spans<slab_depth>();
  const int share = divide_up<int>(slabs, gridDim.y);
  const int first = blockIdx.y * share;
  const int row = threadIdx.x / 64 * 32;
  const int col = threadIdx.x / 32 % 2 * 32;

  WarpTile<T, 2, 4> tile;
  Feeder<T, Reader> feeder(product, rows, cols, first);
  if (first < slabs) {
    tile.template fetch_and_add<stages>(Reader(row, col), dynamic_shared<T>(), min(share, slabs - first), [&](T* stage) { feeder.template fill<threads>(stage); });
  }
  Target<T> target = target_of(product, rows, cols);
  if (sums != nullptr) {
    T* mine = sums + (blockIdx.x * gridDim.y + blockIdx.y) * block_size;
    target = {mine, small_block, rows.size, cols.size, Part::whole, true, T{1}, T{0}};
  }
  store(tile, row, col, target);
}

// A thread for each element.
template <class T>
__global__ void add_splits(const __grid_constant__ Product<T> product, const T* sums, int splits) {
  if (skipped(product.guard)) return;
  const int2 block = BlockOrder<small_block>(product)[blockIdx.x];
  const Target<T> to = target_of(product, product.rows.template span<small_block>(block.x), product.cols.template span<small_block>(block.y));
  const int element = blockIdx.y * threads + threadIdx.x;
  const int row = element % small_block;
  const int col = element / small_block;
  if (!to.holds(row, col)) return;
  T sum{};
#pragma unroll 8
  for (int split = 0; split < splits; ++split) sum += sums[(blockIdx.x * splits + split) * block_size + element];
  T& value = to.data[row + col * to.ld];
  value = to.alpha * sum + (to.beta == T{0} ? T{0} : to.beta * value);
}

}  // namespace

template <class T>
void launch_small_blocks(GpuWorker& on, const Product<T>& product) {
  const int blocks = BlockOrder<small_block>(product).count();
  const int slabs = product.depth.template spans<slab_depth>();
  const int splits = slabs < 4 * fewest_slabs_a_split ? 1 : std::clamp(3 * on.card.sms / blocks, 1, slabs / fewest_slabs_a_split);
  T* sums = splits > 1 ? on.scratch<T>(Index{blocks} * splits * block_size) : nullptr;
  const Grid grid{dim3(blocks, splits), threads, stages * 2 * small_block * slab_depth * int{sizeof(T)}};
  with_flags(product.a.transposed, product.b.transposed, [&](auto a_deep, auto b_deep) {
    launch(on, gemm_small<T, a_deep, b_deep>, grid, product, sums);
  });
  if (splits > 1) launch(on, add_splits<T>, {dim3(blocks, block_size / threads), threads}, product, sums, splits);
}

template void launch_small_blocks(GpuWorker&, const Product<double>&);

}  // namespace tilery::codelets::cuda
