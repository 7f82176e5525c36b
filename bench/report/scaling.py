"""The rate against the number of cores, with strong and weak scaling in panels of their own."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .plotting import add_legends, draw_line, log_x, log_y, medians, panels
from .results import Row, by_peer, grouped, having
from .settings import by_settings, common, joined


def scaling(rows: list[Row]) -> Figure:
    rows = having(having(rows, "flops"), "workers")
    groups = grouped(rows, lambda row: (row.routine, row["scaling"] or "strong"))
    figure, all_axes = panels(len(groups), common(rows, "cpu"))
    for axes, ((routine, kind), own) in zip(all_axes, sorted(groups.items()), strict=True):
        _draw(axes, dict(_lines(own, weak=kind == "weak")))
        log_x(axes, map(_cores, own))
        log_y(axes)
        sizes = sorted({int(row["n"]) for row in own})
        span = f"n = {sizes[0]}" + (f" to {sizes[-1]}" if len(sizes) > 1 else "")
        axes.set(title=f"{routine}, {kind} scaling, {span}", xlabel="Cores", ylabel="GFLOP/s")
    add_legends(figure)
    return figure


def _cores(row: Row) -> float:
    return row.number("workers") * (row.number("ranks") or 1)


def _draw(axes: Axes, lines: dict[str, list[Row]]) -> None:
    def rates(rows: list[Row], time: str) -> dict[float, float]:
        return medians((_cores(row), row.gflops(time)) for row in rows)

    for look, (label, rows) in enumerate(lines.items()):
        draw_line(axes, rates(rows, "ms"), joined("Tilery", label), look)
        for peer, own in by_peer(rows).items():
            draw_line(axes, rates(own, "peer_ms"), joined(peer, label), look, dashed=True)

    # One ideal line: from Tilery's best rate on the fewest cores.
    points = [point for rows in lines.values() for point in rates(rows, "ms").items()]
    fewest, most = min(points)[0], max(points)[0]
    best = max(rate for cores, rate in points if cores == fewest)
    axes.plot([fewest, most], [best, best * most / fewest], color="black", linestyle=":", linewidth=1, label="ideal")


def _lines(rows: list[Row], weak: bool) -> Iterator[tuple[str, list[Row]]]:
    """Labelled lines, each of which has one case for a number of cores."""
    ignored = ["workers", "ranks", "device", *(["m", "n", "k"] if weak else [])]  # device may name the cores
    for label, alike in by_settings(rows, ignored).items():
        for layout, laid_out in _by_layout(alike).items():
            for size, line in _by_first_size(laid_out).items():
                yield joined(label, layout, size), line


def _by_layout(rows: list[Row]) -> dict[str, list[Row]]:
    """Parts the rows where ranks and workers make up one number of cores in several ways."""
    if len({(row["workers"], row["ranks"]) for row in rows}) == len(set(map(_cores, rows))):
        return {"": rows}
    return min(
        grouped(rows, lambda row: f"ranks {row['ranks'] or 1}"),
        grouped(rows, lambda row: f"workers {row['workers']}" if row.number("ranks") > 1 else "ranks 1"),
        grouped(rows, lambda row: f"workers {row['workers']}"),
        key=len,
    )


def _by_first_size(rows: list[Row]) -> dict[str, list[Row]]:
    """Parts weak sweeps from several sizes: the smallest n at each number of cores makes one line, and so on."""
    lines: dict[int, list[Row]] = {}
    for _, alike in sorted(grouped(rows, _cores).items()):
        for place, (_, own) in enumerate(sorted(grouped(alike, lambda row: row.number("n")).items())):
            lines.setdefault(place, []).extend(own)
    return {f"from n = {line[0]['n']}" if len(lines) > 1 else "": line for line in lines.values()}
