"""Incoming values as their sensors' types. Every state passes through here.

Text is first read as people write numbers and dates (notation.py). Whatever is then not
plainly of the type is converted or refused by Prolog, in core/types.pl.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from propcache import cached_property

from qlearn_bridge import InputError
from qlearn_bridge.terms import Term

from .cells import Cells
from .gaps import usual_gaps
from .relations import Subject, read_subject
from .rule_base import RuleBase
from .sensors import NATIVE
from .values import SPACES, Value, finite, key, number, plain, spell

_NOUNS = {
    "boolean": "true or false",
    "integer": "a number",
    "real": "a number",
    "date": "a date",
    "datetime": "a date",
    "time": "a time of day",
}


@dataclass(frozen=True)
class Typed:
    """``values`` has one for each given. The others are positions among those."""

    values: list[Value | None]
    unseen: list[int]
    unfit: list[int]


class TypedRules(RuleBase):
    @cached_property
    def cells(self) -> dict[Subject, Cells]:
        """The cells of each sensor and relation that the rules read."""
        pairs = (pair.args for pair in self.ask("points", long=False))
        return {read_subject(subject): Cells(points.args) for subject, points in pairs}

    @cached_property
    def _labels(self) -> dict[str, dict[object, Value]]:
        """Each label sensor's known labels, by key; also with composed accents."""
        labels: dict[str, dict[object, Value]] = {}
        for sensor, domain in self.domains.items():
            if not NATIVE[self.types[sensor]]:
                known = [*(domain if isinstance(domain, tuple) else ())]
                known += self.cells[sensor].points if sensor in self.cells else ()
                labels[sensor] = {key(_composed(label)): label for label in known}
                labels[sensor] |= {key(label): label for label in known}
        return labels

    @cached_property
    def _usual_gaps(self) -> set[str]:
        return usual_gaps(self)

    def _blank_is_gap(self, sensor: str) -> bool:
        """Whether empty text is a missing value, as an empty cell of its table was."""
        labels = self._labels.get(sensor, {}).values()
        return sensor in self._usual_gaps and not any(map(_is_blank, labels))

    def typed(self, sensor: str, given: Sequence[Value | None], *, spelt: bool = True) -> Typed:
        """The distinct values of one column, as the type of ``sensor``.

        Without ``spelt``, its text has been through notation.py already.
        """
        type_name, values = self.types[sensor], list(given)
        native = (type(None), *NATIVE[type_name])
        if type_name == "integer" and self.derived_read:  # its clauses must see 2, and not 2.0
            native = (type(None), int)
        if type_name == "time":  # Prolog tells a time of day from a date
            native = (type(None),)
        if type_name not in _NOUNS and any(map(_is_blank, values)) and self._blank_is_gap(sensor):
            values = [None if _is_blank(value) else value for value in values]
        pending = [i for i, value in enumerate(values) if type(value) not in native]
        if pending and type_name in _NOUNS:
            texts = [i for i in pending if spelt and isinstance(values[i], str)]
            _read_texts(values, texts, type_name, sensor)
            pending = [i for i in pending if type(values[i]) not in native]
        elif pending:
            known, others = self._labels[sensor], []
            for i in pending:
                value: Any = values[i]
                label = known.get(key(value), known.get(key(_composed(value))))
                if label is None and _composed(value) != value:
                    label = known.get(key(_composed(value.strip(SPACES))))
                if label is None:
                    others.append(i)
                else:
                    values[i] = label
            pending = others
        typed = Typed(values, [], [])
        if pending:
            question = Term("typed", sensor, [finite(values[i]) for i in pending])
            for i, outcome in zip(
                pending, self.ask(question, long=len(pending) > 1000), strict=True
            ):
                if outcome == "unfit":
                    typed.unfit.append(i)
                else:
                    values[i] = outcome.args[0]
                    typed.unseen.extend([i] * (outcome.name == "unseen"))
        return typed

    def typed_value(self, sensor: str, given: Any) -> Value | None:
        """One value as the type of ``sensor``; None if it is missing."""
        try:
            value = plain(given)
        except InputError as error:
            raise InputError(f"sensor {sensor!r}: {error}") from None
        typed = self.typed(sensor, [value])
        if typed.unfit:
            raise InputError(self.misfit(sensor, value))
        return typed.values[0]

    def misfit(self, sensor: str, value: Any) -> str:
        """Why ``value`` is refused."""
        shown = f"{spell(value)} is not {_NOUNS[self.types[sensor]]}"
        return f"sensor {sensor!r} has the type {self.types[sensor]}, and {shown}"

    def own_actions(self, given: Sequence[Value]) -> list[Value]:
        """Each as the action that is written so, in any letter case; else as a new one."""
        return [outcome.args[0] for outcome in self.ask(Term("action", given), long=False)]


def _composed(value: Value) -> Value:
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip(SPACES)


def _read_texts(values: list[Any], places: list[int], type_name: str, sensor: str) -> None:
    """Replace the texts at ``places`` by the numbers, dates or gaps that they spell."""
    texts = [values[i] for i in places]
    spelt: Sequence[Any] = list(map(number, texts))
    if None in spelt:  # plain numerals need no Arrow, which is slow to import
        from .notation import Notation

        spelt = Notation().read_as(texts, type_name, f"sensor {sensor!r}")
    for place, value in zip(places, spelt, strict=True):
        values[place] = value
