"""Cuts one call out of a trace that holds several."""

import math
from collections import defaultdict

from .text import InputError
from .trace import NODES, Event, Trace


def last_call(trace: Trace, routine: str) -> Trace:
    """The trace of each rank's last call of the routine."""
    by_rank = defaultdict(list)
    for event in trace.events:
        by_rank[event.lane.rank].append(event)
    kept = [event for events in by_rank.values() for event in _last_on_rank(events, routine)]
    if not kept:
        routines = sorted({event.name for event in trace.events if event.category == "call"})
        raise InputError(f"the trace has no call of {routine}; its calls are: {', '.join(routines) or 'none'}")
    return Trace(kept, trace.lanes, trace.ranks)


def _last_on_rank(events: list[Event], routine: str) -> list[Event]:
    calls = [event for event in events if event.category == "call"]
    call = max((each for each in calls if each.name == routine), key=lambda each: each.start, default=None)
    if call is None:
        return []
    next_call = min((each.start for each in calls if each.start >= call.end and each is not call), default=math.inf)

    # Ids rise as tasks are submitted, so a task that has started by some time shows that all lower ids were submitted
    # by then. That sorts out the tasks that run late, beside a later call.
    nodes = [event for event in events if event.category in NODES]
    before, last = (max((n.id for n in nodes if n.start < time), default=-math.inf) for time in (call.start, next_call))
    own = [node for node in nodes if before < node.id <= last]
    end = max([next_call, *(node.end for node in own)])
    others = (event for event in events if event.category not in (*NODES, "call"))
    return [call, *own, *(event for event in others if call.start <= event.start < end)]
