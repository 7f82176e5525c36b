// Slabs of an operand in shared memory, and the asynchronous copies that fill them.
#pragma once

#include "codelets/cuda/launch.cuh"

namespace tilery::codelets::cuda {

/// Starts to copy 16 aligned bytes to shared memory.
__device__ inline void copy_word_async(void* to, const void* from) {
#if __CUDA_ARCH__ >= 800
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
#else
  *static_cast<uint4*>(to) = *static_cast<const uint4*>(from);
#endif
}

/// Starts to copy one element or, unless it is `valid`, to store a zero without reading anything.
template <class T>
__device__ void copy_or_clear_async(T* to, const T* from, bool valid) {
#if __CUDA_ARCH__ >= 800
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared), "l"(from), "n"(sizeof(T)),
               "r"(valid ? int{sizeof(T)} : 0)
               : "memory");
#else
  *to = valid ? *from : T{};
#endif
}

/// A complex element is aligned only as its parts are.
template <class R>
__device__ void copy_or_clear_async(Complex<R>* to, const Complex<R>* from, bool valid) {
  copy_or_clear_async(&to->re, &from->re, valid);
  copy_or_clear_async(&to->im, &from->im, valid);
}

__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all of this thread's groups of copies but the last PENDING.
template <int PENDING>
__device__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

__device__ inline void prefetch_to_l2(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

constexpr int slab_depth = 16;

/// ROWS x 16 elements, laid out as in global memory: in lines along the depth if DEEP, else along the rows. Positions
/// in a line are permuted so that neighbouring lanes, which read lines LINE_STEP apart, meet no bank conflict.
template <class T, int ROWS, bool DEEP, int LINE_STEP>
struct Slab {
  static constexpr bool deep = DEEP;
  static constexpr int size = ROWS * slab_depth;
  static constexpr int lines = DEEP ? ROWS : slab_depth;
  static constexpr int length = DEEP ? slab_depth : ROWS;

  __device__ static int offset(int line, int position) {
    const int turn = line / LINE_STEP;
    return line * length + (position ^ ((turn & 1) * (sizeof(T) == 16 ? 3 : 8) | (turn & 2) << 1));
  }

  /// Starts to fill the slab from `rows` x `depth` elements, and with zeros beyond them. For THREADS threads together.
  template <int THREADS>
  __device__ static void fill(T* slab, const T* from, Index ld, int rows, int depth, bool aligned) {
    if (rows < ROWS || depth < slab_depth) {
      const int valid_lines = DEEP ? rows : depth, valid_length = DEEP ? depth : rows;
      for_each_copy<THREADS, 1>(slab, from, ld, [&](T* to, const T* source, int line, int position) {
        copy_or_clear_async(to, source, (line < valid_lines) & (position < valid_length));
      });
    } else if (aligned) {
      for_each_copy<THREADS, 16 / sizeof(T)>(slab, from, ld,
                                             [](T* to, const T* source, int, int) { copy_word_async(to, source); });
    } else {
      for_each_copy<THREADS, 1>(slab, from, ld,
                                [](T* to, const T* source, int, int) { copy_or_clear_async(to, source, true); });
    }
  }

 private:
  template <int THREADS, int WIDTH, class Copy>
  __device__ static void for_each_copy(T* slab, const T* from, Index ld, Copy copy) {
    constexpr int threads_a_line = length / WIDTH;
    constexpr int step = THREADS / threads_a_line;
    const unsigned thread = opaque(threadIdx.x) % THREADS;
    const int position = thread % threads_a_line * WIDTH;
    const int first = thread / threads_a_line;
    const int first_offset = offset(first, position);
    ld = opaque(ld);
    from += first * ld + position;
#pragma unroll
    for (int line = 0; line < lines; line += step, from += step * ld) {
      // `first` and `line` share no bit, so their permutations compose.
      copy(slab + (first_offset ^ offset(line, 0) % length) + line * length, from, first + line, position);
    }
  }
};

}  // namespace tilery::codelets::cuda
