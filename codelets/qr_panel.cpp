// The QR panel, by halves down to leaves, and the block reflectors that apply it.
//
// Reflector i takes x_i v_i from a column c, where x_i = conj(tau_i) (v_i^H c - sum over k < i of v_i^H v_k x_k). So
// the weights of many reflectors are one product, V^H [V C], and one triangular solve.
#include "codelets/bodies.hpp"
#include "codelets/codelets.hpp"
#include "codelets/scratch.hpp"

namespace tilery::codelets {
namespace {

using runtime::all;
using runtime::Block;

template <class T>
Block<T> columns(const Block<T>& a, Index first, Index count) {
  return a.block(0, first, a.rows, count);
}

template <class T>
Block<T> rows_from(const Block<T>& a, Index first) {
  return a.block(first, 0, a.rows - first, a.cols);
}

// Turns [V^H V, V^H C] into the weights, which it gives.
template <class Worker, class T>
Block<T> solve_for_weights(Worker& on, const Block<T>& tau, const Block<T>& products) {
  const auto weights = columns(products, tau.rows, products.cols - tau.rows);
  bodies::scale_rows(on, conj(tau), products);
  bodies::trsm(on, {Uplo::lower, Diag::unit}, T{1}, columns(products, 0, tau.rows), weights);
  return weights;
}

// The same, ready to be taken from C.
template <class Worker, class T>
void settle_weights(Worker& on, const Block<T>& tau, const Block<T>& products, const Block<T>& c) {
  if constexpr (bodies::on_gpu<Worker>) {
    constexpr Index few = 128;  // for which launches take longer than the arithmetic
    const auto overlaps = columns(products, 0, tau.rows), weights = columns(products, tau.rows, c.cols);
    if (tau.rows <= few) return bodies::solve_and_confine(on, tau, overlaps, weights, c);
  }
  bodies::confine(on, solve_for_weights(on, tau, products), c);
}

template <class T>
struct Panel {
  Block<T> a, r, tau;
  Index widest;  // of the blocks of reflectors

  // Updates columns [middle, last) with the reflectors [first, middle).
  template <class Worker>
  void update(Worker& on, Index first, Index middle, Index last) const {
    const Index done = middle - first;
    const auto both = a.block(first, first, a.rows - first, last - first);
    const auto v = columns(both, 0, done);
    const Scratch<T> products(on, done, both.cols);
    bodies::gemm(on, Part::whole, T{1}, adjoint(v), both, T{0}, products);
    const auto c = columns(both, done, last - middle);
    settle_weights(on, tau.block(first, 0, done, 1), products, c);
    bodies::gemm(on, Part::whole, T{-1}, v, columns(products, done, c.cols), T{1}, c);
  }

  // Factors columns [first, last), and updates those up to `end`.
  template <class Worker>
  void factor(Worker& on, Index first, Index last, Index end) const {
    const Index leaf = bodies::qr_leaf_width(on, rows_from(a, first));
    Index middle = last;
    if (last - first <= leaf) {
      bodies::qr_leaf(on, columns(a, first, last - first), first, columns(r, first, last - first),
                      tau.block(first, 0, last - first, 1));
    } else {
      middle = first + std::min(widest, runtime::round_up((last - first) / 2, leaf));
      factor(on, first, middle, middle);
    }
    if (middle < end) update(on, first, middle, end);
    if (middle < last) factor(on, middle, last, end);
  }
};

// Calls visit(first, width) for the blocks of `count` reflectors.
template <class Visit>
void for_each_block(Index count, Index widest, Direction direction, Visit visit) {
  const Index blocks = runtime::divide_up(count, widest);
  for (Index step = 0; step < blocks; ++step) {
    const Index first = (direction == Direction::forward ? step : blocks - 1 - step) * widest;
    visit(first, std::min(widest, count - first));
  }
}

// A block of reflectors. Its first rows lie in the workspace, and the others in the panel.
template <class T>
struct Vectors {
  Block<T> head, tail;

  Vectors(const Block<T>& v, const Block<T>& top, Index first, Index width)
      : head(top.block(first, first, top.cols - first, width)),
        tail(v.block(top.cols, first, v.rows - top.cols, width)) {}

  // W = V^H C, for C in the same two parts.
  template <class Worker>
  void project(Worker& on, Part part, const Block<T>& c_head, const Block<T>& c_tail, const Block<T>& w) const {
    bodies::gemm(on, part, T{1}, adjoint(head), c_head, T{0}, w);
    if (tail.rows > 0) bodies::gemm(on, part, T{1}, adjoint(tail), c_tail, T{1}, w);
  }
};

template <class T>
double flops(const BlockReflector<T>& q, Index cols) {
  return static_cast<double>(q.v.height()) * static_cast<double>(q.tau.height() * cols);
}

}  // namespace

template <class T>
void qr_panel(Graph& graph, Tiles<T> a, Tiles<T> tau) {
  const auto body = [widest = graph.plan().reflector_block](auto& on, auto factors, auto panel) {
    on.ask_for_help();  // all else waits for the panel
    const Scratch<T> r(on, factors.rows, factors.rows);
    Panel<T>{panel, r, factors, widest}.factor(on, 0, r.cols, panel.cols);
    bodies::blend(on, copying<T>(upper_band), r, panel.block(0, 0, r.rows, r.cols));
  };
  const auto width = static_cast<double>(tau.height());
  graph.submit({"panel", 3 * static_cast<double>(a.height()) * width * width, 2 * width}, body, overwrites(tau),
               updates(a));
}

template <class T>
void prepare(Graph& graph, const BlockReflector<T>& q) {
  const auto body = [widest = graph.plan().reflector_block](auto& on, auto tau, auto top, auto s, auto v) {
    on.ask_for_help();
    const Index count = tau.rows;
    bodies::write_out(on, {Uplo::lower, Diag::unit}, v.block(0, 0, count, count), top.block(0, 0, count, count));
    for_each_block(count, widest, Direction::forward, [&](Index first, Index width) {
      const Vectors<T> vectors(v, top, first, width);
      const Scratch<T> products(on, width, 2 * width);
      bodies::blend(on, setting(T{0}), products);
      bodies::blend(on, setting(T{1}, on_diagonal), columns(products, width, width));
      vectors.project(on, Part::lower, vectors.head, vectors.tail, columns(products, 0, width));
      bodies::blend(on, copying<T>(), solve_for_weights(on, tau.block(first, 0, width, 1), products),
                    s.block(0, first, width, width));
    });
  };
  graph.submit({"prepare", flops(q, q.tau.height())}, body, reads(q.tau), overwrites(q.top), overwrites(q.s),
               reads(q.v));
}

template <class T>
void reflect(Graph& graph, Op op, const BlockReflector<T>& q, Tiles<T> c) {
  const auto body = [op, widest = graph.plan().reflector_block](auto& on, auto v, auto top, auto s, auto whole) {
    constexpr Index most_columns = 8192;
    const Direction direction = op == Op::none ? Direction::backward : Direction::forward;
    for_each_block(whole.cols, most_columns, Direction::forward, [&](Index col, Index cols) {
      for_each_block(top.cols, widest, direction, [&](Index first, Index width) {
        const Vectors<T> vectors(v, top, first, width);
        const auto head = whole.block(first, col, vectors.head.rows, cols);
        const auto tail = whole.block(top.cols, col, vectors.tail.rows, cols);
        const auto square = s.block(0, first, width, width);
        const Scratch<T> products(on, width, cols), weights(on, width, cols);
        vectors.project(on, Part::whole, head, tail, products);
        bodies::gemm(on, Part::whole, T{1}, op == Op::none ? adjoint(square) : square, products, T{0}, weights);
        if (op != Op::none)
          bodies::repair(on, ProductRepair<T>(Uplo::lower, everywhere, T{1}, square, products), everywhere, weights);
        if (tail.rows > 0) bodies::gemm(on, Part::whole, T{-1}, vectors.tail, weights, T{1}, tail);
        if (op != Op::none) bodies::confine(on, weights, head);  // in Q C, a spoiled weight reaches all earlier ones
        bodies::gemm(on, Part::whole, T{-1}, vectors.head, weights, T{1}, head);
      });
    });
  };
  for (const auto cols : graph.column_groups(c)) {
    graph.submit({"reflect", 4 * flops(q, c(all, cols).width())}, body, reads(q.v), reads(q.top), reads(q.s),
                 updates(c(all, cols)));
  }
}

#define INSTANTIATE(T)                        \
  template decltype(qr_panel<T>) qr_panel<T>; \
  template decltype(prepare<T>) prepare<T>;   \
  template decltype(reflect<T>) reflect<T>;
TILERY_FOR_EACH_NUMBER(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery::codelets
