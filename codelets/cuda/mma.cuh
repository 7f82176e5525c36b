// The instruction level of every matrix product.
//
// A lane is (g, t) = (lane / 4, lane % 4). Of a 16 x 8 fragment of C it holds rows 2g and 2g + 1 in columns 2t and
// 2t + 1. This renumbers the instruction's own rows, so that a lane's elements are neighbours. Of the depth of 8, lane
// t supplies any two, if they are the same for A and B. With 2t and 2t + 1, a fragment of C can serve as one of A.
#pragma once

#include "codelets/cuda/hopper.cuh"
#include "codelets/cuda/launch.cuh"

namespace tilery::codelets::cuda {

__device__ inline int lane_id() { return threadIdx.x % 32; }
__device__ inline int lane_g() { return lane_id() / 4; }
__device__ inline int lane_t() { return lane_id() % 4; }

template <class T>
struct alignas(sizeof(T) < 8 ? 8 : 16) Pair {
  T x, y;
};

/// A lane's part of a fragment of A or C: [row][column].
template <class T>
struct Fragment {
  T at[2][2];
};

/// What products are made and summed in. Hopper's tensor cores are as fast in double precision as its other cores are
/// in single.
template <class T>
using Sum = std::conditional_t<compiling_for_hopper, Wide<T>, T>;

template <class To, class T>
__device__ Pair<To> convert_all(const Pair<T>& pair) {
  return {convert<To>(pair.x), convert<To>(pair.y)};
}

template <class T, class Map>
__device__ auto map(const Fragment<T>& a, Map map_one) {
  return Fragment<decltype(map_one(T{}))>{
      {{map_one(a.at[0][0]), map_one(a.at[0][1])}, {map_one(a.at[1][0]), map_one(a.at[1][1])}}};
}

template <class To, class T>
__device__ Fragment<To> convert_all(const Fragment<T>& a) {
  return map(a, [](T x) { return convert<To>(x); });
}

#if __CUDA_ARCH__ >= 900
__device__ inline Fragment<double> mma(const Fragment<double>& a, const Pair<double>& b, Fragment<double> c) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
               : "+d"(c.at[0][0]), "+d"(c.at[0][1]), "+d"(c.at[1][0]), "+d"(c.at[1][1])
               : "d"(a.at[0][0]), "d"(a.at[1][0]), "d"(a.at[0][1]), "d"(a.at[1][1]), "d"(b.x), "d"(b.y));
  return c;
}
#else
/// The plain form: the same product by shuffles.
template <class T>
__device__ Fragment<T> mma(const Fragment<T>& a, const Pair<T>& b, Fragment<T> c) {
#pragma unroll 1
  for (int t = 0; t < 4; ++t) {
    for (int k = 0; k < 2; ++k) {
      const T left[2] = {__shfl_sync(all_lanes, a.at[0][k], t, 4), __shfl_sync(all_lanes, a.at[1][k], t, 4)};
      for (int col = 0; col < 2; ++col) {
        const T right = __shfl_sync(all_lanes, k == 0 ? b.x : b.y, (2 * lane_t() + col) * 4 + t);
        for (int row = 0; row < 2; ++row) c.at[row][col] += left[row] * right;
      }
    }
  }
  return c;
}
#endif

/// Four real products.
template <class R>
__device__ Fragment<Complex<R>> mma(const Fragment<Complex<R>>& a, const Pair<Complex<R>>& b, Fragment<Complex<R>> c) {
  const auto re = [](Complex<R> x) { return x.re; };
  const auto im = [](Complex<R> x) { return x.im; };
  const Pair<R> b_re{b.x.re, b.y.re}, b_im{b.x.im, b.y.im};
  Fragment<R> c_re = mma(map(a, re), b_re, map(c, re));
  Fragment<R> c_im = mma(map(a, re), b_im, map(c, im));
  c_re = mma(map(a, im), Pair<R>{-b_im.x, -b_im.y}, c_re);
  c_im = mma(map(a, im), b_re, c_im);
#pragma unroll
  for (int e = 0; e < 4; ++e) c.at[e / 2][e % 2] = {c_re.at[e / 2][e % 2], c_im.at[e / 2][e % 2]};
  return c;
}

}  // namespace tilery::codelets::cuda
