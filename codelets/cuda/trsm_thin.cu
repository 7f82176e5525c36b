// trsm with up to four right-hand sides, or two complex ones, in one launch that reads the triangle once.
//
// A thread block takes a block of rows of L, four lanes to a row. It multiplies each of their blocks with the unknowns
// as these arrive from other thread blocks, having loaded the block while it waited. Then a warp for each right-hand
// side substitutes with the diagonal block, and sends its unknowns on.
#include "codelets/cuda/diagonal_block.cuh"
#include "codelets/cuda/mma.cuh"
#include "codelets/cuda/progress.cuh"

namespace tilery::codelets::cuda {
namespace {

template <class T>
using Sides = T[most_thin_sides<T>][sweep_block<T>];

// Sets `rest` to L X - alpha B over the steps before this one, at flipped positions.
template <class T>
__device__ void subtract_known(const System<T>& system, const Progress& progress, int step, Sides<T>& rest) {
  __shared__ Sides<T> known[2];
  const int sides = system.rows.extent;
  constexpr int gap = sweep_block<T> / 2;
  const int row = threadIdx.x / 4;  // and the one a gap below it
  const int top = system.start(step);
  T sums[2][most_thin_sides<T>];
#pragma unroll
  for (int e = 0; e < 2 * most_thin_sides<T>; ++e) {
    const int side = e / 2, unknown = top + row + e % 2 * gap;
    const bool mine = side < sides && lane_t() == 0 && unknown < system.order;
    sums[e % 2][side] =
        mine ? scaled(-system.alpha, system.x.address(system.rows.at(side), {})[unknown * system.x.across()]) : T{0};
  }

  for (int done = 0; done < step; ++done) {
    const int first = system.start(done);
    const int depth = min(sweep_block<T>, system.order - first);
    T l[2][sweep_block<T> / 4];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const T* from = &system.l(top + row + gap * half, first + lane_t());
      const int valid = top + row + gap * half < system.order ? depth - lane_t() : 0;
#pragma unroll
      for (int i = 0; i < sweep_block<T> / 4; ++i, from += 4 * system.l.across) {
        l[half][i] = conj_if(system.l_conjugated, load_if(4 * i < valid, from));
      }
    }
    const int k = threadIdx.x % sweep_block<T>;
    for (int side = threadIdx.x / sweep_block<T>; side < sides; side += sweep_threads<T> / sweep_block<T>) {
      known[done % 2][side][k] =
          k < depth ? progress.receive<T>(side * system.order + first + k, done + 2 >= step) : T{0};
    }
    __syncthreads();
#pragma unroll
    for (int side = 0; side < most_thin_sides<T>; ++side) {
      if (side >= sides) break;
#pragma unroll
      for (int e = 0; e < sweep_block<T> / 2; ++e) {
        sums[e % 2][side] =
            multiply_add(l[e % 2][e / 2], known[done % 2][side][e / 2 * 4 + lane_t()], sums[e % 2][side]);
      }
    }
  }

#pragma unroll
  for (int e = 0; e < 2 * most_thin_sides<T>; ++e) {
    if (e / 2 >= sides) break;
    T sum = sums[e % 2][e / 2];
    sum = sum + shuffle_xor(sum, 1);
    sum = sum + shuffle_xor(sum, 2);
    if (lane_t() == 0) rest[e / 2][(row + e % 2 * gap) ^ flip_of<T>(system.triangle.uplo)] = sum;
  }
}

// For one warp. Turns the lane's elements `lane`, `lane + 32`, ... of the negated right-hand side into unknowns.
template <class T, int COUNT>
__device__ void substitute(const DiagonalBlock<T>& l, T (&own)[COUNT]) {
  const int lane = held(lane_id());
#pragma unroll
  for (int half = 0; half < COUNT; ++half) {
    const Divisor<T> divisor = l.divisors[lane + 32 * half];
#pragma unroll
    for (int first = 0; first < 32; first += 8) {
      const int q = first / 8 + 4 * half;
      const T(&near)[8] = l.squares[l.index(q, q) + max(lane / 8 - first / 8, 0)][lane % 8];
#pragma unroll
      for (int j = 0; j < 8; ++j) {
        const T unknown = shuffle(divisor.divide(own[half]), first + j);
        const T updated = multiply_add(unknown, near[j], own[half]);
        own[half] = lane > first + j ? updated : own[half];
        if (half + 1 < COUNT) {
          own[COUNT - 1] = multiply_add(unknown, l.squares[l.index(4, q) + lane / 8][lane % 8][j], own[COUNT - 1]);
        }
      }
    }
    own[half] = divisor.divide(own[half]);
  }
}

template <class T>
__global__ void __launch_bounds__(sweep_threads<T>, 3)
    trsm_thin(const __grid_constant__ System<T> system, const Progress progress) {
  __shared__ DiagonalBlock<T> diagonal;
  __shared__ __align__(16) Sides<T> rest;
  if (!enter(system.guard)) return;
  const int flip = flip_of<T>(system.triangle.uplo);
  const int side = threadIdx.x / 32;
  for (int step; (step = progress.draw_ticket(system.steps())) < system.steps();) {
    const int top = system.start(step);
    diagonal.load(corner(system.l, top, top), min(sweep_block<T>, system.order - top), flip, system.triangle.diag,
                  system.l_conjugated);
    T* x = side < system.rows.extent ? system.x.address(system.rows.at(side), {}) : nullptr;
    subtract_known(system, progress, step, rest);
    __syncthreads();
    if (x == nullptr) continue;
    T own[sweep_block<T> / 32];
#pragma unroll
    for (int half = 0; half < std::ssize(own); ++half) own[half] = rest[side][lane_id() + 32 * half];
    substitute(diagonal, own);
#pragma unroll
    for (int half = 0; half < std::ssize(own); ++half) {
      const int unknown = top + ((lane_id() + 32 * half) ^ flip);
      if (unknown >= system.order) continue;
      progress.send(side * system.order + unknown, own[half]);
      x[unknown * system.x.across()] = own[half];
    }
  }
}

}  // namespace

template <class T>
void launch_thin_solve(GpuWorker& on, const System<T>& system) {
  static_assert(sizeof(T) / 4 * most_thin_sides<T> * runtime::largest_tile <= runtime::Signals::count);
  launch(on, trsm_thin<T>, {dim3(std::min(system.steps(), 3 * on.card.sms)), sweep_threads<T>}, system,
         Progress{on.signals()});
}

#define INSTANTIATE(T) template decltype(launch_thin_solve<T>) launch_thin_solve<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)

}  // namespace tilery::codelets::cuda
