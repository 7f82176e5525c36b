// Hopper's asynchronous barriers, and stores into the shared memory of other blocks of a cluster.
#pragma once

#include <cstdint>

#if __CUDA_ARCH__ >= 900
namespace tilery::codelets::cuda {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// The same place in another block of the cluster.
__device__ inline unsigned remote_address(const void* pointer, int block) {
  unsigned address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(pointer)), "r"(block));
  return address;
}

/// Lives in shared memory. A phase ends when all arrivals, and all expected bytes, have come.
class Barrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory");
  }

  __device__ void arrive() { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory"); }

  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes) : "memory");
  }

  /// Arrives when the copies that this thread has started are complete.
  __device__ void arrive_after_copies() {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(shared_address(this)) : "memory");
  }

  /// Waits for the end of the phase with this parity. Before the first phase ends, parity 1 passes.
  __device__ void wait(int parity) {
    asm volatile(
        "{ .reg .pred ended;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
        "@!ended bra again; }" ::"r"(shared_address(this)), "r"(parity) : "memory");
  }

 private:
  std::uint64_t state_;
};

/// Stores 16 bytes at `to` in another block, and counts them on that block's `barrier`.
__device__ inline void send(int block, void* to, const uint4& value, Barrier& barrier) {
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(remote_address(to, block)),
               "r"(value.x), "r"(value.y), "r"(value.z), "r"(value.w), "r"(remote_address(&barrier, block)) : "memory");
}

/// Moves registers between the warpgroups of a block. For all threads of a warpgroup.
template <int REGISTERS, bool MORE>
__device__ void set_registers() {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  if constexpr (MORE) {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(REGISTERS));
  } else {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(REGISTERS));
  }
#endif
}

}  // namespace tilery::codelets::cuda
#endif
