"""Where the time of a trace went, as Markdown."""

from collections import Counter, defaultdict

from .dag import Dag, fair_shares
from .text import milliseconds, percent, table
from .trace import COPIES, MESSAGES, TASKS, Lane, Trace


def summary(trace: Trace) -> str:
    dag = Dag(trace)
    path = dag.critical_path()
    length = sum(dag.costs[position] for position in path)
    headline = (
        f"Time taken: {milliseconds(trace.duration)} ms\n\n"
        f"Critical path: {milliseconds(length)} ms, {percent(length, trace.duration)} of the time taken "
        f"({len(path)} of {len(dag.nodes)} tasks and messages)"
    )
    return "\n\n".join(filter(None, (headline, _workers(trace), _traffic(trace), _codelets(dag, path)))) + "\n"


def _workers(trace: Trace) -> str:
    busy: dict[Lane, float] = defaultdict(float)
    for event in trace.events:
        if event.category != "call":
            busy[event.lane] += event.duration
    times = [
        (trace.label(lane.rank, name), busy[lane])
        for lane, name in trace.lanes.items()
        if lane in busy or not name.startswith("caller")
    ]
    for (rank, gpu), tasks in trace.gpu_tasks().items():
        times.append((trace.label(rank, f"{gpu}, any stream"), sum(fair_shares(tasks).values())))
    rows = [
        (name, milliseconds(time), milliseconds(max(0, trace.duration - time)), percent(time, trace.duration))
        for name, time in times
    ]
    return table(("Worker", "Busy, ms", "Idle, ms", "Busy"), rows)


def _traffic(trace: Trace) -> str:
    sizes = defaultdict(list)
    for event in trace.events:
        if event.category in COPIES + MESSAGES:
            sizes[event.category, event.lane.rank].append(event.bytes)
    rows: list[tuple[str, list[float]]] = []
    for direction in COPIES + MESSAGES:
        ranks = [rank for rank in trace.ranks if (direction, rank) in sizes]
        rows += [(trace.label(rank, direction), sizes[direction, rank]) for rank in ranks]
        if len(ranks) > 1:
            rows.append((f"all ranks, {direction}", [size for rank in ranks for size in sizes[direction, rank]]))
    cells = [(name, len(moved), f"{sum(moved):,.0f}") for name, moved in rows]
    return table(("Transfer", "Count", "Bytes"), cells) if cells else ""


def _codelets(dag: Dag, path: list[int]) -> str:
    """Time by codelet and processor. Messages have rows too, for their part in the critical path."""
    names = [f"{node.kind} on {node.category.upper()}" if node.category in TASKS else node.kind for node in dag.nodes]
    times, flops, critical = (defaultdict[str, float](float) for _ in range(3))
    for name, node, cost in zip(names, dag.nodes, dag.costs, strict=True):
        times[name] += cost
        flops[name] += node.flops
    for position in path:
        critical[names[position]] += dag.costs[position]
    counts, total = Counter(names), sum(dag.costs)
    rows = []
    for name, time in sorted(times.items(), key=lambda item: -item[1]):
        rate = f"{flops[name] / time / 1e3:.1f}" if flops[name] and time else "-"
        rows.append((name, counts[name], milliseconds(time), percent(time, total), rate, milliseconds(critical[name])))
    return table(("Codelet", "Count", "Time, ms", "Share", "GFLOP/s", "On critical path, ms"), rows) if rows else ""
