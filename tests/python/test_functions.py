"""The Python package beside NumPy and SciPy, on every library of arrays that is installed."""

import importlib
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import scipy.linalg

import tilery

TYPES = ["float32", "float64", "complex64", "complex128"]
LIBRARIES = ["numpy", "fortran", "strided", "torch", "jax", "torch-gpu", "cupy"]


def need(name):
    if os.environ.get("TILERY_REQUIRE_GPU") == "1":
        return importlib.import_module(name)
    return pytest.importorskip(name)


@pytest.fixture(params=LIBRARIES)
def lift(request):
    """Makes an array of one library, or layout, from NumPy's."""
    name = request.param
    if name == "jax":
        jax = need("jax")
        jax.config.update("jax_enable_x64", True)
        return jax.numpy.array
    if name == "cupy":
        return need("cupy").array
    if name.startswith("torch"):
        torch = need("torch")
        return lambda a: torch.tensor(a, device="cuda" if name == "torch-gpu" else "cpu")
    if name == "strided":
        return lambda a: np.repeat(a[::-1], 2, -1)[..., ::2][::-1]
    return lambda a: np.array(a, order="F" if name == "fortran" else "C")


def host(a):
    return a.cpu().numpy() if hasattr(a, "cpu") else a.get() if hasattr(a, "get") else np.asarray(a)


def random(*shape, dtype="float64"):
    generator = np.random.default_rng(sum(shape))
    return (generator.normal(size=shape) + (1j * generator.normal(size=shape) if "complex" in dtype else 0)).astype(
        dtype
    )


def definite(n, dtype="float64"):
    a = random(n, n, dtype=dtype)
    return a @ a.conj().T + n * np.eye(n, dtype=dtype)


def compare(lift, ours, theirs, *arrays, **options):
    """The same results, of the same kind, and the inputs unchanged."""
    given = [lift(a) for a in arrays]
    got, wanted = ours(*given, **options), theirs(*arrays, **options)
    for result, reference in zip(got, wanted, strict=True) if isinstance(wanted, tuple) else [(got, wanted)]:
        assert host(result).dtype == reference.dtype
        assert host(result).shape == reference.shape
        if np.ndim(reference) > 0:
            assert type(result) is type(given[0])
            assert str(getattr(result, "device", "")) == str(getattr(given[0], "device", ""))
        tolerance = 2000 * np.finfo(np.result_type(reference.dtype, np.float32)).eps
        np.testing.assert_allclose(host(result), reference, atol=tolerance * np.max(abs(reference), initial=0), rtol=0)
    for after, before in zip(given, arrays):
        np.testing.assert_array_equal(host(after), before)


@pytest.mark.parametrize("dtype", TYPES)
def test_numpys_functions(lift, dtype):
    a, b = random(9, 9, dtype=dtype), random(9, 2, dtype=dtype)
    for rhs in (b, b[:, 0]):
        compare(lift, tilery.solve, np.linalg.solve, a, rhs)
        compare(lift, tilery.matmul, np.matmul, a[:4], rhs)
        compare(lift, tilery.matmul, np.matmul, a[0], rhs)
        for m, n in ((9, 4), (4, 9)):
            compare(
                lift,
                lambda a, b: tilery.lstsq(a, b)[:2],
                lambda a, b: np.linalg.lstsq(a, b, None)[:2],
                a[:m, :n],
                rhs[:m],
            )
    compare(lift, tilery.inv, np.linalg.inv, a)
    compare(lift, tilery.slogdet, np.linalg.slogdet, a)
    compare(lift, tilery.cholesky, np.linalg.cholesky, definite(9, dtype))
    compare(lift, lambda a: tilery.cholesky(a, upper=True), scipy.linalg.cholesky, definite(9, dtype))
    for mode in ("reduced", "complete", "r"):
        for part in (a[:, :4], a[:4]):
            compare(lift, tilery.qr, np.linalg.qr, part, mode=mode)


@pytest.mark.parametrize("dtype", TYPES)
def test_scipys_functions(lift, dtype):
    a, b, positive = random(9, 9, dtype=dtype), random(9, 2, dtype=dtype), definite(9, dtype)
    compare(lift, tilery.lu_factor, scipy.linalg.lu_factor, a[:, :5])

    def by_lu(module, trans):
        return lambda a, b: module.lu_solve(module.lu_factor(a), b, trans)

    def by_cholesky(module, lower):
        return lambda a, b: module.cho_solve(module.cho_factor(a, lower), b)

    for trans in (0, 1, 2):
        compare(lift, by_lu(tilery, trans), by_lu(scipy.linalg, trans), a, b)
        for lower in (False, True):
            options = {"trans": trans, "lower": lower, "unit_diagonal": lower}
            compare(lift, tilery.solve_triangular, scipy.linalg.solve_triangular, positive / 9, b[:, 0], **options)
            compare(lift, by_cholesky(tilery, lower), by_cholesky(scipy.linalg, lower), positive, b)


@pytest.mark.parametrize("factors", [tilery.Cholesky, tilery.LU, tilery.QR])
def test_factor_objects(lift, factors):
    a = definite(70)
    for b in (random(70), random(70, 2, dtype="complex128")):
        compare(lift, lambda a, b: factors(a).solve(b), np.linalg.solve, a, b)
    compare(lift, lambda a: factors(a).inverse(), np.linalg.inv, a)
    assert factors(lift(a)).slogdet() == pytest.approx(np.linalg.slogdet(a))
    assert 1e-3 < factors(lift(a)).rcond() < 1


def test_stacks_integers_and_empty_arrays(lift):
    stack = random(2, 3, 4, 4)
    compare(lift, tilery.solve, np.linalg.solve, stack, random(3, 4, 2))
    compare(lift, tilery.slogdet, np.linalg.slogdet, stack)
    compare(lift, tilery.inv, np.linalg.inv, np.array([[1, 2], [3, 4]]))
    compare(lift, tilery.solve, np.linalg.solve, random(4, 4, dtype="float32"), random(4, 1, dtype="complex128"))
    for empty in (stack[:0], stack[0, 0, :0, :0]):
        compare(lift, tilery.inv, np.linalg.inv, empty)
    compare(lift, tilery.matmul, np.matmul, np.ones((3, 0)), np.ones((0, 2)))


def test_large_problem_as_a_graph(lift):
    a, b = random(1500, 1500), random(1500)
    assert abs(a @ host(tilery.solve(lift(a), lift(b))) - b).max() < 1e-8


def test_odd_numpy_arrays():
    a = random(5, 5)
    unaligned = np.frombuffer(b"x" + a.tobytes(), offset=1).reshape(5, 5)
    record = np.zeros((5, 5), [("value", "f8"), ("flag", "i1")])
    record["value"] = a
    for odd in (a.tolist(), a.astype(">f8"), unaligned, record["value"], a.view(np.matrix)):
        np.testing.assert_allclose(tilery.inv(odd), np.linalg.inv(a))
    np.testing.assert_allclose(tilery.matmul(np.broadcast_to(a[0], (5, 5)), a), np.tile(a[0] @ a, (5, 1)))
    for wrong in (a.astype(np.longdouble), a.astype(str), np.ma.masked_less(a, 0)):
        with pytest.raises(TypeError):
            tilery.inv(wrong)


@pytest.mark.parametrize("order", "CF")
def test_overwriting_saves_the_copy_unless_the_array_is_read_only(order):
    a = np.array(random(6, 6), order=order)
    original, wanted = a.copy(), scipy.linalg.lu_factor(a)[0]
    a.flags.writeable = False
    np.testing.assert_allclose(tilery.lu_factor(a, overwrite_a=True)[0], wanted)
    np.testing.assert_array_equal(a, original)
    a.flags.writeable = True
    assert tilery.lu_factor(a, overwrite_a=True)[0] is a
    np.testing.assert_allclose(a, wanted)


def test_failures(lift):
    nearly = lift(np.arange(1, 10).reshape(3, 3) / 10)
    zeros, ones = lift(np.zeros((3, 3))), lift(np.ones(3))
    for call in (
        lambda: tilery.solve(nearly, ones),
        lambda: tilery.solve(zeros, ones),
        lambda: tilery.inv(nearly),
        lambda: tilery.inv(nearly[:2]),
        lambda: tilery.lstsq(nearly, ones),
        lambda: tilery.lstsq(nearly * np.nan, ones),
        lambda: tilery.lstsq(lift(np.diag([1, 1, 1e-8])), ones, rcond=1e-3),
        lambda: tilery.cholesky(zeros),
        lambda: tilery.cho_factor(zeros),
        lambda: tilery.solve_triangular(zeros, ones),
        lambda: tilery.Cholesky(zeros),
        lambda: tilery.LU(zeros).solve(ones),
    ):
        with pytest.raises(tilery.LinAlgError):
            call()
    assert tuple(map(float, tilery.slogdet(zeros))) == (0, -np.inf)
    with pytest.warns(tilery.LinAlgWarning):
        factors = tilery.lu_factor(zeros)
    with pytest.raises(tilery.LinAlgError):
        tilery.lu_solve(factors, ones)
    for poison in ([[1, np.inf], [1, 1]], [[0, 0], [0, np.nan]]):
        with pytest.raises(ValueError, match="finite"):
            tilery.lu_factor(lift(np.array(poison)))
    with pytest.raises(ValueError, match="2 rows"):
        tilery.solve(nearly, ones[:2])
    with pytest.raises(ValueError, match="TILERY_DEVICES"):
        tilery.configure(devices="tpu")


def test_badly_scaled_is_not_singular(lift):
    scales = np.array([1e-100, 1, 1e100])
    np.testing.assert_allclose(host(tilery.solve(lift(random(3, 3) * scales), lift(random(3, 3).sum(1)))), 1 / scales)
    np.testing.assert_allclose(
        host(tilery.lstsq(lift(random(5, 3) * scales), lift(random(5, 3).sum(1)))[0]), 1 / scales
    )


def test_other_threads_run_meanwhile():
    a = np.ones((2000, 2000))
    worker = threading.Thread(target=tilery.matmul, args=(a, a))
    tilery.configure(devices="cpu")
    turns = 0
    worker.start()
    while worker.is_alive():
        turns += 1
        time.sleep(1e-4)
    tilery.configure(devices="all")
    assert turns > 20


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_waits_for_the_producers_stream(library):
    xp = need(library)
    stream = xp.cuda.Stream() if library == "torch" else xp.cuda.Stream(non_blocking=True)
    with xp.cuda.stream(stream) if library == "torch" else stream:
        a = xp.ones((4096, 4096), dtype=xp.float64, **({"device": "cuda"} if library == "torch" else {}))
        tilery.matmul(a[:2], a)
        for _ in range(20):
            a[...] = a @ a / a[0, 0] / 2048
        assert float(tilery.matmul(a[0], a[0])) == 2.0**52


@pytest.mark.parametrize("imports", ["torch, tilery", "tilery, torch"])
def test_beside_pytorch(imports):
    need("torch")
    work = "a = 2 * torch.eye(2000, device='cuda').double(); print(int((tilery.inv(a) @ a).sum()))"
    assert subprocess.check_output([sys.executable, "-c", f"import {imports}; {work}"], text=True) == "2000\n"
