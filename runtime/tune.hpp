// TEMPORARY
#pragma once
#include <cstdlib>
inline long tune(const char* name, long fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atol(value) : fallback;
}
#if defined(LAB) && defined(__CUDACC__)
static __device__ unsigned long long stamps[32], stamp_counts[32];
static __device__ inline void stamp(int i) {
  __shared__ long long last, sums[16];
  __shared__ int counts[16];
  if (threadIdx.x != 0) return;
  const long long now = clock64();
  __shared__ unsigned long long t0, c0;
  unsigned long long t = 0;
  if (i < 0) asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t));
  if (i == -2) { sums[15] = (now - c0) * 1000 / max(1ull, t - t0); counts[15] = 1; }
  if (i == -1) { t0 = t; c0 = now; for (int k = 0; k < 16; ++k) sums[k] = counts[k] = 0; }
  else if (i == -2) { for (int k = 0; k < 16; ++k) { atomicAdd(stamps + k, sums[k]); atomicAdd(stamp_counts + k, counts[k]); } }
  else { sums[i] += now - last; ++counts[i]; }
  last = clock64();
}
#include <cstdio>
static void dump(cudaStream_t stream, const char* name, long a, long b) {
  cudaStreamSynchronize(stream);
  unsigned long long s[32], c[32], zero[32] = {};
  cudaMemcpyFromSymbol(s, stamps, sizeof s); cudaMemcpyFromSymbol(c, stamp_counts, sizeof s);
  cudaMemcpyToSymbol(stamps, zero, sizeof s); cudaMemcpyToSymbol(stamp_counts, zero, sizeof s);
  if (!tune("T_DUMP", 0)) return;
  printf("%s %ld %ld:", name, a, b);
  for (int k = 0; k < 16; ++k) if (c[k]) printf(" [%d] %llux%llu", k, c[k], s[k] / c[k]);
  puts("");
}
#define DUMP(...) dump(on.stream, __VA_ARGS__)
#define STAMP(i) stamp(i)
#else
#define DUMP(...)
#define STAMP(i)
#endif
#if LAB == 2
#define FINE(i) STAMP(i)
#else
#define FINE(i)
#endif
