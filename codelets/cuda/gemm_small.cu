// gemm in blocks of 64 x 64, or 128 x 32 for skinny shapes; of 32 x 32 for complex numbers. This is also the plain
// form.
//
// Four warps take a square each, and meet at a barrier for every slab. When C has too few blocks to fill the card, the
// depth is split as well: each split writes its own sum, and a second kernel adds them in a fixed order.
#include "codelets/cuda/product.cuh"

namespace tilery::codelets::cuda {
namespace {

constexpr int threads = 128;
constexpr int stages = 3;
constexpr int fewest_slabs_a_split = 8;
constexpr int blocks_an_sm = 3;  // as the registers allow

struct Spans {
  Span rows, cols;
};

// This thread block's part of C. After large blocks it is a quarter of one, and may be empty.
template <int ROWS, int COLS, class T>
__device__ Spans own_block(const Product<T>& product, int large_done) {
  if (ROWS != COLS || large_done == 0) {
    const int2 block = BlockOrder<ROWS, COLS>(product)[blockIdx.x];
    return {product.rows.template span<ROWS>(block.x), product.cols.template span<COLS>(block.y)};
  }
  const auto half = [](const Span& whole, int which) {
    const int skip = which * small_block<T>;
    return Span{whole.piece, whole.offset + skip, min(small_block<T>, whole.size - skip), whole.start + skip};
  };
  const int2 block = BlockOrder<large_block<T>>(product)[large_done + blockIdx.x / 4];
  Span rows = half(product.rows.template span<large_block<T>>(block.x), blockIdx.x % 2);
  const Span cols = half(product.cols.template span<large_block<T>>(block.y), blockIdx.x / 2 % 2);
  const bool outside =
      product.part == Part::lower ? rows.start < cols.start : product.part == Part::upper && rows.start > cols.start;
  if (outside || cols.size <= 0) rows.size = 0;
  return {rows, cols};
}

template <class T, int ROWS, int COLS, bool A_DEEP, bool B_DEEP>
__global__ void __launch_bounds__(threads, blocks_an_sm)
    gemm_small(const __grid_constant__ Product<T> product, int large_done, T* sums) {
  using Reader = Stage<T, ROWS, COLS, A_DEEP, B_DEEP>;
  if (!enter(product.guard)) return;
  const Spans own = own_block<ROWS, COLS>(product, large_done);
  const Span &rows = own.rows, &cols = own.cols;
  if (rows.size <= 0) return;
  const int slabs = product.depth.template spans<slab_depth>();
  const int share = divide_up<int>(slabs, gridDim.y);
  const int first = blockIdx.y * share;
  constexpr int side = small_block<T> / 2;
  const int row = threadIdx.x / 32 / (COLS / side) * side;
  const int col = threadIdx.x / 32 % (COLS / side) * side;
  if (sums == nullptr && product.beta != T{0}) prefetch<threads, ROWS>(target_of(product, rows, cols));

  WarpTile<T, side / 16, side / 8> tile;
  Feeder<T, Reader> feeder(product, rows, cols, first);
  if (first < slabs) {
    tile.template fetch_and_add<stages>(Reader(row, col, product.a.conjugated, product.b.conjugated),
                                        dynamic_shared<T>(), min(share, slabs - first),
                                        [&](T* stage) { feeder.template fill<threads>(stage); });
  }
  Target<T> target = target_of(product, rows, cols);
  if (sums != nullptr) {
    T* mine = sums + (blockIdx.x * gridDim.y + blockIdx.y) * (ROWS * COLS);
    target = {mine, ROWS, rows.size, cols.size, Part::whole, true, T{1}, T{0}};
  }
  store(tile, row, col, target);
}

// A thread for each element.
template <class T, int ROWS, int COLS>
__global__ void add_splits(const __grid_constant__ Product<T> product, int large_done, const T* sums, int splits) {
  if (!enter(product.guard)) return;
  const auto [rows, cols] = own_block<ROWS, COLS>(product, large_done);
  if (rows.size <= 0) return;
  const Target<T> to = target_of(product, rows, cols);
  const int element = blockIdx.y * threads + threadIdx.x;
  const int row = element % ROWS;
  const int col = element / ROWS;
  if (!to.holds(row, col)) return;
  Sum<T> sum{};
#pragma unroll 8
  for (int split = 0; split < splits; ++split) {
    sum = sum + convert<Sum<T>>(sums[(blockIdx.x * splits + split) * (ROWS * COLS) + element]);
  }
  T& value = to.data[row + col * to.ld];
  value = to.result(sum, to.beta == T{0} ? T{0} : value);
}

template <int ROWS, int COLS, class T>
void launch_blocks(GpuWorker& on, const Product<T>& product, int blocks, int large_done) {
  const int slabs = product.depth.template spans<slab_depth>();
  const int room = blocks_an_sm * on.card.sms;
  const int splits = slabs < 4 * fewest_slabs_a_split ? 1 : std::clamp(room / blocks, 1, slabs / fewest_slabs_a_split);
  T* sums = splits > 1 ? on.scratch<T>(Index{blocks} * splits * ROWS * COLS) : nullptr;
  const Grid grid{dim3(blocks, splits), threads, stages * (ROWS + COLS) * slab_depth * int{sizeof(T)}};
  with_flags(product.a.transposed, product.b.transposed, [&](auto a_deep, auto b_deep) {
    launch(on, gemm_small<T, ROWS, COLS, a_deep, b_deep>, grid, product, large_done, sums);
  });
  if (splits == 1) return;
  launch(on, add_splits<T, ROWS, COLS>, {dim3(blocks, ROWS * COLS / threads), threads}, product, large_done, sums,
         splits);
}

}  // namespace

template <class T>
void launch_small_blocks(GpuWorker& on, const Product<T>& product, int large_done) {
  constexpr int full = small_block<T>;
  if (large_done > 0) {
    return launch_blocks<full, full>(on, product, 4 * (BlockOrder<large_block<T>>(product).count() - large_done),
                                     large_done);
  }
  const int squares = BlockOrder<full>(product).count();
  if constexpr (!is_complex<T>) {
    constexpr int twice = 2 * full, half = full / 2;
    constexpr double skinny_block_time = 1.1;
    const int tall = BlockOrder<twice, half>(product).count(), wide = BlockOrder<half, twice>(product).count();
    if (product.part == Part::whole && skinny_block_time * std::min(tall, wide) < squares) {
      return tall <= wide ? launch_blocks<twice, half>(on, product, tall, 0)
                          : launch_blocks<half, twice>(on, product, wide, 0);
    }
  }
  launch_blocks<full, full>(on, product, squares, 0);
}

#define INSTANTIATE(T) template decltype(launch_small_blocks<T>) launch_small_blocks<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets::cuda
