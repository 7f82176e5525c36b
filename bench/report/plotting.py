"""What all pictures share: the style, panels of lines, and the file."""

import math
import statistics
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import offset_copy

from .text import InputError

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b")
MARKERS = "osD^vP"  # One fewer than the colours, so that no pair comes again for long.
LINE_LIMIT = 42
PANEL_LIMIT = 60
AXIS_DIGITS = 36  # that fit side by side under a panel
LEGEND_LETTERS = 50
LEGEND_ROW = 0.19  # inches

matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 11,
        "grid.color": "#dddddd",
        "legend.fontsize": 9,
        "legend.frameon": False,
        "lines.markersize": 4.5,
        "savefig.dpi": 150,
        "svg.fonttype": "none",
        "svg.hashsalt": "tilery",
        "text.parse_math": False,
    }
)


def panels(count: int, title: str) -> tuple[Figure, list[Axes]]:
    if count > PANEL_LIMIT:
        raise InputError(f"the plot would have {count} panels, and the limit is {PANEL_LIMIT}: choose with --where")
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(6, 4.6 * columns), 3.2 * rows), layout="constrained")
    if title:
        figure.suptitle(title, fontsize=11)
    grid = figure.add_gridspec(rows, columns)
    return figure, [figure.add_subplot(grid[divmod(index, columns)]) for index in range(count)]


def medians(points: Iterable[tuple[float, float]]) -> dict[float, float]:
    """The median y at each x, with x rising."""
    samples = defaultdict(list)
    for x, y in points:
        samples[x].append(y)
    return {x: statistics.median(samples[x]) for x in sorted(samples)}


def draw_line(axes: Axes, points: dict[float, float], label: str, look: int, dashed: bool = False) -> None:
    """Lines with the same look have the same colour and marker."""
    if look >= LINE_LIMIT:
        raise InputError(f"a panel would have over {LINE_LIMIT} lines: choose with --where")
    colour = COLOURS[look % len(COLOURS)]
    axes.plot(
        list(points),
        list(points.values()),
        label=label,
        color=colour,
        marker=MARKERS[look % len(MARKERS)],
        markerfacecolor="white" if dashed else colour,
        linestyle="--" if dashed else "-",
    )


def log_x(axes: Axes, values: Iterable[float]) -> None:
    """A logarithmic x axis, with ticks at those of the values that leave room for their labels."""
    rising = sorted(set(values))
    gap = (rising[-1] / rising[0]) ** ((len(f"{rising[-1]:.0f}") + 1) / AXIS_DIGITS)
    ticks: list[float] = []
    for value in sorted(rising, key=lambda value: not math.log2(value).is_integer()):  # powers of two first
        if all(max(value / tick, tick / value) >= gap for tick in ticks):
            ticks.append(value)
    axes.set_xscale("log")
    if len(rising) == 1:
        axes.set_xlim(rising[0] / 2, rising[0] * 2)
    axes.xaxis.set_major_locator(FixedLocator(sorted(ticks)))
    _plain_labels(axes.xaxis)


def log_y(axes: Axes) -> None:
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    _plain_labels(axes.yaxis)


def add_legends(figure: Figure) -> None:
    """Puts each panel's legend under it, where it hides no line, and makes the figure taller for them."""
    heights: dict[int, int] = defaultdict(int)
    for axes in figure.axes:
        lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
        labels = [textwrap.fill(str(line.get_label()), LEGEND_LETTERS) for line in lines]
        below = offset_copy(axes.transAxes, figure, x=-30, y=-32, units="points")
        axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(0, 0), bbox_transform=below, handlelength=3)
        axes.grid(axis="y")
        place = axes.get_subplotspec()
        row = place.rowspan.start if place else 0
        heights[row] = max(heights[row], sum(label.count("\n") + 1 for label in labels))
    figure.set_figheight(figure.get_figheight() + LEGEND_ROW * sum(heights.values()))


def save(figure: Figure, path: Path) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix.lower() == ".svg" else None)


def _plain_labels(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
    axis.set_minor_locator(NullLocator())
