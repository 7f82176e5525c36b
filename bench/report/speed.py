"""Speed against n, with a panel for each routine."""

from itertools import count

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .plotting import add_legends, draw_line, log_x, log_y, medians, panels
from .results import Row, by_peer, grouped, having
from .settings import by_settings, common, joined


def speed(rows: list[Row], rate: bool) -> Figure:
    """Rates if they are asked for; else ratios to the peers; and with no peer, times."""
    if rate:
        draw, rows = _rates, having(rows, "flops")
    elif any(row.number("peer_ms") or row.number("plain_ms") for row in rows):
        draw, rows = _ratios, having(rows, "peer_ms", "plain_ms")
    else:
        draw = _times
    routines = grouped(rows, lambda row: row.routine)
    figure, all_axes = panels(len(routines), common(rows, "device"))
    for axes, (routine, own) in zip(all_axes, routines.items(), strict=True):
        draw(axes, by_settings(own, ignored=["n"]))
        log_x(axes, (row.number("n") for row in own))
        axes.set(title=joined(routine, common(own, "memory")), xlabel="n")
    add_legends(figure)
    return figure


def _ratios(axes: Axes, lines: dict[str, list[Row]]) -> None:
    looks = count()
    for label, rows in lines.items():
        look = None
        for peer, own in by_peer(rows).items():
            look = next(looks)
            draw_line(axes, _ratio(own, "peer_ms"), joined(label, f"against {peer}"), look)
        if plain := _ratio(rows, "plain_ms"):
            look = next(looks) if look is None else look
            draw_line(axes, plain, joined(label, "against plain cudaMemcpy"), look, dashed=True)
    axes.axhline(1, color="black", linestyle=":", linewidth=1)
    axes.set(ylabel="Peer's time over Tilery's", ylim=(0, 1.08 * max(1, axes.dataLim.ymax)))
    axes.yaxis.set_major_formatter("{x:g}x")


def _ratio(rows: list[Row], time: str) -> dict[float, float]:
    return medians((row.number("n"), row.number(time) / row.number("ms")) for row in rows if row.number(time))


def _rates(axes: Axes, lines: dict[str, list[Row]]) -> None:
    def tflops(rows: list[Row], time: str) -> dict[float, float]:
        return medians((row.number("n"), row.gflops(time) / 1e3) for row in rows)

    for look, (label, rows) in enumerate(lines.items()):
        draw_line(axes, tflops(rows, "ms"), joined("Tilery", label), look)
        for peer, own in by_peer(rows).items():
            draw_line(axes, tflops(own, "peer_ms"), joined(peer, label), look, dashed=True)
    axes.set(ylabel="TFLOP/s", ylim=(0, 1.08 * axes.dataLim.ymax))


def _times(axes: Axes, lines: dict[str, list[Row]]) -> None:
    for look, (label, rows) in enumerate(lines.items()):
        draw_line(axes, medians((row.number("n"), row.number("ms")) for row in rows), joined("Tilery", label), look)
    axes.set_ylabel("Time, ms")
    log_y(axes)
