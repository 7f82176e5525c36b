"""The graph of a trace's tasks and messages, with their costs."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from .text import InputError
from .trace import Event, Trace


class Dag:
    """Nodes in a topological order over all ranks. Edges and costs are by position in that order."""

    def __init__(self, trace: Trace) -> None:
        by_id = {(node.lane.rank, node.id): node for node in trace.nodes}
        if len(by_id) < len(trace.nodes):
            [((rank, repeated), _)] = Counter((node.lane.rank, node.id) for node in trace.nodes).most_common(1)
            raise InputError(f"rank {rank} has several nodes with id {repeated}")
        submitted = [by_id[key] for key in sorted(by_id)]
        sends = dict(_messages(submitted))

        def find(node: Event, ids: tuple[int, ...]) -> list[Event]:
            return [found for each in ids if (found := by_id.get((node.lane.rank, each)))]

        needs = {node: find(node, node.needs) for node in submitted}
        after = {node: find(node, node.after) for node in submitted}
        for receive, send in sends.items():
            needs[receive].append(send)
        self.nodes = _topological_order({node: needs[node] + after[node] for node in submitted})
        positions = {node: position for position, node in enumerate(self.nodes)}
        self.needs = [[positions[each] for each in needs[node]] for node in self.nodes]
        self.after = [[positions[each] for each in after[node]] for node in self.nodes]

        costs = {}
        for tasks in trace.gpu_tasks().values():
            costs.update(fair_shares(tasks))
        for receive, send in sends.items():  # A message counts once, and a wait for the sender does not count.
            costs[send] = max(0, min(send.end, receive.end) - send.start)
            costs[receive] = max(0, receive.end - max(receive.start, send.end))
        self.costs = [costs.get(node, node.duration) for node in self.nodes]

    def critical_path(self) -> list[int]:
        """The chain of dependent nodes that costs most. Ties go to later nodes, so none of its edges is redundant."""
        ends: list[tuple[float, int]] = []
        previous = []
        for position, cost in enumerate(self.costs):
            ready, latest = max((ends[each] for each in self.needs[position] + self.after[position]), default=(0, -1))
            ends.append((ready + cost, position))
            previous.append(latest)
        path = []
        _, position = max(ends, default=(0, -1))
        while position >= 0:
            path.append(position)
            position = previous[position]
        return path[::-1]


def fair_shares(events: list[Event]) -> dict[Event, float]:
    """Divides each moment equally among the events that run in it. The shares add up to the union of their times."""
    changes: dict[float, int] = defaultdict(int)
    for event in events:
        changes[event.start] += 1
        changes[event.end] -= 1
    share_until = {}
    share, running, then = 0.0, 0, 0.0
    for now in sorted(changes):
        share += (now - then) / running if running else 0
        share_until[now] = share
        running, then = running + changes[now], now
    return {event: share_until[event.end] - share_until[event.start] for event in events}


def _messages(nodes: list[Event]) -> Iterator[tuple[Event, Event]]:
    """Each receive with its send, where the trace has both."""
    sends: dict[object, deque[Event]] = defaultdict(deque)
    for node in nodes:
        if node.category == "send":
            sends[node.route].append(node)
    for node in nodes:
        if node.category == "receive" and sends[node.route]:
            yield node, sends[node.route].popleft()


def _topological_order(predecessors: dict[Event, list[Event]]) -> list[Event]:
    try:
        return list(TopologicalSorter(predecessors).static_order())
    except CycleError as error:
        node = error.args[1][0]
        raise InputError(f"node {node.id} of rank {node.lane.rank} is in a cycle of dependencies") from None
