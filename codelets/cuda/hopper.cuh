// Hopper's asynchronous barriers, its copy engine, and stores into the shared memory of other blocks of a cluster.
#pragma once

#include <cstdint>

// Kernels that use these are compiled for other cards too, but never launched there.
#if __CUDA_ARCH__ >= 900
#define HOPPER_ASM(...) asm volatile(__VA_ARGS__ : "memory")
#else
#define HOPPER_ASM(...) __trap()
#endif

namespace tilery::codelets::cuda {

#if __CUDA_ARCH__ >= 900
constexpr bool compiling_for_hopper = true;
#else
constexpr bool compiling_for_hopper = false;
#endif

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Lives in shared memory. A phase ends when all arrivals, and all expected bytes, have come.
class Barrier {
 public:
  __device__ void init(int arrivals) {
    HOPPER_ASM("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals));
  }

  __device__ void arrive() { HOPPER_ASM("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this))); }

  __device__ void arrive_expecting(int bytes) {
    HOPPER_ASM("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes));
  }

  /// Arrives when the copies that this thread has started are complete.
  __device__ void arrive_after_copies() {
    HOPPER_ASM("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(shared_address(this)));
  }

  /// Waits for the end of the phase with this parity. Before the first phase ends, parity 1 passes.
  __device__ void wait(int parity) {
    HOPPER_ASM(
        "{ .reg .pred ended;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
        "@!ended bra again; }" ::"r"(shared_address(this)),
        "r"(parity));
  }

 private:
  std::uint64_t state_;
};

/// If `wanted`, stores 16 bytes at `to` in another block, and counts them on that block's `barrier`. Does not branch.
__device__ inline void send_if(bool wanted, int block, void* to, const uint4& value, Barrier& barrier) {
  HOPPER_ASM(
      "{ .reg .pred wanted; .reg .b32 to, barrier;\n"
      "setp.ne.b32 wanted, %0, 0;\n"
      "mapa.shared::cluster.u32 to, %2, %1;\n"
      "mapa.shared::cluster.u32 barrier, %3, %1;\n"
      "@wanted st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [to], {%4, %5, %6, %7}, [barrier]; "
      "}" ::"r"(int{wanted}),
      "r"(block), "r"(shared_address(to)), "r"(shared_address(&barrier)), "r"(value.x), "r"(value.y), "r"(value.z),
      "r"(value.w));
}

/// Starts to add doubles from shared to global memory. Addresses and size are multiples of 16 bytes.
__device__ inline void bulk_add(void* to, const void* from, int bytes) {
  HOPPER_ASM(
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f64 [%0], [%1], %2;\n"
      "cp.async.bulk.commit_group;" ::"l"(to),
      "r"(shared_address(from)), "r"(bytes));
}

__device__ inline void show_stores_to_copy_engine() { HOPPER_ASM("fence.proxy.async.shared::cta;" ::); }
__device__ inline void wait_for_bulk_reads() { HOPPER_ASM("cp.async.bulk.wait_group.read 0;" ::); }
__device__ inline void wait_for_bulk_writes() { HOPPER_ASM("cp.async.bulk.wait_group 0;" ::); }

__device__ inline void sync_cluster() { HOPPER_ASM("barrier.cluster.arrive; barrier.cluster.wait;" ::); }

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
