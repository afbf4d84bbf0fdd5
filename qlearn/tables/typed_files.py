"""The table files that name their columns' types: Parquet and ARFF."""

from __future__ import annotations

import re
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from qlearn_bridge import InputError

from ..knowledge.columns import Raw, Stored, distinct_names, raw_column
from .source import Source


def read_parquet(file: BinaryIO) -> Source:
    """A pandas index comes first if it has a name, and is left out if not."""
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file).read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"cannot be read as Parquet: {error}") from None
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = [name for name in table.column_names if not name.startswith("__index_level_")]
    names = sorted(distinct_names(names), key=lambda name: name not in index)
    return Source({n: _values(table.column(n), n) for n in names}, True, lambda row: f"row {row}")


def _values(column: Any, name: str) -> Raw:
    if pa.types.is_time(column.type) or pa.types.is_duration(column.type):
        column = column.cast(pa.string())
    raw = raw_column(column)
    return Stored(raw, name=name) if isinstance(raw, np.ndarray) else raw


def read_arff(text: str) -> Source:
    import arff

    # liac-arff has no date attributes; as text they are typed like any other column of dates.
    dated = r"(?im)^(\s*@attribute\s+(?:'[^']*'|\"[^\"]*\"|\S+)\s+)date\b.*$"
    try:
        content = arff.loads(re.sub(dated, r"\1string", re.sub(r"\r\n?", "\n", text)))
    except (arff.ArffException, ValueError, IndexError, StopIteration) as error:
        raise InputError(f"cannot be read as ARFF: {error}") from None
    if not content["data"]:
        raise InputError("there is a header, but no rows")
    names = distinct_names([name for name, _ in content["attributes"]])
    columns = [
        pa.chunked_array([list(map(_arff_text, cells))], pa.string())
        for cells in zip(*content["data"], strict=True)
    ]
    return Source(
        dict(zip(names, columns, strict=True)),
        True,
        lambda row: f"data row {row + 1}",
        labels=[name for name, kind in content["attributes"] if isinstance(kind, list)],
        conventions=["."],
    )


def _arff_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell)
