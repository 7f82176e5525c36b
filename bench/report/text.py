"""Text from files, and text for people."""

from collections.abc import Iterable, Sequence
from pathlib import Path


class InputError(Exception):
    """A fault in a file or an option, which the user sees as one line."""


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text") from None


def printable(text: str) -> str:
    """The text on one line, without the control characters that SVG forbids."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def milliseconds(microseconds: float) -> str:
    return f"{microseconds / 1e3:.3f}"


def percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.1f}%" if whole else "-"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table that is also aligned as plain text: the first column to the left, the others to the right."""
    cells = [[str(cell).replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    padded = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)
