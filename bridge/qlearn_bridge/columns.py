"""Many states, from rows, mappings, arrays or frames, as columns of small codes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .values import Value, key, plain, wrong_length

Raw = NDArray[Any] | list[Any]
"""A column as the user gave it."""


@dataclass(frozen=True)
class Column:
    """``codes`` holds 0 for a missing value and c for ``values[c - 1]``, which ascend."""

    values: list[Value]
    codes: NDArray[Any]

    def __getitem__(self, row: int) -> Value | None:
        return self.values[code - 1] if (code := int(self.codes[row])) else None


def raw_column(column: Any) -> Raw:
    """A series, array or other iterable as a numeric array or, keeping its types, a list."""
    if hasattr(column, "to_numpy") and hasattr(column, "to_list"):  # pandas, polars
        kind = str(getattr(column, "dtype", "")).lower()
        if kind.startswith(("int", "uint", "float", "bool")):
            array: NDArray[Any] = column.to_numpy()
            if array.dtype.kind in "iub" or (array.dtype.kind == "f" and kind.startswith("float")):
                return array
        return list(column.to_list())
    if isinstance(column, np.ndarray):
        if column.ndim != 1:
            raise InputError(f"expected one value per state, not an array of shape {column.shape}")
        if column.dtype.kind in "mM":
            return list(column)  # refused later, by name
        numeric = column.dtype.kind in "iufb" and not np.ma.isMaskedArray(column)
        return column if numeric else list(column.tolist())
    if isinstance(column, str | bytes | Mapping) or not isinstance(column, Iterable):
        raise InputError(f"expected one value per state, not {type(column).__name__}")
    return list(column)


def split_columns(states: Any, order: Callable[[int], Sequence[str]]) -> tuple[dict[str, Raw], int]:
    """The named columns of ``states``, and their length. ``order`` names so many unnamed ones."""
    if hasattr(states, "columns"):  # pandas, polars
        names = list(states.columns)
        distinct_names([str(name) for name in names])
        return {str(name): raw_column(states[name]) for name in names}, len(states)
    if isinstance(states, np.ndarray) and states.dtype.names:
        return {name: raw_column(states[name]) for name in states.dtype.names}, len(states)
    if isinstance(states, Mapping):
        named = {str(name): raw_column(column) for name, column in states.items()}
        if len(lengths := {len(column) for column in named.values()}) > 1:
            raise InputError(f"the columns have different lengths: {sorted(lengths)}")
        return named, max(lengths, default=0)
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
        return _encode_array(raw) if isinstance(raw, np.ndarray) else _encode_list(raw)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _encode_array(array: NDArray[Any]) -> Column:
    if array.dtype.kind in "iu" and len(array):
        low, high = int(array.min()), int(array.max())
        if high - low < 4 * len(array) + 256 and high < 2**63:
            offsets = array.astype(np.intp) - low
            present = np.bincount(offsets) > 0
            book = np.cumsum(present).astype(np.min_scalar_type(int(present.sum())))
            return Column([*(np.flatnonzero(present) + low).tolist()], book[offsets])
    values, codes = np.unique(array, return_inverse=True)
    codes += 1
    if array.dtype.kind == "f":
        codes[np.isnan(array)] = 0
        values = values[~np.isnan(values)].astype(float) + 0.0  # no negative zero
    return Column(values.tolist(), codes)


def _encode_list(items: list[Any]) -> Column:
    kinds = set(map(type, items))
    if kinds == {float}:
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
    keys = sorted({key(value) for value in cleaned.values() if value is not None})
    codes = {each: code for code, each in enumerate(keys, 1)}
    book = {item: 0 if value is None else codes[key(value)] for item, value in cleaned.items()}
    coded = np.fromiter(map(book.__getitem__, items), np.intp, len(items))
    return Column([value for _, value in keys], coded)


def to_set(members: NDArray[Any]) -> bytes:
    """The rows in which ``members`` is not zero, as the bytes of a big integer."""
    return np.packbits(members, bitorder="little").tobytes()[::-1]


def from_set(data: bytes, size: int) -> NDArray[np.bool_]:
    return np.unpackbits(np.frombuffer(data[::-1], np.uint8), count=size, bitorder="little").view(
        np.bool_
    )


def planes(codes: NDArray[Any], largest: int) -> list[bytes]:
    """A set per bit of the codes, the lowest first."""
    codes = codes.astype(np.min_scalar_type(largest), copy=False)
    bits = (codes & (1 << bit) for bit in range(largest.bit_length()))
    return [to_set(plane if plane.itemsize == 1 else plane != 0) for plane in bits]
