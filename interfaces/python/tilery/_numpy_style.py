"""The functions that numpy.linalg has. None changes its inputs."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

import tilery._core as core

from ._arrays import Array, Kind, Operand, require_square
from ._stacks import over_stacks


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


def _equilibrated(kind: Kind, a: Array, *axes: int) -> Array:
    """With the largest magnitude along each of these axes, in turn, brought to 1."""
    for axis in axes:
        with np.errstate(all="ignore"):
            a = a / kind.xp.amax(abs(a), axis, keepdims=True)
    return a


def _factor(kind: Kind, a: Array) -> Any:
    require_square(a, LinAlgError)
    return core.LU(kind.read(a).view)


def _factor_regular(kind: Kind, a: Array) -> Any:
    """Raises for a matrix that is singular to working precision, but not for one that is only badly scaled."""
    factors = _factor(kind, a)
    if info := factors.info():
        raise LinAlgError(f"the matrix is singular: pivot {info} is zero")
    epsilon = np.finfo(kind.precision).eps
    if factors.rcond() < epsilon and (rcond := _factor(kind, _equilibrated(kind, a, 1, 0)).rcond()) < epsilon:
        raise LinAlgError(f"the matrix is singular to working precision: rcond is {rcond:.2e}")
    return factors


def solve(a: Array, b: Array) -> Array:
    """Solves ``a @ x = b`` by LU. Raises LinAlgError if ``a`` is singular to working precision."""
    kind = Kind(a, b)
    a, b = kind.convert(a), kind.convert(b)

    def solve_one(a: Array, b: Array) -> tuple[Array]:
        if len(b) != require_square(a, LinAlgError):
            raise ValueError(f"b has {len(b)} rows, but must have {len(a)}, as a does")
        return (kind.collect(_factor_regular(kind, a).solve(kind.read(b).view, core.Op.none), *b.shape),)

    (x,) = over_stacks(solve_one, kind, a, b[:, None] if b.ndim == 1 else b)
    return x[..., 0] if b.ndim == 1 else x


def inv(a: Array) -> Array:
    """The inverse. Raises LinAlgError if ``a`` is singular to working precision."""
    kind = Kind(a)

    def invert(a: Array) -> tuple[Array]:
        return (kind.collect(_factor_regular(kind, a).inverse(), *a.shape),)

    return over_stacks(invert, kind, kind.convert(a))[0]


def cholesky(a: Array, *, upper: bool = False) -> Array:
    """The lower or upper Cholesky factor, from that triangle of ``a``. Raises LinAlgError if there is none."""
    kind = Kind(a)

    def factor_one(a: Array) -> tuple[Array]:
        require_square(a, LinAlgError)
        factor = kind.work_on(a)
        core.potrf(core.Uplo.upper if upper else core.Uplo.lower, factor.view).wait()
        return ((kind.xp.triu if upper else kind.xp.tril)(factor.array),)

    return over_stacks(factor_one, kind, kind.convert(a))[0]


def slogdet(a: Array) -> SlogdetResult:
    """The sign of the determinant and the logarithm of its magnitude; 0 and -inf for a singular matrix."""
    kind = Kind(a)

    def determinant(a: Array) -> tuple[Array, Array]:
        found = _factor(kind, a).logdet()
        return kind.convert(found.sign)[()], kind.convert(found.log_abs, np.finfo(kind.precision).dtype.name)[()]

    return SlogdetResult(*over_stacks(determinant, kind, kind.convert(a)))


def matmul(a: Array, b: Array) -> Array:
    """``a @ b``, in floating point."""
    kind = Kind(a, b)
    a, b = kind.convert(a), kind.convert(b)

    def multiply(a: Array, b: Array) -> tuple[Array]:
        c = kind.new(a.shape[0], b.shape[1])
        left, right = kind.read(a), kind.read(b)
        core.gemm(core.Op.none, core.Op.none, 1, left.view, right.view, 0, c.view).wait()
        return (c.array,)

    (c,) = over_stacks(multiply, kind, a[None, :] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b)
    c = c[..., 0, :] if a.ndim == 1 else c
    return c[..., 0][()] if b.ndim == 1 else c


def qr(a: Array, mode: Literal["reduced", "complete", "r"] = "reduced") -> QRResult | Array:
    """Q and R, or for the mode "r" R alone. A "complete" Q is square."""
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"mode is {mode!r}, but must be one of 'reduced', 'complete', 'r'")
    kind = Kind(a)

    def factor_one(a: Array) -> tuple[Array, ...]:
        m, steps = len(a), min(a.shape)
        factors, tau = kind.work_on(a), kind.new(steps)
        core.geqrf(factors.view, tau.view).wait()
        width = m if mode == "complete" else steps
        r = kind.xp.triu(factors.array[:width])
        if mode == "r":
            return (r,)
        q = kind.new(m, width, by_rows=factors.view.by_rows)
        core.copy(factors.view.block(0, 0, m, steps), q.view.block(0, 0, m, steps)).wait()
        core.ungqr(q.view, tau.view).wait()
        return q.array, r

    results = over_stacks(factor_one, kind, kind.convert(a))
    return results[0] if mode == "r" else QRResult(*results)


def _solve_by_qr(kind: Kind, a: Operand, b: Operand) -> None:
    """Factors a even if b has no columns."""
    if 0 in b.array.shape:
        b = kind.work_on(np.zeros(len(b.array)))
    core.gels(core.Op.none, a.view, b.view).wait()


def _triangle_rcond(factors: Operand) -> Any:
    m, n = factors.array.shape
    triangle = factors.view.block(0, 0, min(m, n), min(m, n))
    return core.trcon(core.Norm.one, core.Uplo.upper if m >= n else core.Uplo.lower, core.Diag.non_unit, triangle)


def lstsq(a: Array, b: Array, rcond: float | None = None) -> tuple[Array, Array, int, None]:
    """The least-squares solution or, for a wide ``a``, that of least norm.

    Gives x, the sums of squared residuals, the rank and, in place of singular values, None. It works by QR, and raises
    LinAlgError unless the rank is full: unless the estimated reciprocal condition number is at least ``rcond``. By
    default that is epsilon times the long side, up to the root of epsilon, and bad scaling alone does not count.
    """
    kind = Kind(a, b)
    a, given = kind.convert(a), kind.read(b)
    if a.ndim != 2 or len(given.array) != len(a):
        raise LinAlgError(
            f"the shapes are {tuple(a.shape)} and {tuple(given.array.shape)}, but must be (m, n) and (m,) or (m, k)"
        )
    m, n = a.shape
    epsilon = float(np.finfo(kind.precision).eps)
    least = min(epsilon * max(m, n), epsilon**0.5) if rcond is None else rcond if rcond >= 0 else epsilon
    factors, both = kind.work_on(a), kind.new(max(m, n), *given.array.shape[1:])
    core.copy(given.view, both.view.block(0, 0, m, given.array.shape[1] if given.array.ndim == 2 else 1)).wait()
    _solve_by_qr(kind, factors, both)
    found = _triangle_rcond(factors)
    if found < least and rcond is None:
        factors = kind.work_on(_equilibrated(kind, a, 0 if m >= n else 1))
        _solve_by_qr(kind, factors, kind.new(max(m, n), 0))
        found = _triangle_rcond(factors)
    if not found >= least:
        raise LinAlgError(f"the matrix is rank-deficient to working precision, or not finite: rcond is {found:.2e}")
    residuals = (abs(both.array[n:] if n > 0 else given.array) ** 2).sum(0).reshape(-1)
    return both.array[:n], residuals if m > n else residuals[:0], min(m, n), None
