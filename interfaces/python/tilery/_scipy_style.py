"""The functions that scipy.linalg has. An `overwrite` argument allows an input to be overwritten, and saves a copy."""

import math
import warnings
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.linalg import LinAlgError

import tilery._core as core

from ._arrays import Array, Kind, Operand, pivots, require_square

Trans: TypeAlias = Literal[0, 1, 2, "N", "T", "C"]


class LinAlgWarning(RuntimeWarning):
    """A factorization has met a zero pivot."""


def op_of(trans: Trans) -> Any:
    for op, names in ((core.Op.none, (0, "N")), (core.Op.transpose, (1, "T")), (core.Op.adjoint, (2, "C"))):
        if trans in names:
            return op
    raise ValueError(f"trans is {trans!r}, but must be one of 0, 1, 2, 'N', 'T', 'C'")


def uplo_of(lower: bool) -> Any:
    return core.Uplo.lower if lower else core.Uplo.upper


def _require_finite(check: bool, operand: Operand, *triangle: Any) -> None:
    if check and not math.isfinite(core.norm(core.Norm.max, *triangle, operand.view)):
        raise ValueError("an array holds an infinity or a NaN, but must be finite")


def lu_factor(a: Array, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Array, Array]:
    """LU with partial pivoting: both factors in one matrix, and the row that each row was exchanged with, from 0."""
    kind = Kind(a)
    factors = kind.work_on(a, overwrite_a)
    if factors.array.ndim != 2:
        raise ValueError("a has 1 dimension, but must have 2")
    rows = pivots(np.zeros(min(factors.array.shape)))
    result = core.getrf(factors.view, rows.view)
    # What is not finite stays so, and the factors are checked where they lie, without a pass over the host's memory.
    try:
        _require_finite(check_finite, factors)
    except LinAlgError:
        _require_finite(check_finite, factors)  # once the zero pivot has been reported
    if info := result.info():
        warnings.warn(f"the matrix is singular: pivot {info} is zero", LinAlgWarning, stacklevel=2)
    return factors.array, kind.convert(rows.array - 1, "int32")


def lu_solve(
    lu_and_piv: tuple[Array, Array], b: Array, trans: Trans = 0, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """Solves with a, its transpose or its adjoint, from lu_factor's result. Raises LinAlgError for a zero pivot."""
    lu, piv = lu_and_piv
    kind = Kind(lu, b)
    factors, x = kind.read(lu), kind.work_on(b, overwrite_b)
    rows = pivots(np.array(piv.tolist() if hasattr(piv, "tolist") else piv, np.int64) + 1)
    _require_finite(check_finite, x)
    if core.logdet(factors.view, rows.view).sign == 0:
        raise LinAlgError("the matrix is singular: a pivot is zero")
    core.getrs(op_of(trans), factors.view, rows.view, x.view).wait()
    return x.array


def cho_factor(
    a: Array, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """Cholesky in one triangle, for cho_solve. The other triangle is neither read nor cleared."""
    factor = Kind(a).work_on(a, overwrite_a)
    require_square(factor.array, ValueError)
    _require_finite(check_finite, factor, uplo_of(lower), core.Diag.non_unit)
    core.potrf(uplo_of(lower), factor.view).wait()
    return factor.array, lower


def cho_solve(c_and_lower: tuple[Array, bool], b: Array, overwrite_b: bool = False, check_finite: bool = True) -> Array:
    """Solves ``a @ x = b``, from cho_factor's result."""
    c, lower = c_and_lower
    kind = Kind(c, b)
    factor, x = kind.read(c), kind.work_on(b, overwrite_b)
    _require_finite(check_finite, factor, uplo_of(lower), core.Diag.non_unit)
    _require_finite(check_finite, x)
    core.potrs(uplo_of(lower), factor.view, x.view).wait()
    return x.array


def solve_triangular(
    a: Array,
    b: Array,
    trans: Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves with one triangle of a, its transpose or its adjoint. Raises LinAlgError for a zero on the diagonal."""
    kind = Kind(a, b)
    triangle, x = kind.read(a), kind.work_on(b, overwrite_b)
    diag = core.Diag.unit if unit_diagonal else core.Diag.non_unit
    _require_finite(check_finite, triangle, uplo_of(lower), diag)
    _require_finite(check_finite, x)
    core.trtrs(uplo_of(lower), op_of(trans), diag, triangle.view, x.view).wait()
    return x.array
