"""``read_table``: from a file to states and actions."""

from __future__ import annotations

import io
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..files import PathLike, naming, read_bytes, read_text
from ..knowledge.columns import Raw, Stored, encode
from ..knowledge.notation import Notation, Survey
from ..knowledge.values import listing
from ..knowledge_base import KnowledgeBase
from . import controllers, delimited, dont_care, matching, q_columns, typed_files, workbook
from .cells import TextColumn, action_column, sensor_column
from .layout import find_table
from .permitted import by_state, joint_column
from .source import MAX_BYTES, Source
from .source import Dialect as Dialect


@dataclass(frozen=True)
class Table:
    """The states as named columns, and the actions unless none were asked for.

    With ``q``, which has a row per state, ``actions`` names its columns. From a controller's
    file, ``actions`` has for each state the set of those that it permits.
    """

    states: dict[str, Any]
    actions: Any
    action_column: str | None
    q: NDArray[np.float64] | None = None
    source: Source | None = field(default=None, repr=False)
    """The file's own columns, where no actions were asked for."""

    def rows(self) -> Iterator[dict[str, Any]]:
        """The states one by one."""
        for row in zip(*self.states.values(), strict=True):
            yield dict(zip(self.states, row, strict=True))


def read_table(
    path: PathLike,
    action: str | Sequence[str] | None = None,
    *,
    ignore: Iterable[str] = (),
    like: KnowledgeBase | None = None,
    with_actions: bool = True,
    dialect: Dialect | None = None,
    categorical: Iterable[str] | bool = (),
    q: Sequence[str] | bool = False,
) -> Table:
    """Read states and actions; the last column is the action unless ``action`` names another.

    Several columns make one joint action. A file of SCOTS, Storm or dtControl says itself what
    its actions are.

    With ``like``, columns and values are matched to that knowledge base's, and other columns
    are left out. A ``categorical`` column may hold any text. With ``q``, there is a column of
    Q-values for each action: those that it names, or else the last ones.
    """
    dialect = dialect or Dialect()
    asked = [action] if isinstance(action, str) else list(action or ())
    expected = [*asked, *(part for own in asked for part in own.split(","))]
    expected += like.sensors if like else ()
    source = _read_source(path, dialect, expected, keep_blank=not with_actions)
    with naming(path):
        if like and not source.named:
            source = matching.named_by_position(source, like, with_actions)
        ignored = {source.column(name) for name in ignore}
        kept = [name for name in source.columns if name not in ignored]
        sensors = matching.match_sensors(source, like) if like else {name: name for name in kept}
        targets = list(source.action_parts)
        if source.is_controller and (asked or q):
            raise InputError("a controller's file says what its actions are; name none, and no --q")
        if with_actions and not (q or source.is_controller):
            targets = _action_names(source, asked, kept, sensors.values() if like else (), like)
        sensors = {sensor: name for sensor, name in sensors.items() if name not in targets}
        if isinstance(categorical, bool):
            categorical = kept * categorical
        lenient = {source.column(name, required=False) for name in categorical}
        if q:  # a Q-table marks the actions that are not allowed so
            dialect = replace(dialect, missing=[*dialect.missing, "-inf", "-Inf", "-Infinity"])
        reader = _Reader(source, dialect, like, lenient, kept)
        if with_actions and not (like or q or dialect.any):
            reader.check_unmarked(sensors.values())
        table = reader.table(sensors, targets if with_actions else [])
        if q:
            return _with_q(table, None if q is True else [str(source.column(name)) for name in q])
        if not with_actions:
            return replace(table, source=source)
        if source.permitted is not None:
            return Table(table.states, source.permitted, None)
        if source.action_parts:
            return Table(*by_state(table.states, table.actions), None)
        if not (asked or like):
            q_columns.check_not_q(table.states, table.actions, targets[0])
        return table


def _read_source(
    path: PathLike, dialect: Dialect, expected: Collection[str], *, keep_blank: bool
) -> Source:
    suffix = Path(path).suffix.lower()
    if suffix == ".arff":
        text = read_text(path, MAX_BYTES, dialect.encoding)
        with naming(path):
            return typed_files.read_arff(text)
    opener: delimited.Opener = partial(_open, path)
    if (
        not os.path.isfile(path)
        or os.path.getsize(path) > MAX_BYTES
        or not os.access(path, os.R_OK)
    ):
        opener = partial(io.BytesIO, read_bytes(path, MAX_BYTES))  # a pipe, or an error
    with naming(path), opener() as file:
        if suffix in (".parquet", ".pq"):
            return typed_files.read_parquet(file)
        if suffix in controllers.SUFFIXES:
            return controllers.read_controller(file, path, dialect.encoding)
        if sheets := suffix in workbook.SUFFIXES:
            grid = workbook.read_grid(file, dialect.sheet)
        else:
            grid = delimited.read_grid(opener, dialect)
        found = controllers.dtcontrol_table(grid, dialect.header, path) or find_table(
            grid, dialect.header, expected, keep_blank=keep_blank
        )
        return replace(found, conventions=["."]) if sheets else found


def _open(path: PathLike) -> BinaryIO:
    return open(path, "rb")


def _action_names(
    source: Source,
    asked: Sequence[str],
    kept: Sequence[str],
    sensors: Collection[str],
    like: KnowledgeBase | None,
) -> list[str]:
    """Several may be asked for with commas between them, and a knowledge base recalls them so."""
    spare = [name for name in kept if name not in sensors]
    if len(kept) < 2 or not spare:
        raise InputError(f"a table needs sensors and an action, but has only {listing(kept)}")
    if asked:
        return [str(source.column(part)) for own in asked for part in _parts(source, own)]
    if not like:
        return spare[-1:]
    recalled = _parts(source, str(like.about.get("action_column")))
    if len(recalled) > 1 and all(source.column(own, required=False) in spare for own in recalled):
        return [str(source.column(own)) for own in recalled]
    return [matching.match_action(source, spare, like)]


def _parts(source: Source, name: str) -> list[str]:
    return [name] if source.column(name, required=False) else list(map(str.strip, name.split(",")))


def _with_q(table: Table, names: list[str] | None) -> Table:
    names = names or q_columns.find_q_columns(table.states)
    q = q_columns.q_matrix({name: table.states[name] for name in names})
    states = {name: own for name, own in table.states.items() if name not in names}
    return Table(states or {"state": Stored(np.arange(len(q)))}, names, None, q)


class _Reader:
    """Types the columns of one source. Arrow gives up the GIL, so they are read side by side."""

    def __init__(
        self,
        source: Source,
        dialect: Dialect,
        like: KnowledgeBase | None,
        lenient: Collection[str | None],
        names: Iterable[str],
    ) -> None:
        self.source, self.dialect, self.like, self.lenient = source, dialect, like, lenient
        names = [name for name in names if isinstance(source.columns[name], pa.ChunkedArray)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self.texts = dict(zip(names, pool.map(self._text_column, names), strict=True))
        chosen = [own for own in (dialect.decimal, dialect.dates) if own]
        # Semicolons are the separator where the comma is taken.
        self.notation = Notation(chosen, source.conventions, expects_point=source.separator != ";")

    def _text_column(self, name: str) -> TextColumn:
        return TextColumn(name, self.source.columns[name], self.source.place, self.dialect.missing)

    def check_unmarked(self, names: Iterable[str]) -> None:
        declared = {*self.lenient, *self.source.labels}
        dont_care.check_unmarked(
            [self.texts[name] for name in names if name in self.texts and name not in declared]
        )

    def table(self, sensors: dict[str, str], targets: Sequence[str]) -> Table:
        free = {}
        for sensor, name in sensors.items():
            if name in self.texts and self.dialect.any:
                free[sensor] = self.texts[name].rows_with(self.dialect.any)
                self.texts[name].blank(self.dialect.any)
        states = self._states(sensors)
        target = ",".join(targets) or None
        actions: Raw | None = None
        if len(targets) > 1 or (targets and self.source.is_controller):
            actions = joint_column({name: self._action_part(name) for name in targets})
        elif target:
            actions = self._actions(target)
        if free and actions is not None:
            expanded, origins = dont_care.expanded(states, free)
            taken = encode(actions, "the actions")
            actions = Stored([None, *taken.values], taken.codes[origins], str(target))
            return Table(expanded, actions, target)
        return Table(states, actions, target)

    def _states(self, sensors: dict[str, str]) -> dict[str, Raw]:
        sensor_of = {name: sensor for sensor, name in sensors.items()}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            found = pool.map(self._survey, self.texts, map(sensor_of.get, self.texts))
            surveys = dict(zip(self.texts, found, strict=True))
        self.notation = notation = self.notation.settled_by(surveys.values())
        return {
            sensor: self._sensor(sensor, self.texts[name], surveys.pop(name), notation)
            if name in self.texts
            else self.source.columns[name]
            for sensor, name in sensors.items()
        }

    def _survey(self, name: str, sensor: str | None) -> Survey | None:
        texts = self.texts[name].texts
        if self.like and sensor and self.like.types[sensor] != "any":
            expected = matching.expected_type(self.like, sensor)
            return self.notation.survey(texts, expected) if expected else None
        if name in self.source.labels:  # but TRUE and FALSE are booleans there too
            survey = self.notation.survey(texts, "boolean")
            return survey if survey and survey.present.all() and not survey.unread else None
        return self.notation.survey(texts)

    def _sensor(
        self, sensor: str, column: TextColumn, survey: Survey | None, notation: Notation
    ) -> Stored:
        if self.like and self.like.types[sensor] != "any":
            return matching.typed_column(column, survey, notation, self.like, sensor)
        lenient = self.like or column.name in self.lenient
        if lenient and survey and (survey.unread or not notation.can_choose(survey)):
            survey = None
        return sensor_column(column, survey, notation)

    def _actions(self, name: str) -> Raw:
        if (column := self._action_texts(name)) is None:
            own = self.source.columns[name]
            return own if isinstance(own, Stored) else Stored(own, name=name)
        return matching.typed_actions(column, self.like) if self.like else action_column(column)

    def _action_part(self, name: str) -> Raw:
        """Read as a sensor is, since 1 and 1.0 are the same setting of an input."""
        if (column := self._action_texts(name)) is None:
            return self._actions(name)
        survey = self.notation.survey(column.texts)
        if survey and self.source.is_controller and not survey.present.all():
            gap = column.texts[int(survey.present.argmin())].as_py()
            raise InputError(f"{column.place(gap)}: the action is missing")
        usable = (
            survey and survey.present.all() and (self.source.is_controller or not survey.unread)
        )
        return sensor_column(column, survey if usable else None, self.notation)

    def _action_texts(self, name: str) -> TextColumn | None:
        """None if the column has types of its own."""
        if not isinstance(self.source.columns[name], pa.ChunkedArray):
            return None
        column = self.texts.get(name) or self._text_column(name)
        if (lacking := column.rows_with([""])).any():
            raise InputError(f"{self.source.place(int(lacking.argmax()))}: the action is missing")
        return column
