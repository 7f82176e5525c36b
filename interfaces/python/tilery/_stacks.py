"""NumPy's linear algebra takes stacks of matrices in the last two dimensions."""

from collections.abc import Callable

import numpy as np

from ._arrays import Array, Kind


def over_stacks(function: Callable[..., tuple[Array, ...]], kind: Kind, *arrays: Array) -> tuple[Array, ...]:
    """Calls ``function`` on each set of matrices, broadcasting, and stacks each of its results."""
    if min(a.ndim for a in arrays) < 2:
        raise np.linalg.LinAlgError("an array has fewer than two dimensions, but must be a matrix or a stack of them")
    stack = np.broadcast_shapes(*(tuple(a.shape[:-2]) for a in arrays))
    if not stack:
        return function(*arrays)
    if 0 in stack:  # only the shapes of the results are wanted
        samples = function(*(kind.convert(np.eye(*a.shape[-2:])) for a in arrays))
        return tuple(kind.xp.broadcast_to(sample, stack + tuple(sample.shape)) for sample in samples)
    whole = [kind.xp.broadcast_to(a, stack + tuple(a.shape[-2:])) for a in arrays]
    results = zip(*(function(*(a[index] for a in whole)) for index in np.ndindex(stack)))
    return tuple(kind.xp.stack(parts).reshape(stack + tuple(parts[0].shape)) for parts in results)
