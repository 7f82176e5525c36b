"""A trace's events as bars, with a lane for each worker, stream and direction of transfer."""

import statistics
from collections import defaultdict
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .colours import colours
from .plotting import LEGEND_ROW
from .text import InputError, milliseconds
from .trace import Trace

WIDTH = 10  # inches
LANE_HEIGHT = 0.2
TALLEST = 40  # Lanes get thinner past this height.
BAR = 0.4  # half a bar's height, in lanes
VECTOR_LIMIT = 500  # More bars than these take less room as an image.
LEGEND_COLUMNS = 5
LEGEND_LIMIT = 40


def timeline(trace: Trace, start: float, end: float | None) -> Figure:
    """The events from start to end, in ms since the first one."""
    end = trace.duration / 1e3 if end is None else end
    rows = {lane: row for row, lane in enumerate(trace.lanes)}
    bars = defaultdict(list)
    calls = []
    for event in trace.events:
        left, right = max(start, (event.start - trace.start) / 1e3), min(end, (event.end - trace.start) / 1e3)
        if left < right:
            top, bottom = rows[event.lane] - BAR, rows[event.lane] + BAR
            bars[event.kind].append(((left, top), (right, top), (right, bottom), (left, bottom)))
            if event.category == "call" and right - left > (end - start) * (len(event.name) + 1) / 100:  # It fits.
                calls.append(((left + right) / 2, rows[event.lane], event.name))
    if not bars:
        raise InputError(f"no event lies from {start:g} to {end:g} ms; the trace has {milliseconds(trace.duration)} ms")

    fills = {kind: colour for kind, colour in colours(trace).items() if kind in bars}
    named = list(fills)[:LEGEND_LIMIT]
    lane_height = min(LANE_HEIGHT, TALLEST / len(rows))
    font_size = 40 * lane_height
    height = 1 + lane_height * len(rows) + LEGEND_ROW * len(named) / LEGEND_COLUMNS
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    axes = figure.add_subplot(xlim=(start, end), ylim=(len(rows) - 0.5, -0.5), xlabel="Time, ms")
    axes.ticklabel_format(axis="x", useOffset=False)
    many = sum(map(len, bars.values())) > VECTOR_LIMIT
    for kind, colour in fills.items():
        # White edges part the tasks, but would hide a kind whose bars are thin. Without snapping, a bar narrower than
        # a pixel still tints it.
        wide = statistics.median(bar[1][0] - bar[0][0] for bar in bars[kind]) > (end - start) / 250
        shapes = PolyCollection(bars[kind], facecolor=colour, edgecolor="white", linewidth=0.3 if wide else 0)
        shapes.set(snap=False, rasterized=many)
        axes.add_collection(shapes, autolim=False)
    for x, y, name in calls:
        axes.text(x, y, name, ha="center", va="center", fontsize=font_size)
    _label_lanes(axes, trace, font_size)
    patches = [Patch(color=fills[kind]) for kind in named]
    figure.legend(patches, named, loc="outside upper center", ncols=min(len(named), LEGEND_COLUMNS))
    return figure


def _label_lanes(axes: Axes, trace: Trace, font_size: float) -> None:
    """Names the lanes, or only each rank's first where they are too thin, and rules off the ranks."""
    labels = {row: trace.label(lane.rank, name) for row, (lane, name) in enumerate(trace.lanes.items())}
    firsts = [row for row, (above, lane) in enumerate(pairwise(trace.lanes), 1) if above.rank != lane.rank]
    shown = list(labels) if font_size >= 4 else [0, *firsts]
    axes.set_yticks(shown, [labels[row] for row in shown], fontsize=font_size if font_size >= 4 else 6)
    axes.tick_params(axis="y", length=0)
    for row in firsts:
        axes.axhline(row - 0.5, color="black", linewidth=0.6)
