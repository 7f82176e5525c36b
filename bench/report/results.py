"""Reads the CSV files of tilery-bench."""

import csv
import io
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .text import InputError, printable, read_text

REQUIRED = ("routine", "n", "ms")
COUNTS = ("m", "n", "k", "tile", "workers", "ranks")
AMOUNTS = ("ms", "peer_ms", "plain_ms", "flops")

Key = TypeVar("Key", bound=Hashable)


@dataclass(eq=False)
class Row:
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        """Zero for an empty cell."""
        return float(self[column] or 0)

    @property
    def routine(self) -> str:
        """With its precision, as in dpotrf."""
        return self["type"] + self["routine"]

    def gflops(self, time: str = "ms") -> float:
        return self.number("flops") / self.number(time) / 1e6


def read_results(paths: Iterable[Path], where: Iterable[tuple[str, list[str]]] = ()) -> list[Row]:
    """The rows of all files that have one of the given values in each given column."""
    rows = [row for path in paths for row in _read(path)]
    if not rows:
        raise InputError("the results have no rows")
    for column, values in where:
        if not any(column in row.cells for row in rows):
            raise InputError(f"the results have no column {column}")
        if not (rows := [row for row in rows if row[column] in values]):
            raise InputError(f"no row is left with {column} = {' or '.join(values)}")
    return rows


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def by_peer(rows: list[Row]) -> dict[str, list[Row]]:
    """The rows in which a peer was timed, by its name."""
    return grouped((row for row in rows if row.number("peer_ms")), lambda row: row["peer"] or "the peer")


def having(rows: list[Row], *columns: str) -> list[Row]:
    """The rows with a value in any of the columns. The user is told of the others."""
    kept, names = [row for row in rows if any(map(row.number, columns))], " or ".join(columns)
    if not kept:
        raise InputError(f"no row has {names}, which tilery-bench writes in experiments")
    if len(kept) < len(rows):
        print(f"report: left out {len(rows) - len(kept)} of {len(rows)} rows, with no {names}", file=sys.stderr)
    return kept


def _read(path: Path) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(read_text(path)), skipinitialspace=True, strict=True)
    header: list[str] = []
    try:
        for record in reader:
            cells = [printable(cell).strip() for cell in record]
            if not any(cells):
                continue
            names = [cell.lower().replace(" ", "_") for cell in cells]
            if "routine" in names or not header:  # Joined files have several.
                header = _header(names)
            elif len(cells) != len(header):
                raise InputError(f"{len(cells)} cells under a header of {len(header)}")
            else:
                yield _row(dict(zip(header, cells, strict=True)))
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: line {reader.line_num}: {error}") from None


def _header(names: list[str]) -> list[str]:
    if missing := [column for column in REQUIRED if column not in names]:
        raise InputError(f"expected tilery-bench's header, separated by commas, but it lacks {', '.join(missing)}")
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"the header has {repeated[0]} more than once")
    return names


def _row(cells: dict[str, str]) -> Row:
    row = Row(cells)
    if not row["routine"]:
        raise InputError("routine is empty")
    for column in COUNTS + AMOUNTS:
        try:
            value = row.number(column)
        except ValueError:
            value = math.nan
        if not 1e-30 < value < 1e30 and (value != 0 or column in REQUIRED):  # The range keeps ratios finite.
            raise InputError(f"{column} must be a positive number, not '{row[column]}'")
        if column in COUNTS and row[column]:
            if not value.is_integer():
                raise InputError(f"{column} must be a whole number, not '{row[column]}'")
            cells[column] = str(int(value))
    if row["scaling"] not in ("", "strong", "weak"):
        raise InputError(f"scaling must be strong or weak, not '{row['scaling']}'")
    return row
