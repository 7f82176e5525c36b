"""Sorts results into the lines of a plot, by the settings that vary."""

from collections.abc import Collection

from .results import Row, grouped

# Each setting, with its form in a legend.
SETTINGS = {
    "options": "{}",
    "m": "m = {}",
    "n": "n = {}",
    "k": "k = {}",
    "memory": "{}",
    "tile": "tile {}",
    "lookahead": "look-ahead {}",
    "workers": "workers {}",
    "devices": "devices {}",
    "policy": "policy {}",
    "ranks": "ranks {}",
}
# These mostly follow from the settings, so they are named only where nothing else tells two lines apart.
CONTEXT = ("device", "cpu", "versions")


def by_settings(rows: list[Row], ignored: Collection[str]) -> dict[str, list[Row]]:
    """The rows of one routine, by a label that names the settings in which they differ."""
    labels: dict[Row, tuple[str, ...]] = dict.fromkeys(rows, ())
    for column in (*SETTINGS, *CONTEXT):
        values = _values(rows, column)
        if column in ignored or len(set(values.values())) == 1:
            continue
        form = SETTINGS.get(column, "{}")
        longer = {row: (*labels[row], values[row] and form.format(values[row])) for row in rows}
        if column in SETTINGS or len(set(longer.values())) > len(set(labels.values())):
            labels = longer
    return grouped(rows, lambda row: joined(*labels[row]))


def joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def common(rows: list[Row], column: str) -> str:
    """The value that all rows have in the column, or nothing."""
    return rows[0][column] if all(row[column] == rows[0][column] for row in rows) else ""


def _values(rows: list[Row], column: str) -> dict[Row, str]:
    values = {row: row[column] for row in rows}
    if column == "tile":
        values |= {row: "automatic" for row in rows if row[column] == "0"}
    if column in ("m", "k"):
        square = [row for row in rows if row[column] == row["n"]]
        if len({row["n"] for row in square}) > 1:  # At one size alone, n has only passed a fixed m or k.
            values |= dict.fromkeys(square, "n")
    return values
