"""The costs of runs as means with intervals, and as files."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..files import write_atomically
from ..formats.tables import csv_text
from ..worlds.rollouts import Returns
from .runs import RunCost

Row = dict[str, Any]

MEASURES = ("episodes", "good_steps", "steps", "seconds", "final_return")


def summarise(costs: Sequence[RunCost], measures: Sequence[str] = MEASURES) -> Row:
    """Means with their 95% margins. A run that never got there counts at its limit."""
    row: Row = {"runs": len(costs), "never_stable": sum(not o.stable for o in costs)}
    row["cut_episodes"] = sum(cost.cut_episodes for cost in costs)
    for measure in measures:
        sample = Returns(tuple(getattr(cost, measure) for cost in costs))
        row[measure], row[f"{measure}_margin"] = sample.mean, sample.margin
    return row


def figure_text(row: Row, measure: str, digits: int = 0) -> str:
    return f"{row[measure]:,.{digits}f} +- {row[f'{measure}_margin']:,.{digits}f}"


def table_text(rows: Sequence[Sequence[object]]) -> str:
    """Columns that line up, the first to the left and the others to the right."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells
    )


def write_rows(path: Path, rows: Sequence[Row]) -> None:
    write_atomically(path, csv_text([list(rows[0]), *(list(row.values()) for row in rows)]))


def write_json(path: Path, data: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps(data, indent=1) + "\n")
