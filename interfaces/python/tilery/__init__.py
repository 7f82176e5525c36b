"""Dense linear algebra on CPUs and GPUs, with the arguments and results of NumPy and SciPy.

Every function takes NumPy, CuPy, PyTorch and JAX arrays, and gives the same kind, on the same device.
"""

from numpy.linalg import LinAlgError

from ._factors import LU, QR, Cholesky
from ._numpy_style import cholesky, inv, lstsq, matmul, qr, slogdet, solve
from ._scipy_style import LinAlgWarning, cho_factor, cho_solve, lu_factor, lu_solve, solve_triangular
from ._settings import configure, release_memory

__all__ = [
    "LU",
    "QR",
    "Cholesky",
    "LinAlgError",
    "LinAlgWarning",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "configure",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "qr",
    "release_memory",
    "slogdet",
    "solve",
    "solve_triangular",
]
