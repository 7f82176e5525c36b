"""The command line."""

import argparse
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from .calls import last_call
from .graph import NODE_LIMIT, graph
from .projection import project
from .results import read_results
from .summary import summary
from .text import InputError, printable
from .trace import Trace, read_trace

COMMANDS = {
    "speed": (
        "Plot speed against n.",
        (
            "Each routine has a panel, with a line for each setting that varies. It shows the peers' times over Tilery's, "
            "or Tilery's time if there are no peers. Repeated cases give their median."
        ),
    ),
    "scaling": (
        "Plot GFLOP/s against cores.",
        (
            "Cores are workers times ranks. Strong and weak scaling have separate panels. The ideal line starts from "
            "Tilery's best rate on the fewest cores."
        ),
    ),
    "timeline": ("Plot what each worker did when.", "Tasks are coloured by codelet."),
    "graph": (
        "Write the task graph for Graphviz.",
        (
            "The critical path is bold. A dashed edge is a wait for a reader, and passes no data. Edges that others imply "
            f"are left out. The limit is {NODE_LIMIT} tasks and messages."
        ),
    ),
    "summary": (
        "Sum up busy time, bytes moved and the critical path.",
        "GPU tasks that run together share that time equally. Copies to and from a GPU are not on the critical path.",
    ),
    "project": (
        "Project bounds on the time for more GPUs and servers.",
        (
            "The trace must be of one rank and one GPU. Tasks of an ordinary call span whole tile columns, and cannot be "
            "split by row. A distributed call on one rank gives the finer graph, as its tasks are single tiles, except "
            "for LU's panel."
        ),
    ),
}
PLOTS = ("speed", "scaling", "timeline")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        options = _parser().parse_args(arguments)
        inputs = options.results if "results" in options else [options.trace]
        if options.output and options.output.exists() and any(map(options.output.samefile, inputs)):
            raise InputError(f"{options.output}: the output would overwrite an input")
        if options.command in PLOTS:
            _plot(options)
        else:
            _write(options)
    except (InputError, OSError) as error:
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        print(f"report: {printable(message)}", file=sys.stderr)
        return 2
    return 0


def _plot(options: argparse.Namespace) -> None:
    # Matplotlib is slow to load, so the other commands do without it.
    from .plotting import save
    from .scaling import scaling
    from .speed import speed
    from .timeline import timeline

    if options.command == "timeline":
        figure = timeline(_trace(options), options.start, options.end)
    else:
        rows = read_results(options.results, options.where)
        figure = speed(rows, options.rate) if options.command == "speed" else scaling(rows)
    save(figure, options.output)


def _write(options: argparse.Namespace) -> None:
    trace = _trace(options)
    if options.command == "project":
        text = project(trace, options.gpus_a_server, options.link, options.network)
    else:
        text = graph(trace) if options.command == "graph" else summary(trace)
    if options.output:
        options.output.write_text(text, encoding="utf-8")
    else:
        sys.stdout.buffer.write(text.encode())


def _trace(options: argparse.Namespace) -> Trace:
    trace = read_trace(options.trace)
    return trace if options.last is None else last_call(trace, options.last)


def _parser() -> Parser:
    parser = Parser(prog="report", description="Turns Tilery's results and traces into pictures and summaries.")
    commands = parser.add_subparsers(dest="command", required=True)
    add = {}
    for name, (brief, details) in COMMANDS.items():
        add[name] = option = commands.add_parser(name, help=brief, description=f"{brief} {details}").add_argument
        if name in PLOTS:
            option("-o", "--output", type=_picture, required=True, metavar="FILE", help="the picture: .svg or .png")
        else:
            option("-o", "--output", type=_document, metavar="FILE", help="the text (default: standard output)")
        if name in ("speed", "scaling"):
            option("results", type=Path, nargs="+", metavar="RESULTS.csv", help="from tilery-bench --csv")
            choice = "keep the rows with one of these values, as in routine=potrf,getrf; may be repeated"
            option("--where", type=_choice, action="append", default=[], metavar="COLUMN=VALUES", help=choice)
        else:
            option("trace", type=Path, metavar="TRACE.json", help="from a run with TILERY_TRACE")
            option("--last", metavar="ROUTINE", help="keep only each rank's last call of this routine")
    add["speed"]("--rate", action="store_true", help="plot TFLOP/s, for the rows that have flops")
    add["timeline"]("--from", dest="start", type=_time, default=0, metavar="MS", help="the start of the window")
    add["timeline"]("--to", dest="end", type=_time, metavar="MS", help="its end; both count from the first event kept")
    add["project"]("--gpus-a-server", type=_gpus, default=4, metavar="N", help="for several servers (default: 4)")
    add["project"]("--link", type=_rate, metavar="GB/s", help="a GPU's link (default: measured from the uploads)")
    add["project"]("--network", type=_rate, default=25, metavar="GB/s", help="a server's network link (default: 25)")
    return parser


def _picture(text: str) -> Path:
    if Path(text).suffix.lower() not in (".svg", ".png"):
        raise argparse.ArgumentTypeError(f"'{text}' must end in .svg or .png")
    return Path(text)


def _document(text: str) -> Path:
    if Path(text).suffix.lower() in (".svg", ".png"):
        raise argparse.ArgumentTypeError("this command writes text; to draw a graph, pipe it into dot -Tsvg")
    return Path(text)


def _choice(text: str) -> tuple[str, list[str]]:
    column, equals, values = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' must have the form COLUMN=VALUES")
    return column, values.split(",")


def _within(text: str, least: float, most: float) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not least <= value <= most:
        raise argparse.ArgumentTypeError(f"'{text}' must be a number from {least:g} to {most:g}")
    return value


def _time(text: str) -> float:
    return _within(text, 0, 1e12)


def _rate(text: str) -> float:
    return _within(text, 1e-6, 1e6)


def _gpus(text: str) -> int:
    if not (count := _within(text, 1, 1024)).is_integer():
        raise argparse.ArgumentTypeError(f"'{text}' must be a whole number")
    return int(count)
