"""Factorizations as objects. Each factors a copy of its matrix, which stays on the GPU for later solves."""

from typing import Any

from numpy.linalg import LinAlgError

import tilery._core as core

from ._arrays import Array, Kind
from ._scipy_style import Trans, op_of, uplo_of


class _Factors:
    def __init__(self, a: Array, factor: Any, *options: Any) -> None:
        self._kind = Kind(a)
        matrix = self._kind.read(a)
        if matrix.array.ndim != 2:
            raise LinAlgError("a has 1 dimension, but must have 2")
        self._rows, self._cols = matrix.array.shape
        self._factors = factor(matrix.view, *options)
        matrix.view.wait()

    def _solve(self, b: Array, *options: Any) -> Array:
        if Kind(b).precision.kind == "c" and self._kind.precision.kind != "c":
            b = Kind(b).convert(b)
            return self._solve(b.real, *options) + 1j * self._solve(b.imag, *options)
        given = self._kind.read(b)
        return self._kind.collect(self._factors.solve(given.view, *options), self._cols, *given.array.shape[1:])

    def solve(self, b: Array) -> Array:
        """Solves ``a @ x = b``, in the precision of ``a``. Raises LinAlgError for a zero pivot."""
        return self._solve(b)

    def inverse(self) -> Array:
        """The inverse or, of a rectangle of full rank, the pseudo-inverse."""
        return self._kind.collect(self._factors.inverse(), self._cols, self._rows)

    def slogdet(self) -> tuple[float | complex, float]:
        """The sign of the determinant, and the logarithm of its magnitude."""
        found = self._factors.logdet()
        return found.sign, found.log_abs

    def rcond(self) -> float:
        """Estimates the reciprocal condition number in the one-norm; for QR, that of R."""
        return float(self._factors.rcond())


class Cholesky(_Factors):
    """Of the Hermitian matrix with this triangle. Raises LinAlgError unless it is positive definite."""

    def __init__(self, a: Array, lower: bool = True) -> None:
        super().__init__(a, core.Cholesky, uplo_of(lower))
        if info := self._factors.info():
            raise LinAlgError(f"the leading minor of order {info} is not positive definite")


class LU(_Factors):
    """Of a square matrix, with partial pivoting."""

    def __init__(self, a: Array) -> None:
        super().__init__(a, core.LU)

    def solve(self, b: Array, trans: Trans = 0) -> Array:
        """Solves with a, its transpose or its adjoint, in the precision of a. Raises LinAlgError for a zero pivot."""
        return self._solve(b, op_of(trans))


class QR(_Factors):
    """Of a matrix of any shape. It solves for the least squares or, if the matrix is wide, for the least norm."""

    def __init__(self, a: Array) -> None:
        super().__init__(a, core.QR)
