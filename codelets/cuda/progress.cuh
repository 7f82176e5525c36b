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

  /// For one thread. A value can also travel in two counters of its own, which takes no fence and half the time.
  __device__ void send(int slot, double value) const {
    word(2 * slot) = base + static_cast<unsigned>(__double2hiint(value));
    word(2 * slot + 1) = base + static_cast<unsigned>(__double2loint(value));
  }

  /// A thread that is in no hurry leaves the memory to those that are.
  __device__ double receive(int slot, bool hurry) const {
    while (true) {
      const std::uint64_t high = word(2 * slot), low = word(2 * slot + 1);
      if (min(high, low) >= base) return __hiloint2double(static_cast<int>(high), static_cast<int>(low));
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
