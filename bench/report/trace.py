"""Reads a trace in Chrome's trace-event JSON. Times are in microseconds."""

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .text import InputError, printable, read_text

TASKS = ("cpu", "gpu")
MESSAGES = ("send", "receive")
COPIES = ("upload", "download")
NODES = TASKS + MESSAGES
CATEGORIES = (*NODES, *COPIES, "help", "pack", "call")
LARGEST = 2**64


class Lane(NamedTuple):
    rank: int
    thread: int


@dataclass(slots=True, eq=False)
class Event:
    lane: Lane
    category: str
    name: str
    start: float
    end: float
    bytes: float = 0
    flops: float = 0
    id: int = 0
    needs: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    tile: tuple[int, int] | None = None
    route: tuple[int, int, int] | None = None  # a message's sender, receiver and tag

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def kind(self) -> str:
        """A task's codelets, and the category of any other event."""
        return self.name.partition(" (")[0] if self.category in TASKS else self.category


class Trace:
    def __init__(self, events: list[Event], lanes: dict[Lane, str], ranks: dict[int, str]) -> None:
        self.events = events
        self.lanes = lanes  # names, in the order of display
        self.ranks = ranks
        self.nodes = [event for event in events if event.category in NODES]
        self.start = min(event.start for event in events)
        self.duration = max(event.end for event in events) - self.start

    def label(self, rank: int, name: str) -> str:
        """The name of a lane or a GPU, with its rank if there are several."""
        return f"{self.ranks[rank]}, {name}" if len(self.ranks) > 1 else name

    def gpu_tasks(self) -> dict[tuple[int, str], list[Event]]:
        """The tasks of each GPU, by its rank and name."""
        gpus = {lane: (lane.rank, re.sub(r" stream \d+$", "", name)) for lane, name in self.lanes.items()}
        tasks = defaultdict(list)
        for node in self.nodes:
            if node.category == "gpu":
                tasks[gpus[node.lane]].append(node)
        return dict(sorted(tasks.items()))


def read_trace(path: Path) -> Trace:
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON, or cut short: {error}") from None
    records = document.get("traceEvents") if isinstance(document, dict) else None
    if not isinstance(records, list):
        raise InputError(f"{path}: not a trace, as it has no list traceEvents")

    events = []
    names: dict[Lane, str] = {}
    order: dict[Lane, int] = {}
    ranks: dict[int, str] = {}
    for number, record in enumerate(records, 1):
        try:
            if not isinstance(record, dict) or not isinstance(args := record.get("args", {}), dict):
                raise InputError("the event and its args must be objects")
            match record.get("ph"), record.get("name"):
                case "X", _:
                    events.append(_event(record, args))
                case "M", "process_name":
                    ranks[_integer(record, "pid")] = _name(args)
                case "M", "thread_name":
                    names[_lane(record)] = _name(args)
                case "M", "thread_sort_index":
                    order[_lane(record)] = _integer(args, "sort_index")
        except InputError as error:
            raise InputError(f"{path}: event {number}: {error}") from None
    if not events:
        raise InputError(f"{path}: the trace has no events")

    lanes = sorted({*names, *(event.lane for event in events)}, key=lambda x: (x.rank, order.get(x, x.thread), x))
    return Trace(
        events,
        {lane: names.get(lane, f"lane {lane.thread}") for lane in lanes},
        {lane.rank: ranks.get(lane.rank, f"rank {lane.rank}") for lane in lanes},
    )


def _event(record: dict[str, Any], args: dict[str, Any]) -> Event:
    if record.get("cat") not in CATEGORIES:
        raise InputError(f"cat must be one of {', '.join(CATEGORIES)}")
    start = _number(record, "ts", least=-LARGEST)
    event = Event(_lane(record), record["cat"], _name(record), start, start + _number(record, "dur"))
    event.bytes = _number(args, "bytes") if "bytes" in args else 0
    event.flops = _number(args, "flops") if "flops" in args else 0
    if event.category in NODES:
        event.id, event.needs, event.after = _integer(args, "id"), _ids(args, "needs"), _ids(args, "after")
    if event.category in TASKS and ("row" in args or "col" in args):
        event.tile = _integer(args, "row"), _integer(args, "col")
    if event.category in MESSAGES:
        rank, peer, tag = event.lane.rank, _integer(args, "peer"), _integer(args, "tag")
        event.route = (rank, peer, tag) if event.category == "send" else (peer, rank, tag)
    return event


def _lane(record: dict[str, Any]) -> Lane:
    return Lane(_integer(record, "pid"), _integer(record, "tid"))


def _name(fields: dict[str, Any]) -> str:
    if not isinstance(name := fields.get("name"), str):
        raise InputError("name must be a string")
    return printable(name)


def _integer(fields: dict[str, Any], key: str) -> int:
    if type(value := fields.get(key)) is not int:
        raise InputError(f"{key} must be an integer")
    return value


def _number(fields: dict[str, Any], key: str, least: float = 0) -> float:
    value = fields.get(key, math.nan)
    if type(value) not in (int, float) or not least <= value < LARGEST:
        raise InputError(f"{key} must be a number from {least:.3g} to {LARGEST:.3g}")
    return float(value)


def _ids(fields: dict[str, Any], key: str) -> tuple[int, ...]:
    if not isinstance(ids := fields.get(key, []), list) or not {int}.issuperset(map(type, ids)):
        raise InputError(f"{key} must be a list of integers")
    return tuple(ids)
