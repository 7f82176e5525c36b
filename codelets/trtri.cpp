#include <cmath>

#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"
#include "codelets/scratch.hpp"

namespace tilery::codelets {
namespace {

// By halves, down to a solve with an identity.
template <class Worker, class T>
void invert(Worker& on, Diag diag, const runtime::Block<T>& a) {
  constexpr Index leaf = bodies::on_gpu<Worker> ? 1024 : 16;
  const Index n = a.rows;
  const Triangle lower{Uplo::lower, diag};
  if (n > leaf) {
    const Index top = runtime::round_up(n / 2, leaf);
    const auto first = a.block(0, 0, top, top), second = a.block(top, top, n - top, n - top);
    const auto below = a.block(top, 0, n - top, top);
    bodies::trsm(on, transpose(lower), T{-1}, transpose(first), transpose(below));
    bodies::trsm(on, lower, T{1}, second, below);
    invert(on, diag, first);
    return invert(on, diag, second);
  }
  const Scratch<T> inverse(on, n, n);
  bodies::set_identity(on, inverse);
  bodies::trsm(on, lower, T{1}, a, inverse);
  bodies::repair(on, InverseRepair<T>(diag, a), on_diagonal, inverse);
  bodies::blend(on, copying<T>(stored(lower)), inverse, a);
}

}  // namespace

template <class T>
void trtri(Graph& graph, Diag diag, Tiles<T> a) {
  const auto body = [=](auto& on, auto tile) { invert(on, diag, tile); };
  graph.submit({"trtri", std::pow(a.height(), 3) / 3}, body, updates(a));
}

#define INSTANTIATE(T) template decltype(trtri<T>) trtri<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
