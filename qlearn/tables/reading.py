"""Tables in files: CSV, TSV, Parquet and InteKRator's data."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qlearn_bridge import InputError, KnowledgeBase, Span
from qlearn_bridge.columns import distinct_names
from qlearn_bridge.files import PathLike, naming, read_text
from qlearn_bridge.values import Value, is_number, listing, unknown

from ..extras import needs
from .cells import column_numbers, known_values, label_values, reader_like, sensor_values
from .delimited import SPACES, read_sheet

MAX_BYTES = 1 << 30


@dataclass(frozen=True)
class Dialect:
    """How a text file is written. None leaves it to be seen from the file."""

    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    missing: Collection[str] = ()

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"the separator must be one character, not {self.separator!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark must be . or , and not {self.decimal!r}")


@dataclass(frozen=True)
class Table:
    """The states as named columns, and the actions unless none were asked for."""

    states: dict[str, Any]
    actions: Any
    action_column: str | None

    def rows(self) -> Iterator[dict[str, Any]]:
        """The states one by one."""
        for row in zip(*self.states.values(), strict=True):
            yield dict(zip(self.states, row, strict=True))


@dataclass(frozen=True)
class _Source:
    """Columns of text, with the line of each row; or typed ones, with no lines."""

    columns: dict[str, Any]
    named: bool
    lines: list[int] | None
    dialect: Dialect
    separator: str = ","

    def column(self, name: str, *, required: bool = True) -> str | None:
        """The column so named, in any letter case."""
        close = [own for own in self.columns if own.casefold() == name.casefold()]
        found = name if name in self.columns else close[0] if len(close) == 1 else None
        if found is None and required:
            raise unknown("column", name, self.columns)
        return found

    def values(self, name: str, convert: Callable[..., dict[str, Value]]) -> Any:
        """Each distinct text is converted once."""
        cells = self.columns[name]
        if (lines := self.lines) is None:
            return cells
        stripped = {cell: cell.strip() for cell in dict.fromkeys(cells)}
        texts = [t for t in dict.fromkeys(stripped.values()) if t and t not in self.dialect.missing]

        def locate(text: str) -> str:
            row = next(i for i, cell in enumerate(cells) if stripped[cell] == text)
            return f"line {lines[row]}, column {name!r}"

        values = convert(texts, locate)
        return list(map({cell: values.get(text) for cell, text in stripped.items()}.get, cells))


def read_table(
    path: PathLike,
    action: str | None = None,
    *,
    ignore: Iterable[str] = (),
    like: KnowledgeBase | None = None,
    with_actions: bool = True,
    dialect: Dialect | None = None,
) -> Table:
    """Read states and actions; the last column is the action unless ``action`` names another.

    An empty cell is a missing value. With ``like``, columns and values are matched to that
    knowledge base's, and other columns are left out.
    """
    expected = [*([action] if action else []), *(like.sensors if like else ())]
    parquet = Path(path).suffix.lower() in (".parquet", ".pq")
    if Path(path).suffix.lower() in (".xls", ".xlsx", ".ods"):
        raise InputError(f"{path} is a spreadsheet; save it as CSV")
    dialect = dialect or Dialect()
    text = "" if parquet else read_text(path, MAX_BYTES, dialect.encoding)
    with naming(path):
        source = _parquet(path) if parquet else _delimited(text, dialect, expected)
        if like and not source.named:
            source = _named_by_position(source, like, with_actions)
        return _table(source, action, ignore, like, with_actions)


def _delimited(text: str, dialect: Dialect, expected: Collection[str]) -> _Source:
    if "\0" in text:
        raise InputError("not UTF-8 text; save it as UTF-8, or name its --encoding")
    sheet = read_sheet(text.lstrip("\ufeff"), dialect.separator, dialect.header, expected)
    given = sheet.names or [""] * len(sheet.columns)
    names = [name or f"s{i + 1}" for i, name in enumerate(given)]
    if sheet.names is None and len(names) > 1 and sheet.separator == SPACES:
        names[-1] = "action"
    if not sheet.lines:
        raise InputError("there is a header, but no rows")
    columns = _by_name(names, sheet.columns)
    return _Source(columns, sheet.names is not None, sheet.lines, dialect, sheet.separator)


def _by_name(names: Sequence[str], columns: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(distinct_names(list(names)), columns, strict=True))


def _parquet(path: PathLike) -> _Source:
    with needs("parquet", "reading Parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq
    try:
        with open(path, "rb") as file:
            table = pq.ParquetFile(file).read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"cannot be read as Parquet: {error}") from None
    names = [name for name in table.column_names if not name.startswith("__index_level_")]
    columns = []
    for column in map(table.column, names):
        if pa.types.is_temporal(column.type):
            column = column.cast(pa.string())
        elif pa.types.is_decimal(column.type):
            column = column.cast(pa.string()).cast(pa.float64())
        numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        columns.append(
            column.to_numpy() if numeric and not column.null_count else column.to_pylist()
        )
    return _Source(_by_name(names, columns), True, None, Dialect())


def _named_by_position(source: _Source, kb: KnowledgeBase, with_actions: bool) -> _Source:
    columns = list(source.columns.values())
    if kb.about.get("open") and source.lines:
        return _as_tokens(source, kb, with_actions)
    if len(columns) - len(kb.sensors) not in ((1,) if with_actions else (0, 1)):
        raise InputError(
            f"there is no header, and {len(columns)} columns do not fit the sensors "
            f"{listing(kb.sensors)}{' and an action' * with_actions}"
        )
    named = dict(zip([*kb.sensors, ""], columns, strict=False))
    return _Source(named, True, source.lines, source.dialect, source.separator)


def _as_tokens(source: _Source, kb: KnowledgeBase, with_actions: bool) -> _Source:
    """InteKRator's view: a state is a set of tokens, each a flag or ``sensor=value``."""
    cells = list(source.columns.values())
    states = []
    for row in zip(*(cells[:-1] if with_actions else cells), strict=True):
        tokens = [token.strip().partition("=") for token in row]
        by_position = {f"s{i + 1}": token.strip() for i, token in enumerate(row)}
        states.append(by_position | {name: value or "True" for name, _, value in tokens})
    named = {sensor: [state.get(sensor, "") for state in states] for sensor in kb.sensors}
    return _Source({**named, "": cells[-1]}, True, source.lines, source.dialect)


def _table(
    source: _Source,
    action: str | None,
    ignore: Iterable[str],
    like: KnowledgeBase | None,
    with_actions: bool,
) -> Table:
    ignored = {source.column(name) for name in ignore}
    kept = [name for name in source.columns if name not in ignored]
    matched = _match_sensors(source, like) if like else {name: name for name in kept}
    actions = target = None
    if with_actions:
        spare = [name for name in kept if not like or name not in matched.values()]
        if len(kept) < 2 or not spare:
            raise InputError(f"a table needs sensors and an action, but has only {listing(kept)}")
        target = source.column(action) if action else spare[-1]
        matched = {sensor: name for sensor, name in matched.items() if name != target}
        actions = _actions(source, str(target), like)
    return Table(
        {s: _sensor(source, name, s, like) for s, name in matched.items()}, actions, target
    )


def _match_sensors(source: _Source, kb: KnowledgeBase) -> dict[str, str]:
    read = kb.sensors_read
    found = {sensor: source.column(sensor, required=False) for sensor in kb.sensors}
    if lacking := [sensor for sensor, name in found.items() if name is None and sensor in read]:
        raise InputError(
            f"the rules read {listing(lacking)}, but the columns are {listing(source.columns)}"
        )
    if not any(found.values()) and kb.sensors:
        raise InputError(f"no column is named as one of the sensors, {listing(kb.sensors)}")
    return {sensor: name for sensor, name in found.items() if name is not None}


def _actions(source: _Source, name: str, like: KnowledgeBase | None) -> Any:
    if like:
        read = reader_like(like.actions)
        actions = source.values(name, lambda texts, _: {text: read(text) for text in texts})
    else:
        actions = source.values(name, label_values)
    if source.lines and None in actions:
        raise InputError(f"line {source.lines[actions.index(None)]}: the action is missing")
    return actions


def _sensor(source: _Source, name: str, sensor: str, like: KnowledgeBase | None) -> Any:
    decimal, separator = source.dialect.decimal, source.separator
    if not like:
        return source.values(name, lambda texts, at: sensor_values(texts, decimal, separator, at))
    known = known_values(like, sensor)
    numeric = isinstance(like.domains[sensor], Span) or all(map(is_number, known))
    read = reader_like(known)

    def convert(texts: list[str], at: Callable[[str], str]) -> dict[str, Value]:
        numbers = column_numbers(texts, decimal, separator, at) if numeric else None
        return numbers or {text: read(text) for text in texts}

    return source.values(name, convert)
