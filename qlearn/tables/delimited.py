"""From the text of a CSV, TSV or space-separated file to named columns of text."""

from __future__ import annotations

import csv
import io
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

from qlearn_bridge import InputError, QlearnWarning
from qlearn_bridge.values import number

SPACES = " "


@dataclass(frozen=True)
class Sheet:
    """Cells are not yet stripped. ``names`` is None if the file has no header."""

    names: list[str] | None
    columns: list[list[str]]
    lines: list[int]
    separator: str


def read_sheet(
    text: str, separator: str | None, header: bool | None, expected: Collection[str]
) -> Sheet:
    """A first row with one of the ``expected`` names is taken for the header."""
    separator = separator or _separator(text)
    lines, rows = [], []
    for line, row in _rows(text, separator):
        lines.append(line)
        rows.append(row)
    if not rows:
        raise InputError("the file is empty")
    if any(_filled(row) > 1 for row in rows[:100]):
        titles = next(i for i, row in enumerate(rows) if _filled(row) > 1)
        if header is not False or len(rows[0]) != len(rows[-1]):
            lines, rows = lines[titles:], rows[titles:]
    width = _width(rows, lines)
    first = [cell.strip() for cell in rows[0][:width]]
    if header is None:
        header = _is_header(first, rows[1:2000], lines[0], separator, expected)
    if header:  # also where it is repeated, as in files joined together
        kept = [i for i, row in enumerate(rows) if row != rows[0]]
        lines, rows = [lines[i] for i in kept], [rows[i] for i in kept]
    columns = [list(map(itemgetter(i), rows)) for i in range(width)]
    used = [i for i in range(width) if first[i] or any(map(str.strip, columns[i]))]
    names = [first[i] for i in used] if header else None
    return Sheet(names, [columns[i] for i in used], lines, separator)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _rows(text: str, separator: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line that it starts on."""
    stream = io.StringIO(text, newline=None)
    if separator == SPACES:
        yield from ((i, row) for i, row in enumerate(map(str.split, stream), 1) if row)
        return
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if row and (row[0].strip() or _filled(row)):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line}: a quoted value is not closed, or text follows its quote ({error})"
        ) from None


def _separator(text: str) -> str:
    """The one that splits the most of the first rows into equally many cells."""

    def merit(separator: str) -> tuple[float, bool, int]:
        widths = [len(row) for _, row in islice(_rows(text[:100_000], separator, strict=False), 50)]
        width, count = max(
            Counter(widths).items(), key=lambda w: (w[0] > 1, w[1], w[0]), default=(1, 0)
        )
        # A comma may be a decimal one, so it loses a tie.
        return (width > 1) * count / max(len(widths), 1), separator != ",", width

    best = max(",;\t|", key=merit)
    return (
        best
        if merit(best)[0] >= min(0.5, merit(SPACES)[0]) and merit(best)[0]
        else SPACES
        if merit(SPACES)[0]
        else ","
    )


def _width(rows: list[list[str]], lines: list[int]) -> int:
    """The number of columns. Empty cells past the last one do not count."""
    lengths = set(map(len, rows))
    width = min(lengths)
    if len(lengths) > 1 and any(_filled(row[width:]) for row in rows):
        usual = Counter(map(len, rows)).most_common(1)[0][0]
        odd = next(i for i, row in enumerate(rows) if len(row) < usual or _filled(row[usual:]))
        other = next(i for i, row in enumerate(rows) if len(row) == usual)
        hint = "; if it is a title, remove it" * (odd == 0)
        raise InputError(
            f"line {lines[odd]}: {len(rows[odd])} cells, but line {lines[other]} has {usual}{hint}"
        )
    return width


def _is_header(
    first: list[str], body: list[list[str]], line: int, separator: str, expected: Collection[str]
) -> bool:
    """A header's cells are not like the values below it."""
    if {cell.casefold() for cell in first} & {name.casefold() for name in expected}:
        return True
    below = [{row[i].strip() for row in body} - {""} for i in range(len(first))]
    others = [cells - {cell} for cells, cell in zip(below, first, strict=True)]
    numeric = [bool(cells) and all(map(_numeral, cells)) for cells in others]
    filled = [(i, cell) for i, cell in enumerate(first) if cell]
    repeats = Counter(cell.strip() for row in body if row[: len(first)] != first for cell in row)
    if any(numeric[i] and not _numeral(cell) and not repeats[cell] for i, cell in filled):
        return True
    everywhere = set[str]().union(*below)
    at_home = [cell in below[i] or (numeric[i] and _numeral(cell)) for i, cell in filled]
    alike = [home or cell in everywhere for home, (_, cell) in zip(at_home, filled, strict=True)]
    counted = len(filled) > 2 and all(cell == str(i) for i, cell in filled[:-1])  # as pandas writes
    if separator == SPACES:  # InteKRator's files have no header
        if len(body) >= 10 and not any(alike):
            raise _ambiguous(line)
        return False
    if 2 * sum(alike) < len(alike) or (counted and not at_home[-1]):
        return True
    if not (all(alike[:-1]) or at_home[-1]) or counted:
        raise _ambiguous(line)
    warnings.warn(
        f"line {line} is read as data; if it is a header, say --header",
        QlearnWarning,
        stacklevel=2,
    )
    return False


def _numeral(cell: str) -> bool:
    return number(cell.replace(",", ".").lstrip("0") or "0") is not None


def _ambiguous(line: int) -> InputError:
    return InputError(
        f"line {line} could be a header or data; say which with --header or --no-header"
    )
