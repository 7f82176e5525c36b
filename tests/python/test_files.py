"""The command line's files, beside NumPy's and SciPy's readers and writers."""

import gzip
import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.linalg

A = np.array([[4.5, -1, 0], [2, 1500.25, 3], [0.125, 8, 1]])


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return subprocess.run(["tilery", *map(str, arguments)], capture_output=True, text=True, check=False)


def read_back(path, rows):
    """What Tilery reads, as the solution of I X = B."""
    np.save("identity.npy", np.eye(rows))
    done = run("solve", "identity.npy", path, "-o", "x.npy")
    assert done.returncode == 0, done.stderr
    return np.load("x.npy")


def refusal(name, content):
    Path(name).write_bytes(content)
    done = run("solve", name)
    assert done.returncode == 2
    return done.stderr


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "c8", ">c16", "i1", ">i2", "u4", "i8", "?"])
@pytest.mark.parametrize("order", "CF")
def test_npy(dtype, order):
    values = np.arange(6).reshape(3, 2) * (1 - 2j if "c" in dtype else -1 if "i" in dtype else 1)
    for a in (np.array(values, dtype, order=order), values[:, 1].astype(dtype)):
        np.save("b.npy", a)
        got = read_back("b.npy", 3)
        assert got.shape == a.shape
        np.testing.assert_array_equal(got, a)


def test_broken_npy():
    np.save("a.npy", A)
    whole = Path("a.npy").read_bytes()
    for content, message in [
        (whole[:-1], "cut short"),
        (gzip.compress(whole)[:-9], "cut short"),
        (whole + whole, "just one"),
        (whole.replace(b"(3, 3), }      ", b"(900000, 90000)"), "this machine has"),
        (whole.replace(b"(3, 3), }", b"(3, 3, 1)"), "3 dimensions"),
        (whole.replace(b"<f8", b"<f2"), "<f2"),
        (whole[:-8] + np.array(np.nan).tobytes(), "[2, 2] is not finite"),
    ]:
        assert message in refusal("a.npy", content)


@pytest.mark.parametrize(
    "text",
    [
        "4.5,-1,0\n2,1500.25,3\n0.125,8,1",
        '\ufeffResults\r\n\r\nx;y;z\r\n4,5;-1;0\r\n2;1500,25;3\r\n;;\r\n"0,125";8;1\r\n',
        "4.5D0\t-1\t0\t\r2\t1.50025E3\t3\t\r.125\t+8\t1\t\r",
        "# saved by savetxt, 3 x 3\n 4.5     -1 0\n 2 1500.25  3\n 0.125    8 1\n",
        ",a,b,c\nid,,,\n7,4.5,-1,0\n8,2,1500.25,3\n9,0.125,8,1\t\n\t\n",
        ",0,1,2\n0,4.5,-1,0\n1,2,1500.25,3\n2,0.125,8,1\n",
        '"","V1","V2","V3"\n"a",4.5,-1,0\n"b",2,1500.25,3\n"c",0.125,8,1\n',
    ],
)
def test_csv(text):
    Path("b.csv").write_bytes(text.encode())
    np.testing.assert_array_equal(read_back("b.csv", 3), A)


def test_broken_or_ambiguous_csv():
    for content, message in [
        (b"1,2\r\n3\r\n", "line 2: the row has 1 value(s)"),
        (b"1,2,3\n4,,6\n", 'line 2: the value is ""'),
        (b"1,2x\n3,4\n", 'line 1: the value is "2x"'),
        (b"#DIV/0!,2\n3,4\n", "line 1"),
        ("\u22121,\u22122\n3,5\n7,1\n".encode(), "line 1"),
        (b"a,b\nNA,#N/A\n1,2\n3,5\n", "line 2"),
        (b"Matrix,3\n1,2\n3,5\n", "title"),
        (b"1,2\nnan,4\n", "finite"),
        (b'1,2\n3,"4\n', "quotation mark"),
        (b"1,500;2\n3;4\n", "decimal comma or separate thousands"),
        (b"1,5;2.000\n3;4\n", "decimal comma or separate thousands"),
        (b"0,1,2\n1,0,0\n0,1,0\n0,0,1\n", "a header or data"),
        ("1,2\n3,4\n".encode("utf-16"), "UTF-16"),
        (b"", "no numbers"),
    ]:
        assert message in refusal("a.csv", content)


def test_gzip_both_ways():
    scipy.io.mmwrite("a.mtx", A)
    Path("a.mtx.gz").write_bytes(gzip.compress(Path("a.mtx").read_bytes()))
    assert run("solve", "a.mtx.gz", "a.mtx", "-o", "x.mtx.gz").returncode == 0
    np.testing.assert_allclose(scipy.io.mmread("x.mtx.gz"), np.eye(3), atol=1e-13)
    assert sorted(os.listdir()) == ["a.mtx", "a.mtx.gz", "x.mtx.gz"]
    assert "cannot write" in run("solve", "a.mtx", "-o", "missing/x.mtx").stderr


def test_output_keeps_permissions_links_and_logs():
    np.save("a.npy", A)
    Path("x.mtx").touch(0o600)
    Path("link.mtx").symlink_to("missing.mtx")
    script = "echo first >log; for x in x.mtx link.mtx /dev/stdout; do tilery solve a.npy -o $x >>log; done"
    subprocess.run(script, shell=True, check=True)
    assert Path("x.mtx").stat().st_mode & 0o777 == 0o600
    assert Path("missing.mtx").read_text() == Path("x.mtx").read_text()
    log = Path("log").read_text()
    assert log.startswith("first\n") and log.endswith(Path("x.mtx").read_text())


def test_outside_matrix_market_files():
    files = sorted(Path(os.environ.get("TILERY_TEST_DATA", "absent"), "matrix-market").glob("*.mtx"))
    if not files:
        pytest.skip("TILERY_TEST_DATA names no folder with matrix-market/")
    for path in files:
        tidy = "\n".join(" ".join(line.split()) for line in path.read_text().splitlines() if line.strip())
        Path("tidy.mtx").write_text("%%" + tidy.lstrip("%") + "\n")
        wanted = scipy.io.mmread("tidy.mtx")
        wanted = wanted.toarray() if hasattr(wanted, "toarray") else wanted
        np.testing.assert_array_equal(read_back(path, len(wanted)), wanted, err_msg=path.name)


def test_factor():
    np.save("general.npy", A)
    np.save("definite.npy", A @ A.T)
    np.save("tall.npy", A[:, :2] + 1j)
    for name, method in [("general", "lu"), ("definite", "cholesky"), ("tall", "qr")]:
        assert json.loads(run("factor", f"{name}.npy", "-o", f"{method}.npy", "--json").stdout)["method"] == method
    lu, pivots = scipy.linalg.lu_factor(A)
    (qr, tau), _ = scipy.linalg.qr(A[:, :2] + 1j, mode="raw")
    for name, wanted in [
        ("lu", lu),
        ("lu.pivots", pivots + 1),
        ("qr", qr),
        ("qr.tau", tau),
        ("cholesky", np.linalg.cholesky(A @ A.T)),
    ]:
        np.testing.assert_allclose(np.load(f"{name}.npy"), wanted, rtol=1e-9)

    np.save("indefinite.npy", [[1, 2], [2, 1]])
    assert json.loads(run("factor", "indefinite.npy", "--json").stdout)["logabsdet"] == pytest.approx(np.log(3))
    assert run("factor", "indefinite.npy", "--method", "cholesky", "-o", "no.npy").returncode == 1
    assert run("factor", "general.npy", "--method", "cholesky", "-o", "no.npy").returncode == 2
    np.save("huge.npy", [[1e308, 1e308], [-1e308, 1e308]])
    assert run("factor", "huge.npy", "-o", "no.npy").returncode == 1
    assert not Path("no.npy").exists()


def test_info(monkeypatch):
    monkeypatch.setenv("TILERY_DEVICES", "cpu")
    small, large = (json.loads(run("info", "--json", "--size", n).stdout) for n in (10, 5000))
    assert 1 <= small["cores"] <= os.cpu_count()
    assert (small["plan"]["graph"], large["plan"]["graph"], large["plan"]["workers"]) == (False, True, "cpu")
    assert "in tiles of" in run("info").stdout


def test_progress_bar_only_in_a_terminal():
    terminal, errors = pty.openpty()
    slowly = "(printf '%%%%MatrixMarket matrix array real general\\n1 1\\n%70000s\\n'; sleep 1; echo 2) | tilery solve /dev/stdin"
    subprocess.run(slowly, shell=True, stderr=errors, stdout=subprocess.DEVNULL, check=True)
    os.write(errors, b"end")
    assert b"reading [" in os.read(terminal, 10000)
    assert subprocess.run(slowly, shell=True, capture_output=True, check=True).stderr == b""
