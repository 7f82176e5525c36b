"""Lower bounds on the time of a recorded graph on more GPUs and servers. Rates are in bytes a microsecond."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from .dag import Dag
from .text import InputError, milliseconds, table
from .trace import COPIES, Trace

GB_A_SECOND = 1e3
LIMITS = ("GPU work", "Critical path", "GPU link", "Network")


class Bounds(NamedTuple):
    work: float
    path: float
    link: float
    network: float


@dataclass(frozen=True)
class Machine:
    servers: int
    gpus_a_server: int
    link: float
    network: float

    @property
    def gpus(self) -> int:
        return self.servers * self.gpus_a_server

    @property
    def grid(self) -> tuple[int, int]:
        """The squarest P x Q grid of servers, with P <= Q."""
        p = max(p for p in range(1, math.isqrt(self.servers) + 1) if self.servers % p == 0)
        return p, self.servers // p

    def __str__(self) -> str:
        gpus = "1 GPU" if self.gpus == 1 else f"{self.gpus} GPUs"
        return gpus if self.servers == 1 else f"{self.servers} servers ({self.grid[0]} x {self.grid[1]}), {gpus}"


def project(trace: Trace, gpus_a_server: int, link: float | None, network: float) -> str:
    """The table of projections, for a link and a network in GB/s. The link is measured if it is None."""
    ranks, gpus = {node.lane.rank for node in trace.nodes}, trace.gpu_tasks()
    if len(ranks) != 1 or len(gpus) != 1:
        raise InputError(f"projections need a trace of one rank and one GPU, not of {len(ranks)} and {len(gpus)}")
    dag = Dag(trace)
    link_rate = link * GB_A_SECOND if link else _upload_rate(trace)
    uploaded, downloaded = (sum(event.bytes for event in trace.events if event.category == way) for way in COPIES)
    sizes = [(1, count) for count in (1, 2, 4, 8)] + [(count, gpus_a_server) for count in (2, 4, 8, 16, 32, 64)]
    rows = []
    for size in sizes:
        machine = Machine(*size, link_rate, network * GB_A_SECOND)
        times = bounds(dag, machine, uploaded, downloaded)
        if not (longest := max(times)):
            raise InputError("the trace's tasks take no time")
        speed_up = f"{trace.duration / longest:.2f}x"
        rows.append((machine, *map(milliseconds, times), speed_up, LIMITS[times.index(longest)]))
    header = ("Projected machine", *(f"{limit}, ms" for limit in LIMITS), "Speed-up at most", "First limit")
    return (
        f"Projections, not measurements: lower bounds on the time of {len(dag.nodes)} tasks that took "
        f"{milliseconds(trace.duration)} ms on one GPU.\n"
        "Work and links are those of the busiest GPU or server, and the speed-up is over that measured time.\n"
        f"GPU link: {link_rate / GB_A_SECOND:.4g} GB/s each way, {'assumed' if link else 'measured from the uploads'}. "
        f"Network: {network:g} GB/s each way for a server, assumed.\n\n{table(header, rows)}\n"
    )


def bounds(dag: Dag, machine: Machine, uploaded: float, downloaded: float) -> Bounds:
    """The four bounds. The bytes that the recorded run uploaded and downloaded are shared evenly by the GPUs."""
    gpus = _place(dag, machine)
    servers = [gpu // machine.gpus_a_server for gpu in gpus]
    sizes = [node.bytes for node in dag.nodes]
    remote_rate = min(machine.link, machine.network)  # The hops of a transfer overlap at best.

    work = [0.0] * machine.gpus
    ends: list[float] = []
    moves = set()  # an output, and another GPU that needs it
    for task, (gpu, server) in enumerate(zip(gpus, servers, strict=True)):
        ready = 0.0
        for source in dag.needs[task]:
            arrival = ends[source]
            if gpus[source] != gpu:
                arrival += sizes[source] / (machine.link if servers[source] == server else remote_rate)
                moves.add((source, gpu))
            ready = max(ready, arrival)
        for reader in dag.after[task]:
            if servers[reader] == server:  # A reader on another server has a copy of its own.
                ready = max(ready, ends[reader])
        ends.append(ready + dag.costs[task])
        if dag.nodes[task].category == "gpu":
            work[gpu] += dag.costs[task]

    up, down = [uploaded / machine.gpus] * machine.gpus, [0.0] * machine.gpus
    sent, received = [0.0] * machine.servers, [0.0] * machine.servers
    for source, gpu in moves:
        up[gpu] += sizes[source]
    for source in {source for source, _ in moves}:
        down[gpus[source]] += sizes[source]
    for source, server in {(source, gpu // machine.gpus_a_server) for source, gpu in moves}:
        if server != servers[source]:
            sent[servers[source]] += sizes[source]
            received[server] += sizes[source]
    # One download may both pass a tile on and bring it home, so those two do not add up.
    link_bytes = max(*up, *down, downloaded / machine.gpus)
    return Bounds(max(work), max(ends), link_bytes / machine.link, max(sent + received) / machine.network)


def _place(dag: Dag, machine: Machine) -> list[int]:
    """Each task's GPU, numbered server by server. A task with no output tile runs beside its largest input."""
    (p, q), count = machine.grid, machine.gpus_a_server
    gpus: list[int] = []
    for node, needs in zip(dag.nodes, dag.needs, strict=True):
        if node.tile:
            row, column = node.tile
            gpus.append((row % p * q + column % q) * count + column // q % count)
        else:
            gpus.append(gpus[max(needs, key=lambda source: dag.nodes[source].bytes)] if needs else 0)
    return gpus


def _upload_rate(trace: Trace) -> float:
    uploads = [event for event in trace.events if event.category == "upload"]
    size, time = sum(event.bytes for event in uploads), sum(event.duration for event in uploads)
    if not size or not time:
        raise InputError("the trace has no uploads to measure the GPU's link by: give its rate with --link GB/s")
    return size / time
