// How the thread blocks of one launch wait for each other.
//
// A thread block draws a ticket for its next piece of work. Tickets go out in an order in which every piece follows
// those that it needs, so no wait can last, however few blocks run at once.
#pragma once

#include "codelets/cuda/launch.cuh"

namespace tilery::codelets::cuda {

struct Progress : runtime::Signals {
  /// For a whole block, which must draw until it gets a ticket that is too high.
  __device__ int draw_ticket(int tickets) const {
    return from_first_thread([&] { return atomicInc(ticket, tickets + gridDim.x - 1); });
  }

  /// For a whole block. Waits until more than `done` blocks are finished in both rows, and gives how many are.
  __device__ int wait(int row, int other_row, int done) const {
    return from_first_thread([&] {
      std::uint64_t least;
      do {
        least = min(word(row), word(other_row));
      } while (least <= base + done);
      acquire_release_fence();
      return least - base;
    });
  }

  /// For a whole block.
  __device__ void publish(int row, int done) const {
    __syncthreads();
    if (threadIdx.x == 0) {
      acquire_release_fence();
      word(row) = base + done;
    }
  }

  /// For one thread. A value can also travel in counters of its own, 4 bytes in each, which takes no fence and half the
  /// time.
  template <class T>
  __device__ void send(int slot, T value) const {
    unsigned pieces[sizeof(T) / 4];
    memcpy(pieces, &value, sizeof(T));
#pragma unroll
    for (int i = 0; i < std::ssize(pieces); ++i) word(std::ssize(pieces) * slot + i) = base + pieces[i];
  }

  /// A thread that is in no hurry leaves the memory to those that are.
  template <class T>
  __device__ T receive(int slot, bool hurry) const {
    while (true) {
      unsigned pieces[sizeof(T) / 4];
      bool arrived = true;
#pragma unroll
      for (int i = 0; i < std::ssize(pieces); ++i) {
        const std::uint64_t counter = word(std::ssize(pieces) * slot + i);
        arrived &= counter >= base;
        pieces[i] = static_cast<unsigned>(counter);
      }
      T value;
      memcpy(&value, pieces, sizeof(T));
      if (arrived) return value;
      if (!hurry) __nanosleep(500);
    }
  }

 private:
  __device__ volatile std::uint64_t& word(int index) const { return progress[index]; }
  __device__ static void acquire_release_fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

  template <class Compute>
  __device__ static int from_first_thread(Compute compute) {
    __shared__ int value;
    __syncthreads();
    if (threadIdx.x == 0) value = static_cast<int>(compute());
    __syncthreads();
    return value;
  }
};

}  // namespace tilery::codelets::cuda
