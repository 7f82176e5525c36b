// tilery._core: the C++ API as it is. The package's Python modules give it the manners of NumPy and SciPy.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <tilery/tilery.hpp>

#include <string>

namespace tilery::python {
namespace {

namespace nb = nanobind;
using Array = nb::ndarray<nb::ro>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

// A view of a matrix or a column, or None if neither its columns nor its rows lie together.
template <class T>
nb::object borrow(const Array& array) {
  auto* data = static_cast<T*>(const_cast<void*>(array.data()));
  if (reinterpret_cast<std::uintptr_t>(data) % alignof(T) != 0) return nb::none();
  const auto size = [&](std::size_t axis) { return axis < array.ndim() ? static_cast<Index>(array.shape(axis)) : 1; };
  for (const std::size_t along : {0, 1}) {
    const Index length = size(along), count = size(1 - along);
    const bool empty = length == 0 || count == 0;
    const Index ld = count == 1 || empty ? std::max<Index>(1, length) : array.stride(1 - along);
    if ((!empty && length > 1 && array.stride(along) != 1) || ld < length) continue;
    const auto lines = Matrix<T>::borrow(data, length, count, ld);
    return nb::cast(along == 0 ? lines : lines.transposed());
  }
  return nb::none();
}

template <class... Ts>
nb::object borrow_any(const Array& array, nb::handle /*owner*/) {
  nb::object view;
  ((view = array.dtype() == nb::dtype<Ts>() ? borrow<Ts>(array) : view), ...);
  if (!view.is_valid()) throw nb::type_error("Tilery has no matrices of this type");
  return view;
}

template <class T>
void bind_matrix(nb::module_& module, const std::string& letter) {
  nb::class_<Matrix<T>>(module, ("Matrix_" + letter).c_str())
      .def("block", &Matrix<T>::block, nb::keep_alive<0, 1>())
      .def("wait", &Matrix<T>::wait, Unlocked())
      .def_prop_ro("by_rows", [](const Matrix<T>& a) { return a.view().transposed; });
}

template <class Factors, class... Arguments>
auto bind_factors(nb::module_& module, const char* name, const std::string& letter) {
  module.def(
      name, [](Arguments... arguments) { return Factors(arguments...); }, Unlocked());
  return nb::class_<Factors>(module, (name + ("_" + letter)).c_str())
      .def("solve", &Factors::solve, Unlocked())
      .def("inverse", &Factors::inverse, Unlocked())
      .def("logdet", &Factors::logdet, Unlocked())
      .def("rcond", &Factors::rcond, Unlocked());
}

template <class T>
void bind_precision(nb::module_& module, const std::string& letter) {
  using M = const Matrix<T>&;
  bind_matrix<T>(module, letter);
  nb::class_<LogDeterminant<T>>(module, ("LogDeterminant_" + letter).c_str())
      .def_ro("sign", &LogDeterminant<T>::sign)
      .def_ro("log_abs", &LogDeterminant<T>::log_abs);
  const auto def = [&](const char* name, auto routine) { module.def(name, routine, Unlocked()); };
  def("copy", copy<T>);
  def("gemm", gemm<T>);
  def("trtrs", trtrs<T>);
  def("potrf", potrf<T>);
  def("potrs", potrs<T>);
  def("getrf", getrf<T>);
  def("getrs", getrs<T>);
  def("geqrf", geqrf<T>);
  def("ungqr", ungqr<T>);
  def("gels", gels<T>);
  def("trcon", trcon<T>);
  def("norm", [](Norm which, M a) { return norm(which, a); });
  def("norm", [](Norm which, Uplo uplo, Diag diag, M a) { return norm(which, uplo, diag, a); });
  def("logdet", [](M a, const Pivots& pivots) { return logdet(a, pivots); });
  bind_factors<Cholesky<T>, M, Uplo>(module, "Cholesky", letter).def("info", &Cholesky<T>::info, Unlocked());
  bind_factors<LU<T>, M>(module, "LU", letter).def("info", &LU<T>::info, Unlocked());
  bind_factors<QR<T>, M>(module, "QR", letter);
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const NumericalError& error) {
    PyErr_SetString(nb::module_::import_("numpy.linalg").attr("LinAlgError").ptr(), error.what());
  } catch (const InvalidArgument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const InvalidSetting& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
}

void bind(nb::module_& module) {
  nb::register_exception_translator(translate);
  nb::enum_<Op>(module, "Op").value("none", Op::none).value("transpose", Op::transpose).value("adjoint", Op::adjoint);
  nb::enum_<Uplo>(module, "Uplo").value("lower", Uplo::lower).value("upper", Uplo::upper);
  nb::enum_<Diag>(module, "Diag").value("non_unit", Diag::non_unit).value("unit", Diag::unit);
  nb::enum_<Norm>(module, "Norm").value("one", Norm::one).value("max", Norm::max);
  nb::class_<Result>(module, "Result").def("wait", &Result::wait, Unlocked()).def("info", &Result::info, Unlocked());
  bind_precision<double>(module, "d");
  bind_precision<float>(module, "s");
  bind_precision<std::complex<double>>(module, "z");
  bind_precision<std::complex<float>>(module, "c");
  bind_matrix<Index>(module, "i");
  // The memory's owner must outlive the view, whose destructor waits for the calls on it.
  module.def("borrow", borrow_any<double, float, std::complex<double>, std::complex<float>, Index>,
             nb::keep_alive<0, 2>());
  module.def("release_memory", release_memory, Unlocked());
  module.def("set", [](const char* name, const char* value) {
    Settings changed = settings();
    changed.set(name, value);
    configure(changed);
  });
}

}  // namespace
}  // namespace tilery::python

NB_MODULE(_core, module) { tilery::python::bind(module); }  // NOLINT(performance-unnecessary-value-param)
