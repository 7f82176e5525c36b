"""The colours of events, which the timeline and the graph share."""

from collections import defaultdict
from itertools import cycle

from .trace import TASKS, Trace

# Light enough to lie under black text. The first six are from Okabe and Ito's palette for colour-blind readers.
CODELETS = (
    *("#56b4e9", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#f0e442"),
    *("#9c8ade", "#a6d854", "#b8906a", "#7fe0d4", "#ffb3a7", "#4f86d9"),
)
OTHERS = {
    "help": "#c6dbef",
    "upload": "#1f3a6e",
    "download": "#7a1f3d",
    "pack": "#8c8c64",
    "send": "#8f8f8f",
    "receive": "#bdbdbd",
    "call": "#e3e3e3",
}


def colours(trace: Trace) -> dict[str, str]:
    """A colour for each kind of event, with the codelets first and in the order of their time."""
    times: dict[str, float] = defaultdict(float)
    for node in trace.nodes:
        if node.category in TASKS:
            times[node.kind] += node.duration
    return dict(zip(sorted(times, key=lambda kind: (-times[kind], kind)), cycle(CODELETS))) | OTHERS
