// gemm on Hopper, in 128 x 128 blocks of C. For complex numbers all sides are halved.
//
// One thread block fills an SM and computes a few blocks of C in turn. Its last warpgroup only copies slabs of A and B
// into a ring of stages; eight warps, 64 x 32 each, multiply them on the tensor cores. They meet only at each stage's
// two barriers, `full` and `empty`. So the copies run on into the next block, and while some warps store, the others
// have the tensor cores to themselves. Where beta is 1, the copy engine adds the result to C, and no warp waits for C.
#include "codelets/cuda/hopper.cuh"
#include "codelets/cuda/product.cuh"

namespace tilery::codelets::cuda {
namespace {

constexpr int multiplying_warps = 8;
constexpr int multiplying_threads = 32 * multiplying_warps;
constexpr int copying_threads = 128;
constexpr int stages = 6;
template <class T>
constexpr int warp_rows = large_block<T> / 2;

/// Thread block b computes blocks first(b), first(b) + sms, ..., `run` of them at most.
struct Schedule {
  int count, sms, run;
};

template <class T>
struct Shared {
  using Columns = T[8][warp_rows<T> + 2];  // the padding spreads them over the banks

  T slabs[stages][2 * large_block<T> * slab_depth];
  Columns outgoing[multiplying_warps];
  Barrier full[stages], empty[stages];
  Target<T> targets[stages];  // with a block's last slab
};

#if __CUDA_ARCH__ >= 900
struct Position {
  int stage = 0, phase = 0;

  __device__ void advance() {
    if (++stage == stages) {
      stage = 0;
      phase ^= 1;
    }
  }
};

__device__ int first_block(const Schedule& schedule) {
  return blockIdx.x / schedule.sms * schedule.sms * schedule.run + blockIdx.x % schedule.sms;
}

template <class Visit>
__device__ void for_each_block(const Schedule& schedule, Visit visit) {
  const int first = first_block(schedule);
  const int end = min(schedule.count, first + schedule.sms * schedule.run);
  for (int index = first; index < end; index += schedule.sms) visit(index);
}

// In single precision the copy engine would flush subnormal numbers.
template <class T>
__device__ bool adds_in_bulk(const Target<T>& to) {
  return std::is_same_v<T, Wide<T>> && to.beta == T{1} && to.aligned && to.part == Part::whole &&
         to.rows == large_block<T> && to.cols == large_block<T>;
}

template <class Stage, class T>
__device__ void copy_slabs(const Product<T>& product, const Schedule& schedule, Shared<T>& shared) {
  const int slabs = product.depth.template spans<slab_depth>();
  const BlockOrder<large_block<T>> order(product);
  const bool leads = threadIdx.x == multiplying_threads;
  Position at;
  for_each_block(schedule, [&](int index) {
    const int2 block = order[index];
    const Span rows = product.rows.template span<large_block<T>>(block.x);
    const Span cols = product.cols.template span<large_block<T>>(block.y);
    Feeder<T, Stage> feeder(product, rows, cols, 0);
    for (int slab = 0; slab < slabs; ++slab, at.advance()) {
      shared.empty[at.stage].wait(at.phase ^ 1);
      feeder.template fill<copying_threads>(shared.slabs[at.stage]);
      shared.full[at.stage].arrive_after_copies();
      if (slab == slabs - 1) {
        const Target<T> to = target_of(product, rows, cols);
        if (leads) shared.targets[at.stage] = to;
        if (to.beta != T{0} && !adds_in_bulk(to)) prefetch<copying_threads, large_block<T>>(to);
      }
      if (leads) shared.full[at.stage].arrive();
    }
  });
  asm volatile("cp.async.wait_all;" ::: "memory");
}

// Eight columns at a time pass through the warp's shared memory.
template <class T, int M, int N>
__device__ void add_in_bulk(const WarpTile<T, M, N>& tile, T alpha, T* corner, Index ld,
                            typename Shared<T>::Columns& outgoing) {
  const int lane = opaque(lane_id());
#pragma unroll
  for (int j = 0; j < N; ++j) {
    wait_for_bulk_reads();
    __syncwarp();
#pragma unroll
    for (int e = 0; e < 2 * M; ++e) {
      const auto& part = tile.c[e / 2][j].at;
      T& first = outgoing[lane % 4 * 2 + e % 2][e / 2 * 16 + lane / 4 * 2];
      reinterpret_cast<Pair<T>&>(first) = {scaled(alpha, convert<T>(part[0][e % 2])),
                                           scaled(alpha, convert<T>(part[1][e % 2]))};
    }
    show_stores_to_copy_engine();
    __syncwarp();
    if (lane < 8) bulk_add(corner + (8 * j + lane) * ld, outgoing[lane], warp_rows<T> * sizeof(T));
  }
}

template <class Stage, class T>
__device__ void multiply_slabs(const Product<T>& product, const Schedule& schedule, Shared<T>& shared) {
  constexpr int warp_cols = large_block<T> / 4;
  constexpr int skew_cycles = 1000;  // so that the two warps of a scheduler do not reach a block's end together
  const int slabs = product.depth.template spans<slab_depth>();
  const int warp = threadIdx.x / 32;
  const int row = warp / 4 * warp_rows<T>;
  const int col = warp % 4 * warp_cols;
  const Stage reader(row, col, product.a.conjugated, product.b.conjugated);
  Position at;
  shared.full[0].wait(0);
  for (const long long end = clock64() + (row > 0 ? skew_cycles : 0); clock64() < end;) continue;
  for_each_block(schedule, [&](int) {
    const auto release = [&] {
      shared.empty[at.stage].arrive();
      at.advance();
    };
    const auto next = [&](int slab) {
      if (slab < slabs) {
        if (slab > 0) release();
        shared.full[at.stage].wait(at.phase);
      }
      return shared.slabs[at.stage];
    };
    WarpTile<T, warp_rows<T> / 16, warp_cols / 8> tile;
    tile.add(reader, slabs, next, [](int) {});
    const Target<T> to = shared.targets[at.stage];
    release();
    if (adds_in_bulk(to)) {
      add_in_bulk(tile, to.alpha, to.data + row + col * to.ld, to.ld, shared.outgoing[warp]);
    } else {
      store(tile, row, col, to);
    }
  });
  wait_for_bulk_writes();
}
#endif

template <class T, bool A_DEEP, bool B_DEEP>
__global__ void __launch_bounds__(multiplying_threads + copying_threads, 1)
    gemm_large(const __grid_constant__ Product<T> product, const Schedule schedule) {
#if __CUDA_ARCH__ >= 900
  using Reader = Stage<T, large_block<T>, large_block<T>, A_DEEP, B_DEEP>;
  Shared<T>& shared = *held_shared(dynamic_shared<Shared<T>>());
  if (threadIdx.x < stages) {
    shared.full[threadIdx.x].init(copying_threads + 1);
    shared.empty[threadIdx.x].init(multiplying_threads);
  }
  __syncthreads();
  if (!enter(product.guard) || first_block(schedule) >= schedule.count) return;
  if (threadIdx.x >= multiplying_threads) {
    set_registers<56, false>();
    copy_slabs<Reader>(product, schedule, shared);
  } else {
    set_registers<224, true>();
    multiply_slabs<Reader>(product, schedule, shared);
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
  const Grid grid{dim3(rounds * sms), multiplying_threads + copying_threads, sizeof(Shared<T>)};
  // A gemm that is held to a few SMs stands for a slow card, so those of all streams take turns.
  if (held > 0) check(cudaStreamWaitEvent(on.stream, on.turn), "waiting for a turn");
  with_flags(product.a.transposed, product.b.transposed,
             [&](auto a_deep, auto b_deep) { launch(on, gemm_large<T, a_deep, b_deep>, grid, product, schedule); });
  if (held > 0) check(cudaEventRecord(on.turn, on.stream), "ending a turn");
}

#define INSTANTIATE(T) template decltype(launch_large_blocks<T>) launch_large_blocks<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets::cuda
