"""scripts/report, on small traces and results whose answers are worked out by hand. Times here are in ms."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from report.cli import main
from report.results import read_results
from report.scaling import scaling
from report.speed import speed
from report.timeline import timeline
from report.trace import read_trace

MB = 10**6  # 1 ms at 1 GB/s
RESULTS = """routine,type,m,n,memory,ms,peer,peer_ms,plain_ms,tile,flops
getrf,d,200,200,pageable,4,cuSOLVER,12,20,0,8e9
getrf,d,100,100,pageable,1,cuSOLVER,2,8,0,1e9
getrf,d,100,100,pageable,2,cuSOLVER,2,,64,1e9
"""


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def report(capsys):
    def run(command):
        assert main(command.split()) == 0
        return capsys.readouterr().out

    return run


def event(cat, name, start, end, rank=0, lane=0, **args):
    times = {"ts": 1000 * start, "dur": 1000 * (end - start)}
    return {"ph": "X", "cat": cat, "name": name, "pid": rank, "tid": lane, "args": args} | times


def write_trace(events, lanes=("core 0",)):
    names = [{"ph": "M", "name": "thread_name", "pid": 0, "tid": i, "args": {"name": n}} for i, n in enumerate(lanes)]
    Path("t.json").write_text(json.dumps({"traceEvents": names + events}))


def results(text):
    Path("r.csv").write_bytes(text.encode())
    return read_results([Path("r.csv")])


def table_rows(text):
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("|"))
    return {row[0]: row[1:] for row in rows}


def lines(axes):
    return {line.get_label(): line.get_xydata().tolist() for line in axes.lines if line.get_label()[0] != "_"}


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


TWO_RANKS = [
    event("cpu", "potrf (0, 0)", 0, 2, id=1, needs=[0]),
    event("send", "send", 3, 5, lane=1, id=2, needs=[1], peer=1, tag=7, bytes=4096),
    event("help", "help", 2, 3),
    event("receive", "receive", 0, 6, rank=1, lane=1, id=1, peer=0, tag=7, bytes=4096),
    event("cpu", "gemm (1, 1)", 0, 4, rank=1, id=2),
    event("cpu", "gemm (1, 0)", 6, 9, rank=1, id=3, needs=[1, 2]),
    event("cpu", "trsm (1, 1)", 9, 10, rank=1, id=4, needs=[2], after=[3]),
]


def test_summary_across_ranks(report):
    write_trace(TWO_RANKS, ["core 0", "send", "core 1"])
    text = report("summary t.json")
    assert "Critical path: 9.000 ms, 90.0%" in text  # 2 for potrf, 3 for the message, 3 for gemm, 1 for trsm
    rows = table_rows(text)
    assert rows["rank 0, core 0"] == ["3.000", "7.000", "30.0%"]
    assert rows["rank 0, core 1"] == ["0.000", "10.000", "0.0%"]
    assert rows["rank 0, send"] == ["1", "4,096"]
    assert rows["gemm on CPU"] == ["2", "7.000", "53.8%", "-", "3.000"]


def test_streams_share_their_gpu(report):
    tasks = [event("gpu", "a", 0, 4, id=1, flops=3e9), event("gpu", "b", 2, 8, lane=1, id=2)]
    write_trace(
        [*tasks, event("gpu", "c", 0, 10, lane=2, id=3)], ["GPU 0 stream 0", "GPU 0 stream 1", "GPU 1 stream 0"]
    )
    rows = table_rows(report("summary t.json"))
    assert rows["GPU 0, any stream"] == ["8.000", "2.000", "80.0%"]
    assert rows["a on GPU"] == ["1", "3.000", "16.7%", "1000.0", "0.000"]


def test_last_call_keeps_its_late_tasks_and_no_others(report):
    calls = [event("call", name, at, at + 1, lane=2) for name, at in [("potrf", 0), ("potrf", 10), ("gemm", 20)]]
    tasks = [
        event("cpu", "earlier", 11, 12, id=1),
        event("cpu", "earlier", 1, 2, id=2),
        event("cpu", "own", 21, 25, id=3),
        event("cpu", "own", 12, 13, id=4),
        event("cpu", "later", 22, 30, lane=1, id=5),
    ]
    write_trace(calls + tasks + [event("upload", "up", at, at + 1, lane=3, bytes=at) for at in (3, 14, 26)])
    text = report("summary t.json --last potrf")
    assert "Time taken: 15.000 ms" in text and "earlier" not in text and "later" not in text
    assert table_rows(text)["upload"] == ["1", "14"]


def test_graph_drops_implied_edges_and_marks_the_critical_path(report):
    write_trace(TWO_RANKS)
    dot = report("graph t.json")
    names = dict(re.findall(r'(n\d+) \[label="(.*?)"', dot))
    edges = re.findall(r"(n\d+) -> (n\d+)(.*)", dot)
    assert {(names[a], names[b]): ("penwidth" in style, "dashed" in style) for a, b, style in edges} == {
        ("potrf (0, 0)", "send"): (True, False),
        ("send", "receive"): (True, False),
        ("receive", "gemm (1, 0)"): (True, False),
        ("gemm (1, 1)", "gemm (1, 0)"): (False, False),
        ("gemm (1, 0)", "trsm (1, 1)"): (True, True),
    }
    assert dot.count('subgraph "cluster') == 2


def test_projection_of_a_broadcast(report):
    """A task of 1 ms writes 2 MB, which two tasks of 1 ms read in each of eight columns."""
    root = event("gpu", "root", 4, 5, id=0, row=0, col=0, bytes=2 * MB)
    readers = [event("gpu", "read", 5 + i, 6 + i, id=1 + i, needs=[0], row=i % 2, col=i // 2) for i in range(16)]
    write_trace([event("upload", "up", 0, 4, lane=1, bytes=8 * MB), root, *readers])
    rows = table_rows(report("project t.json --network 0.5 --gpus-a-server 2"))
    assert rows["1 GPU"] == ["17.000", "2.000", "4.000", "0.000", "1.24x", "GPU work"]
    assert rows["2 GPUs"] == ["9.000", "3.000", "3.000", "0.000", "2.33x", "GPU work"]
    assert rows["2 servers (1 x 2), 4 GPUs"] == ["5.000", "6.000", "2.000", "4.000", "3.50x", "Critical path"]
    assert rows["4 servers (2 x 2), 8 GPUs"] == ["3.000", "6.000", "1.500", "12.000", "1.75x", "Network"]
    assert table_rows(report("project t.json --link 0.1"))["2 GPUs"][2:] == ["60.000", "0.000", "0.35x", "GPU link"]


def test_timeline_window():
    write_trace(TWO_RANKS)
    figure = timeline(read_trace(Path("t.json")), 7, 9.5)
    assert [text.get_text() for text in figure.legends[0].texts] == ["gemm", "trsm"]
    bars = [bar.get_extents() for kind in figure.axes[0].collections for bar in kind.get_paths()]
    assert [(bar.x0, bar.x1, round(bar.y0)) for bar in bars] == [(7, 9, 2), (9, 9.5, 2)]


def test_a_long_timeline_is_small(report):
    write_trace([event("cpu", "gemm", i, i + 1, id=i) for i in range(3000)])
    report("timeline t.json -o t.svg")
    assert Path("t.svg").stat().st_size < 50_000


def test_names_stay_text(report):
    name = '_$x^$ <b>"\\N&lt;'
    write_trace([event("cpu", name, 0, 1, id=1)], ["a|\0b"])
    assert r'label="_$x^$ <b>\"\\N&amp;lt;"' in report("graph t.json")
    assert r"| a\| b " in report("summary t.json")
    report("timeline t.json -o t.svg")
    assert {name, "a| b"} <= set(svg_texts("t.svg"))


def test_speed_has_a_line_for_each_setting():
    assert lines(speed(results(RESULTS), rate=False).axes[0]) == {
        "tile automatic, against cuSOLVER": [[100, 2], [200, 3]],
        "tile automatic, against plain cudaMemcpy": [[100, 8], [200, 5]],
        "tile 64, against cuSOLVER": [[100, 1]],
    }
    assert lines(speed(results(RESULTS), rate=True).axes[0])["Tilery, tile automatic"] == [[100, 1], [200, 2]]


def test_speed_without_peers_gives_median_times():
    rows = results("routine,n,ms\npotrf,8,1\npotrf,8,9\npotrf,8,2\n")
    assert lines(speed(rows, rate=False).axes[0]) == {"Tilery": [[8, 2]]}


def test_scaling():
    rows = results("""routine,n,ms,peer,peer_ms,workers,ranks,scaling,flops
        potrf,100,8,ScaLAPACK,16,1,1,strong,8e6
        potrf,100,4,ScaLAPACK,8,2,2,strong,8e6
        potrf,100,8,,,1,1,weak,8e6
        potrf,200,16,,,8,1,weak,64e6
        potrf,200,32,,,8,1,strong,64e6""")
    strong, weak = scaling(rows).axes
    assert lines(strong) == {
        "Tilery, n = 100": [[1, 1], [4, 2]],
        "ScaLAPACK, n = 100": [[1, 0.5], [4, 1]],
        "Tilery, n = 200": [[8, 2]],
        "ideal": [[1, 1], [8, 8]],
    }
    assert lines(weak)["Tilery"] == [[1, 1], [8, 4]]


def test_results_as_saved_by_a_spreadsheet_give_the_same_file(report):
    saved = RESULTS.replace("\n", "\r\n,,\r\n\r\n").replace("peer_ms", "Peer Ms")
    for name, text in {"clean": RESULTS, "saved": "\ufeff\r\n" + saved}.items():
        results(text)
        report(f"speed r.csv --where tile=0 -o {name}.svg")
    assert Path("clean.svg").read_bytes() == Path("saved.svg").read_bytes()
    assert "against cuSOLVER" in svg_texts("clean.svg")


@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ("summary missing", "", "missing: No such file"),
        ("summary in", '{"traceEvents": [', "not JSON"),
        ("summary in", "[]", "no list traceEvents"),
        ("summary in", [], "no events"),
        ("summary in", [event("CPU", "a", 0, 1, id=1)], "cat must be one of"),
        ("summary in", [event("cpu", "a", 1, 0, id=1)], "event 1: dur must"),
        ("summary in", [event("cpu", "a", 0, 1, id=1, needs=2)], "needs must"),
        ("summary in", [event("cpu", "a", 0, 1, id=1, needs=[1])], "cycle"),
        ("summary in", [event("cpu", "a", 0, 1, id=1)] * 2, "several nodes with id 1"),
        ("summary in --last getrf", [event("call", "potrf", 0, 1)], "its calls are: potrf"),
        ("summary in -o in", TWO_RANKS, "overwrite"),
        ("graph in", [event("cpu", "a", 0, 1, id=i) for i in range(2001)], "limit is 2000"),
        ("timeline in --from 11 -o a.svg", TWO_RANKS, "no event lies"),
        ("project in", TWO_RANKS, "one rank and one GPU"),
        ("project in", [event("gpu", "a", 0, 1, id=1)], "--link"),
        ("project in --network 0", TWO_RANKS, "must be a number"),
        ("speed in -o a.jpg", RESULTS, ".svg or .png"),
        ("speed in -o a.svg", "routine;n;ms\n", "separated by commas"),
        ("speed in -o a.svg", "routine,n,ms\npotrf,8,nan\n", "line 2: ms must"),
        ("speed in -o a.svg", "routine,n,ms\npotrf,8,1,5\n", "line 2: 4 cells"),
        ("speed in -o a.svg --where tile=1", RESULTS, "no row is left"),
        ("scaling in -o a.svg", RESULTS, "no row has workers"),
    ],
)
def test_bad_input(command, content, message, capsys):
    Path("in").write_text(content if isinstance(content, str) else json.dumps({"traceEvents": content}))
    assert main(command.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_script_keeps_the_working_directory():
    write_trace(TWO_RANKS)
    script = Path(__file__).parents[2] / "scripts/report"
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    subprocess.run([script, "summary", "t.json", "-o", "out.md"], check=True, env={"PATH": path})
    assert Path("out.md").read_text().startswith("Time taken: 10.000 ms")
