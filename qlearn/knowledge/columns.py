"""Many states, from rows, mappings, arrays or frames, as columns of small codes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import itemgetter
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError

from .decimals import decimal_array, is_narrow
from .values import Value, key, plain, wrong_length


class Stored(Sequence[Any]):
    """A column that was read from a file. It acts as a read-only list, in far less memory.

    Row i is ``items[picks[i]]``, or ``items[i]`` without ``picks``.
    """

    def __init__(
        self, items: NDArray[Any] | list[Any], picks: NDArray[Any] | None = None, name: str = ""
    ) -> None:
        self.items, self.picks, self.name = items, picks, name

    def __len__(self) -> int:
        return len(self.items if self.picks is None else self.picks)

    @overload
    def __getitem__(self, row: int) -> Any: ...
    @overload
    def __getitem__(self, row: slice) -> list[Any]: ...
    def __getitem__(self, row: int | slice) -> Any:
        if isinstance(row, slice):
            return [self[i] for i in range(len(self))[row]]
        return plain(self.items[row if self.picks is None else self.picks[row]])

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        items = np.array(self.items, object) if isinstance(self.items, list) else self.items
        return np.array(items if self.picks is None else items[self.picks], dtype)

    def tolist(self) -> list[Any]:
        column = encode(self, self.name)
        return np.array([None, *column.values], object)[column.codes].tolist()  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Stored) and self.tolist() == list(other)

    def __repr__(self) -> str:
        return f"{self[:10]!r}"[:-1] + ", ...]" if len(self) > 10 else repr(self.tolist())


Raw = NDArray[Any] | list[Any] | Stored
"""A column as the user gave it."""


@dataclass(frozen=True)
class Column:
    """``codes`` holds 0 for a missing value and c for ``values[c - 1]``, which ascend."""

    values: list[Value]
    codes: NDArray[Any]

    def __getitem__(self, row: int) -> Value | None:
        return self.values[code - 1] if (code := int(self.codes[row])) else None

    def picked(self, rows: NDArray[Any]) -> Column:
        """The column of these ``rows``, with only the values that they have."""
        wanted = np.zeros(len(self.codes), bool)
        wanted[rows] = True
        present = np.zeros(len(self.values) + 1, bool)
        present[self.codes[wanted]] = True
        present[0] = False
        book = (np.cumsum(present) * present).astype(np.min_scalar_type(len(self.values)))
        return Column(list(compress(self.values, present[1:])), book[self.codes][rows])


def raw_column(column: Any) -> Raw:
    """A series, array or other iterable as a numeric array or, keeping its types, a list."""
    if isinstance(column, Stored):
        return column
    if listed := getattr(column, "to_list", getattr(column, "to_pylist", None)):  # a series
        dtype = getattr(column, "dtype", getattr(column, "type", ""))
        kind = str(dtype).lower()
        real = kind.startswith(("float", "double", "halffloat"))
        real |= kind == "category" and is_narrow(np.asarray(getattr(dtype, "categories", ())))
        if real or kind.startswith(("int", "uint", "bool", "date", "timestamp")):
            array = np.asarray(column)
            if array.dtype.kind in "iubM" or (array.dtype.kind == "f" and real):
                return array
        return list(listed())
    if isinstance(column, np.ndarray):
        if column.ndim != 1:
            raise InputError(f"expected one value per state, not an array of shape {column.shape}")
        if column.dtype.kind == "m":
            return list(column.astype("m8[us]").tolist())
        if np.ma.isMaskedArray(column) and is_narrow(column):
            return np.ma.filled(column, np.nan)
        numeric = column.dtype.kind in "iufbM" and not np.ma.isMaskedArray(column)
        return column if numeric else list(column.tolist())
    if isinstance(column, str | bytes | Mapping) or not isinstance(column, Iterable):
        raise InputError(f"expected one value per state, not {type(column).__name__}")
    return list(column)


def widened(column: Raw) -> Raw:
    """With each narrow float as the double that equals it, and not as its decimal."""
    if isinstance(column, Stored):
        return Stored(widened(column.items), column.picks, column.name)  # type: ignore[arg-type]
    if isinstance(column, np.ndarray):
        return column.astype(float) if is_narrow(column) else column
    return [float(value) if isinstance(value, np.floating) else value for value in column]


def is_table(states: Any) -> bool:
    """Whether ``states`` come as named columns."""
    structured = isinstance(states, np.ndarray) and bool(states.dtype.names)
    return structured or isinstance(states, Mapping) or hasattr(states, "columns")


def split_columns(
    states: Any,
    order: Callable[[int], Sequence[str]],
    choose: Callable[[list[Any]], Mapping[str, Any]] | None = None,
) -> tuple[dict[str, Raw], int]:
    """The named columns of ``states``, and their length. ``order`` names so many unnamed ones.

    Of a table's column names, ``choose`` gives those that are wanted, under their new names.
    """
    if is_table(states):
        return _table_columns(states, choose)
    if isinstance(states, np.ndarray) and states.ndim == 2:
        names = distinct_names(list(order(states.shape[1])))
        array = states if np.ma.isMaskedArray(states) else _by_column(np.asarray(states))
        return {name: raw_column(array[:, i]) for i, name in enumerate(names)}, len(states)
    if isinstance(states, str | bytes) or not isinstance(states, Iterable):
        raise InputError(f"states must be rows, an array or a frame, not {type(states).__name__}")
    rows = list(states)
    kinds = set(map(type, rows))
    if all(issubclass(kind, Mapping) for kind in kinds):
        names = list(dict.fromkeys(name for row in rows for name in row))
        distinct_names([str(name) for name in names])
        return {str(name): [row.get(name) for row in rows] for name in names}, len(rows)
    if not all(issubclass(kind, tuple | list | np.ndarray) for kind in kinds):
        raise InputError("the states must all be mappings, or all be rows with a value per sensor")
    names = distinct_names(list(order(len(rows[0]))))
    if len(set(map(len, rows))) > 1:
        odd = next(i for i, row in enumerate(rows) if len(row) != len(names))
        raise InputError(f"row {odd}: {wrong_length(len(rows[odd]), names)}")
    return {name: list(map(itemgetter(i), rows)) for i, name in enumerate(names)}, len(rows)


def _table_columns(
    table: Any, choose: Callable[[list[Any]], Mapping[str, Any]] | None
) -> tuple[dict[str, Raw], int]:
    if isinstance(table, Mapping):
        table = {name: raw_column(column) for name, column in table.items()}
        if len(lengths := set(map(len, table.values()))) > 1:
            raise InputError(f"the columns have different lengths: {sorted(lengths)}")
        names, size = list(table), max(lengths, default=0)
    elif isinstance(table, np.ndarray):
        names, size = list(table.dtype.names or ()), len(table)
    else:  # pandas, polars, Arrow
        names = list(table.column_names if hasattr(type(table), "column_names") else table.columns)
        size = len(table)
    chosen = choose(names) if choose and size else {str(name): name for name in names}
    wanted = set(map(str, chosen.values()))
    distinct_names([text for text in map(str, names) if text in wanted])
    return {new: raw_column(table[name]) for new, name in chosen.items()}, size


def _by_column(array: NDArray[Any]) -> NDArray[Any]:
    """Small integers as bytes, column by column; in blocks, to stay in the cache."""
    if array.dtype.kind not in "iu" or array.size < 10_000:
        return array
    narrow = np.empty(array.shape[::-1], np.uint8)
    step = max(1, 65_536 // array.shape[1])
    for start in range(0, len(array), step):
        block = array[start : start + step]
        if not 0 <= np.bitwise_or.reduce(block, axis=None) < 256:
            return array
        narrow[:, start : start + step] = block.astype(np.uint8).T
    return narrow.T


def distinct_names(names: list[str]) -> list[str]:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}")
    return names


def encode(raw: Raw, name: str) -> Column:
    try:
        if isinstance(raw, Stored):
            column = encode(raw.items, name)
            return column if raw.picks is None else column.picked(raw.picks)
        return _encode_array(raw) if isinstance(raw, np.ndarray) else _encode_list(raw)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _encode_array(array: NDArray[Any]) -> Column:
    dated = array.dtype.kind == "M"
    if array.dtype.kind in "iu" and len(array):
        low, high = int(array.min()), int(array.max())
        if high - low < 4 * len(array) + 256 and high < 2**63:
            offsets = array.astype(np.intp) - low
            present = np.bincount(offsets) > 0
            book = np.cumsum(present).astype(np.min_scalar_type(int(present.sum())))
            return Column([*(np.flatnonzero(present) + low).tolist()], book[offsets])
    values, codes = np.unique(array.astype("M8[us]") if dated else array, return_inverse=True)
    codes += 1
    if dated:
        codes[np.isnat(array)] = 0
        return Column([v for v in map(plain, values.tolist()) if v is not None], codes)
    if array.dtype.kind == "f":
        codes[np.isnan(array)] = 0
        values = decimal_array(values[~np.isnan(values)]).astype(float) + 0.0  # no negative zero
    return Column(values.tolist(), codes)


def _encode_list(items: list[Any]) -> Column:
    kinds = set(map(type, items))
    if kinds in ({float}, {np.float32}):
        return _encode_array(np.array(items))
    if len(kinds - {type(None), str}) > 1 or any(kind.__hash__ is None for kind in kinds):
        items = [None if (value := plain(item)) is None else (key(value), value) for item in items]
        # Of 1 and 1.0 the integer is kept, whichever came first.
        whole = {item[0]: item[1] for item in items if item and type(item[1]) is int}
        cleaned = {item: item and whole.get(item[0], item[1]) for item in set(items)}
    else:
        try:
            cleaned = {item: plain(item) for item in set(items)}
        except TypeError:  # a tuple that holds a list
            cleaned = {item: plain(item) for item in items}
    by_key = {key(value): value for value in cleaned.values() if value is not None}
    keys = sorted(by_key)
    codes = {each: code for code, each in enumerate(keys, 1)}
    book = {item: 0 if value is None else codes[key(value)] for item, value in cleaned.items()}
    coded = np.fromiter(map(book.__getitem__, items), np.intp, len(items))
    return Column([by_key[each] for each in keys], coded)
