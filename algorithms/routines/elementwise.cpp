// Copies, sums and fills.
#include "algorithms/routines/routine.hpp"

namespace tilery {

using namespace algorithms;  // NOLINT(google-build-using-namespace)

namespace {

template <Scalar T>
Result combine(const char* routine, Op op, T alpha, const Matrix<T>& a, T beta, const Matrix<T>& b) {
  Arguments(routine, op, alpha, a, beta, b)
      .output({"b", b}, rows_of(op, a), cols_of(op, a), op == Op::none ? "the size of a" : "the size of a, transposed");
  const Apart source(a, b);
  Graph graph(routine, elementwise(b), {in(*source), scaled_by(beta, b)});
  codelets::blend(graph, adding(to_number(alpha), to_number(beta)), apply(op, graph.tiles(*source)), graph.tiles(b));
  return graph.finish();
}

}  // namespace

template <Scalar T>
Result copy(const Matrix<T>& a, const Matrix<T>& b) {
  return combine<T>("copy", Op::none, 1, a, 0, b);
}

template <Scalar T>
Result transpose(const Matrix<T>& a, const Matrix<T>& b) {
  return combine<T>("transpose", Op::transpose, 1, a, 0, b);
}

template <Scalar T>
Result add(Op op, Value<T> alpha, const Matrix<T>& a, Value<T> beta, const Matrix<T>& b) {
  return combine("add", op, alpha, a, beta, b);
}

template <Scalar T>
Result scale(Value<T> alpha, const Matrix<T>& a) {
  Arguments("scale", alpha, a).output({"a", a});
  Graph graph("scale", elementwise(a), {scaled_by(alpha, a)});
  codelets::blend(graph, adding({}, to_number(alpha)), graph.tiles(a));
  return graph.finish();
}

template <Scalar T>
Result shift_diagonal(Value<T> shift, const Matrix<T>& a) {
  Arguments("shift_diagonal", shift, a).output({"a", a});
  Graph graph("shift_diagonal", elementwise(a), {in_out(a)});
  auto shifting = setting(to_number(shift), on_diagonal);
  shifting.beta = {1};
  codelets::blend(graph, shifting, graph.tiles(a));
  return graph.finish();
}

template <Scalar T>
void fill(const Matrix<T>& a, const Value<std::function<T(Index, Index)>>& element) {
  const Arguments arguments("fill", a, static_cast<bool>(element));
  arguments.output({"a", a});
  if (!element) arguments.refuse("element", "empty", "a function");
  constexpr Index flops_an_element = 1000;  // for the plan; as long as a call to exp takes
  Graph graph("fill", {Kind::fill, std::max(a.rows(), a.cols()), flops<double>(a.rows(), a.cols(), flops_an_element)},
              {out(a)});
  const auto converted = [element](Index i, Index j) {
    try {
      return to_number(element(i, j));
    } catch (const std::exception& error) {
      throw MachineError(std::string("the callback threw: ") + error.what());
    } catch (...) {
      throw MachineError("the callback threw");
    }
  };
  codelets::fill<Number<T>>(graph, converted, graph.tiles(a));
  graph.finish().wait();  // so that what the callback holds or refers to outlives the tasks
}

template <Scalar T>
Result fill_random(const Matrix<T>& a, std::uint64_t seed) {
  Arguments("fill_random", a, seed).output({"a", a});
  Graph graph("fill_random", elementwise(a), {out(a)});
  codelets::fill_random(graph, seed, graph.tiles(a));
  return graph.finish();
}

#define INSTANTIATE(T)                                           \
  TILERY_ROUTINE(copy, T);                                       \
  template Result transpose(const Matrix<T>&, const Matrix<T>&); \
  TILERY_ROUTINE(add, T);                                        \
  TILERY_ROUTINE(scale, T);                                      \
  TILERY_ROUTINE(shift_diagonal, T);                             \
  TILERY_ROUTINE(fill, T);                                       \
  TILERY_ROUTINE(fill_random, T);
TILERY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace tilery
