"""Arrays of any library as Tilery's matrices, and new arrays of the same kind."""

import importlib
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import tilery._core as core

Array: TypeAlias = Any
"""A NumPy, CuPy, PyTorch or JAX array, or what NumPy can make one of."""

_NAMESPACES = {"torch": "torch", "cupy": "cupy", "jax": "jax.numpy", "jaxlib": "jax.numpy"}
_CUDA = 2  # DLPack's device type
_DEFAULT_STREAM = 1  # DLPack's number for CUDA's legacy one, which Tilery waits for


class Operand(NamedTuple):
    """An array, and Tilery's view of it. A vector is seen as a column."""

    array: Array
    view: Any


def _namespace(array: Array) -> str:
    modules = (kind.__module__.partition(".")[0] for kind in type(array).__mro__)
    return next((_NAMESPACES[module] for module in modules if module in _NAMESPACES), "numpy")


def _precision(array: Array) -> np.dtype[Any]:
    name = str(array.dtype).removeprefix("torch.")
    given = np.dtype("float32" if name == "bfloat16" else array.dtype if isinstance(array.dtype, np.dtype) else name)
    if given.kind in "biu":
        return np.dtype(np.float64)
    if given.kind not in "fc" or np.finfo(given).bits > 64:
        raise TypeError(f"the array type is {name}, but must be integer, or real or complex of up to double precision")
    return np.promote_types(given, np.float32).newbyteorder("=")


class Kind:
    """The library, device and precision in which one call works: those that its operands have in common."""

    def __init__(self, *operands: Array) -> None:
        if any(np.ma.is_masked(a) for a in operands if isinstance(a, np.ndarray)):
            raise TypeError("an array has masked elements, which have no value; fill them first")
        arrays = [np.asarray(a) if _namespace(a) == "numpy" else a for a in operands]
        foreign = [a for a in arrays if _namespace(a) != "numpy"]
        names = {_namespace(a) for a in foreign} or {"numpy"}
        if len(names) > 1:
            raise TypeError(f"the arrays are from {' and '.join(sorted(names))}, but must be from one library")
        self.name = names.pop()
        self.xp: Any = importlib.import_module(self.name)
        self._device: Any = foreign[0].device if foreign else None
        self.precision = np.result_type(*map(_precision, arrays))
        if self.name == "jax.numpy":  # which may have double precision turned off
            self.precision = importlib.import_module("jax").dtypes.canonicalize_dtype(self.precision)

    def _make(self, function: str, argument: Any, dtype: str | None, **options: Any) -> Array:
        options["dtype"] = getattr(self.xp, dtype or self.precision.name)
        if self.name == "cupy":
            with self._device or self.xp.cuda.Device():
                return getattr(self.xp, function)(argument, **options)
        if self._device is not None:
            options["device"] = self._device
        return getattr(self.xp, function)(argument, **options)

    def convert(self, value: Array, dtype: str | None = None) -> Array:
        """The value itself, if it is of this kind already."""
        if self.name == "torch" and _namespace(value) == "torch":
            if value.requires_grad:
                raise ValueError("a tensor requires its gradient, which Tilery does not compute; pass its detach()")
            value = value.resolve_conj().resolve_neg()
        return self._make("asarray", value, dtype)

    def new(self, *shape: int, by_rows: bool = True) -> Operand:
        """An output whose content is undefined."""
        if by_rows or len(shape) == 1 or self.name == "jax.numpy":
            return self.read(self._make("empty", shape, None))
        return self.read(self._make("empty", shape[::-1], None).T)

    def read(self, value: Array) -> Operand:
        """An input. It is copied only to convert it, or if it is strided."""
        array = self.convert(value)
        if array.ndim not in (1, 2):
            raise ValueError(f"an array has {array.ndim} dimensions, but must have 1 or 2")
        if 0 in array.shape:  # its address may be anything
            return Operand(array, self._borrow(np.empty(array.shape, self.precision)))
        if (view := self._borrow(array)) is not None:
            return Operand(array, view)
        return self.read(array.clone(memory_format=self.xp.contiguous_format) if self.name == "torch" else array.copy())

    def work_on(self, value: Array, overwrite: bool = False) -> Operand:
        """An operand that a routine may overwrite: the value itself if that is allowed and possible, else a copy."""
        source = self.read(value)
        writable = self.name != "jax.numpy" and (self.name != "numpy" or source.array.flags.writeable)
        if overwrite and writable:
            return source
        result = self.new(*source.array.shape, by_rows=source.view.by_rows)
        core.copy(source.view, result.view).wait()
        return result

    def collect(self, matrix: Any, *shape: int) -> Array:
        """An array with the content of one of Tilery's own matrices."""
        result = self.new(*shape)
        core.copy(matrix, result.view).wait()
        return result.array

    def _borrow(self, array: Array) -> Any:
        if isinstance(array, np.ndarray):
            return core.borrow(array, array) if all(step % array.itemsize == 0 for step in array.strides) else None
        on_gpu = array.__dlpack_device__()[0] == _CUDA
        return core.borrow(array.__dlpack__(stream=_DEFAULT_STREAM) if on_gpu else array.__dlpack__(), array)


def pivots(rows: Array) -> Operand:
    """On the host, from LAPACK's numbers."""
    array = np.array(rows, np.int64)
    return Operand(array, core.borrow(array, array))


def require_square(a: Array, error: type[Exception]) -> int:
    """Gives the order."""
    if a.ndim != 2 or a.shape[0] != a.shape[1]:
        raise error(f"the matrix has the shape {tuple(a.shape)}, but must be square")
    return int(a.shape[0])
