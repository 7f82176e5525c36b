// gemm on Hopper, in 128 x 128 blocks of C.
//
// One thread block fills an SM and computes a few blocks of C in turn. Its last warpgroup only copies slabs of A and B
// into a ring of stages; eight warps, 64 x 32 each, multiply them on the tensor cores. They meet only at each stage's
// two barriers, `full` and `empty`. So the copies run on into the next block, and while some warps store, the others
// have the tensor cores to themselves.
#include "codelets/cuda/hopper.cuh"
#include "codelets/cuda/product.cuh"

namespace tilery::codelets::cuda {
namespace {

constexpr int multiplying_threads = 256;
constexpr int copying_threads = 128;
constexpr int stages = 7;
constexpr int stage_size = 2 * large_block * slab_depth;

/// Thread block b computes blocks first(b), first(b) + sms, ..., `run` of them at most.
struct Schedule {
  int count, sms, run;
};

#if __CUDA_ARCH__ >= 900
constexpr int skew_cycles = 3000;
constexpr int prefetched_columns = 32;

struct Ring {
  Barrier full[stages], empty[stages];
};

struct Position {
  int stage = 0, phase = 0;

  __device__ void advance() {
    if (++stage == stages) {
      stage = 0;
      phase ^= 1;
    }
  }
};

template <class T, class Visit>
__device__ void for_each_block(const Product<T>& product, const Schedule& schedule, Visit visit) {
  const BlockOrder<large_block> order(product);
  const int first = blockIdx.x / schedule.sms * schedule.sms * schedule.run + blockIdx.x % schedule.sms;
  const int end = min(schedule.count, first + schedule.sms * schedule.run);
  for (int index = first; index < end; index += schedule.sms) {
    const int2 block = order[index];
    visit(product.rows.template span<large_block>(block.x), product.cols.template span<large_block>(block.y));
  }
}

template <class Stage, class T>
__device__ void copy_slabs(const Product<T>& product, const Schedule& schedule, Ring& ring) {
  const int slabs = product.depth.template spans<slab_depth>();
  Position at;
  for_each_block(product, schedule, [&](const Span& rows, const Span& cols) {
    Feeder<T, Stage> feeder(product, rows, cols, 0);
    // C reaches the L2 cache while the last slabs are multiplied, a few columns with each.
    const int thread = threadIdx.x % copying_threads;
    const int row = thread % 16 * 8;
    const T* c = product.c.address(rows, cols) + row;
    int col = product.beta == T{0} || row >= rows.size ? large_block : thread / 16;
    for (int slab = 0; slab < slabs; ++slab, at.advance()) {
      ring.empty[at.stage].wait(at.phase ^ 1);
      feeder.template fill<copying_threads>(dynamic_shared<T>() + at.stage * stage_size);
      ring.full[at.stage].arrive_after_copies();
      const int due = min(cols.size, large_block - (slabs - 1 - slab) * prefetched_columns);
#pragma unroll 1
      for (; col < due; col += copying_threads / 16) prefetch_to_l2(c + col * product.c.ld);
    }
  });
  asm volatile("cp.async.wait_all;" ::: "memory");
}

template <class Stage, class T>
__device__ void multiply_slabs(const Product<T>& product, const Schedule& schedule, Ring& ring) {
  const int slabs = product.depth.template spans<slab_depth>();
  const int warp = threadIdx.x / 32;
  const int row = warp / 4 * 64;
  const int col = warp % 4 * 32;
  Position at;
  int skew = warp >= 4 ? skew_cycles : 0;
  for_each_block(product, schedule, [&](const Span& rows, const Span& cols) {
    if (skew > 0) {
      ring.full[0].wait(0);
      for (const long long end = clock64() + skew; clock64() < end;) {
      }
      skew = 0;
    }
    WarpTile<T, 4, 4> tile;
    const auto release = [&] {
      __syncwarp();
      if (lane_id() == 0) ring.empty[at.stage].arrive();
      at.advance();
    };
    tile.add(
        Stage(row, col), slabs, [](int) {},
        [&](int slab) {
          if (slab < slabs) {
            if (slab > 0) release();
            ring.full[at.stage].wait(at.phase);
          }
          return dynamic_shared<T>() + at.stage * stage_size;
        });
    release();
    store(tile, row, col, target_of(product, rows, cols));
  });
}
#endif

template <class T, bool A_DEEP, bool B_DEEP>
__global__ void __launch_bounds__(multiplying_threads + copying_threads, 1)
    gemm_large(const __grid_constant__ Product<T> product, const Schedule schedule) {
#if __CUDA_ARCH__ >= 900
  using Reader = Stage<T, large_block, large_block, A_DEEP, B_DEEP>;
  __shared__ Ring ring;
  if (!enter(product.guard)) return;
  if (threadIdx.x < stages) {
    ring.full[threadIdx.x].init(copying_threads);
    ring.empty[threadIdx.x].init(multiplying_threads / 32);
  }
  __syncthreads();
  if (threadIdx.x >= multiplying_threads) {
    set_registers<56, false>();
    copy_slabs<Reader>(product, schedule, ring);
  } else {
    set_registers<224, true>();
    multiply_slabs<Reader>(product, schedule, ring);
  }
#else
  __trap();
#endif
}

}  // namespace

template <class T>
void launch_large_blocks(GpuWorker& on, const Product<T>& product, int blocks) {
  const int held = static_cast<int>(std::min<Index>(on.settings->gemm_sms, on.card.sms));
  const int sms = std::min(blocks, held > 0 ? held : on.card.sms);
  const int waves = divide_up(blocks, sms);
  // An urgent kernel can start only when thread blocks end, so none runs for much longer than this depth takes.
  constexpr int depth_of_a_run = 512;
  const int longest_run = held > 0 || !on.gives_way ? waves : std::max(1, depth_of_a_run / product.depth.extent);
  const int rounds = divide_up(waves, longest_run);
  const Schedule schedule{blocks, sms, divide_up(waves, rounds)};
  const Grid grid{dim3(rounds * sms), multiplying_threads + copying_threads, stages * stage_size * int{sizeof(T)}};
  with_flags(product.a.transposed, product.b.transposed,
             [&](auto a_deep, auto b_deep) { launch(on, gemm_large<T, a_deep, b_deep>, grid, product, schedule); });
}

template void launch_large_blocks(GpuWorker&, const Product<double>&, int);

}  // namespace tilery::codelets::cuda
