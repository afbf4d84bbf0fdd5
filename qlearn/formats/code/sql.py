"""The rules as one CASE expression that SQLite and DuckDB read alike.

It has no subquery, so it may stand wherever a column may, and leaves the order of rows alone.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from fractions import Fraction
from typing import Any

from ...knowledge.inference import Inference
from ...knowledge.lowered import Bounds
from ...knowledge.values import CLOCK_DAY, SPACES, Value, is_number, key, listing, spell
from .labels import NUMERAL_CHARACTERS, label_text
from .program import HUGE, Input, Kind, Table, cannot
from .spelling import Spelling, wrapped

_TOP = """-- {heading}
-- The first rule that holds decides. NULL and NaN are missing values.
-- The result is NULL where no rule holds, or where a value does not fit its sensor.
CASE
  -- First, the values that do not fit."""
_MIDNIGHT = "0000-00-00 00:00:00.000000"
_SHORT_MONTHS = "'02-30', '02-31', '04-31', '06-31', '09-31', '11-31'"
_INDENT = " " * 4
_NEARLY_HALF = Fraction(495, 1000)
"""Of the gap between two floats. SQLite's first rounding is off by about a thousandth of it."""

Rows = Sequence[tuple[Sequence[Value | None], Value | None]]


def write(kb: Inference) -> str:
    return "\n".join(_Sql(kb).lines()) + "\n"


def _quoted(text: str, quote: str = "'") -> str:
    """SQL has no escapes, and a carriage return would not survive being read as a text file."""
    if "\0" in text or "\r" in text or not (text or quote == "'"):
        raise cannot("SQL", f"the text {spell(text)}")
    return quote + text.replace(quote, quote * 2) + quote


def _number(value: Any) -> str:
    """Both engines must read the very float that ``value`` is.

    DuckDB reads 0.1 as a decimal, which becomes the nearest float only if it is short. SQLite
    rounds twice, and may miss if the digits lie about halfway between two floats, as 0.032093 does.
    """
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and abs(value) < 2**63:
        return str(value)
    text = repr(value := float(value))
    if abs(Fraction(text) - Fraction(value)) > _NEARLY_HALF * Fraction(math.ulp(value)):
        text = f"{value:.18e}"
    return _floating(text) if len(text) > 15 else text


def _floating(text: str) -> str:
    return text + "e0" * ("." in text and "e" not in text)


def _in(expression: str, literals: Sequence[str], wanted: bool = True) -> str:
    if len(literals) == 1:
        return f"{expression} {'=' if wanted else '<>'} {literals[0]}"
    return f"{expression} {'IN' if wanted else 'NOT IN'} ({', '.join(literals)})"


class _Sql(Spelling):
    language, static = "SQL", True
    either, both, equal, unequal = "OR", "AND", "=", "<>"

    def __init__(self, kb: Inference) -> None:
        super().__init__(kb)
        self.read = [own for own in self.program.given if own.read]
        uses = Counter(name.encode().lower() for name in kb.sensors)
        if alike := [own.name for own in self.read if uses[own.name.encode().lower()] > 1]:
            raise cannot("SQL", f"sensors that differ only in letter case: {listing(alike)}")
        if hiding := [name for name in kb.sensors if name.lower() in ("true", "false")]:
            raise cannot(
                "SQL", f"the sensor {spell(hiding[0])}, which SQLite takes for the keyword"
            )
        for own in self.read:
            self.check_labels(own)
        self.lookups: dict[str, str] = {}
        for own in self.program.derived:
            assert own.table
            self.lookups[own.name] = self._lookup(own, own.table, own.table.rows)

    def _column(self, own: Input) -> str:
        return self.lookups[own.name] if own.table else _quoted(own.name, '"')

    def _text(self, own: Input) -> str:
        """A column's own collation, such as NOCASE, would take one label for another."""
        if own.clock:
            return f"('{CLOCK_DAY} ' || CAST({self._column(own)} AS TEXT))"
        return self._trimmed(own, own.labels.spaces) + ' COLLATE "binary"' * own.is_worded

    def _trimmed(self, own: Input, spaces: str) -> str:
        text = f"CAST({self._column(own)} AS TEXT)"
        return f"TRIM({text}, {_quoted(spaces)})" if spaces else text

    def value(self, own: Input) -> str:
        """DuckDB holds NaN to be the greatest number, and compares narrow floats as they are."""
        if own.kind is Kind.NUMBER:
            return self._float(own) if own.table else f"NULLIF({self._float(own)}, 'NaN')"
        if own.kind is Kind.DATE:
            text = self._text(own)
            return f"(REPLACE({text}, 'T', ' ') || SUBSTR('{_MIDNIGHT}', LENGTH({text}) + 1))"
        return self._column(own)

    def _float(self, own: Input) -> str:
        return f"CAST({self._column(own)} AS DOUBLE)"

    def _beside(self, own: Input, number: str, points: Sequence[Value]) -> str:
        """``number`` for a comparison with ``points``, where a float32 must be its decimal."""
        near = {twin.widened: twin.meant for twin in own.twins if twin.point in points}
        cases = [f"WHEN {_number(wide)} THEN {_number(meant)}" for wide, meant in near.items()]
        return f"CASE {self._float(own)} {' '.join(cases)} ELSE {number} END" if near else number

    def operand(self, own: Input) -> str:
        """DuckDB prints a float32 as its decimal. SQLite has none."""
        if not own.rounded:
            return self.value(own)
        narrow, decimal = (
            f"TYPEOF({self._column(own)}) = 'FLOAT'",
            f"CAST({self._text(own)} AS DOUBLE)",
        )
        return f"NULLIF(CASE WHEN {narrow} THEN {decimal} ELSE {self._float(own)} END, 'NaN')"

    def literal(self, own: Input, value: Value | None) -> str:
        if isinstance(value, date):
            moment = value if isinstance(value, datetime) else datetime.combine(value, time())
            return f"'{moment.isoformat(' ', 'microseconds')}'"
        if value is None or isinstance(value, str):
            return "NULL" if value is None else _quoted(value)
        if own.kind is Kind.LONG and value == int(value):
            if abs(value) >= 2**63:
                raise cannot("SQL", f"{value}, which needs more than 64 bits")
            return str(int(value))
        return _number(value)

    def missing(self, own: Input) -> str:
        tests = [f"{self.value(own) if own.kind is Kind.NUMBER else self._column(own)} IS NULL"]
        tests += [self._is_nan(own)] * (own.kind is Kind.ANY)
        tests += [f"{self._trimmed(own, SPACES)} = ''"] * (own.is_worded and own.gap_texts)
        return self.any_of(tests)

    def _is_nan(self, own: Input) -> str:
        floating = f"TYPEOF({self._column(own)}) IN ('FLOAT', 'DOUBLE')"
        return f"({floating} AND {self._text(own)} LIKE '%nan')"

    def present(self, own: Input) -> str:
        """A comparison with NULL never holds, so it need not be said."""
        needed = own.kind is Kind.ANY or (own.is_worded and own.gap_texts)
        return self.known(own) if needed else ""

    def known(self, own: Input) -> str:
        return f"NOT {self.missing(own)}"

    def days(self, own: Input) -> str:
        """The two engines share no function that counts days, but both number those of a year."""
        moment = self.value(own)
        year, hour, minute, second = (
            f"CAST(SUBSTR({text}, {start}, {length}) AS DOUBLE)"
            for text, start, length in (
                (self._text(own), 1, 4),
                (moment, 12, 2),
                (moment, 15, 2),
                (moment, 18, 9),
            )
        )
        fourth, hundredth, leap = (f"ROUND(({year} - 1) / {n} - 0.499)" for n in (4, 100, 400))
        day = _day_of_year(f"SUBSTR({self._text(own)}, 1, 10)")
        parts = [
            f"(((365 * {year} + {day} - 719528",
            f"  + {fourth}",
            f"  - {hundredth}",
            f"  + {leap}) * 86400e6",
            f"  + {hour} * 3600e6",
            f"  + {minute} * 60e6",
            f"  + ROUND({second} * 1e6)) / 86400e6)",
        ]
        return f"\n{_INDENT}".join(parts)

    def within(self, own: Input, bounds: Bounds) -> list[str]:
        if own.kind is Kind.NUMBER:
            capped = bounds[-1][0].startswith("<")  # which NaN fails
            number = self._float(own) if capped else self.value(own)
            return [
                f"{self._beside(own, number, [end])} {sign} {self.literal(own, end)}"
                for sign, end in bounds
            ]
        if all(type(end) is date and sign in ("<", ">=") for sign, end in bounds):
            return [f"{self._text(own)} {sign} '{end}'" for sign, end in bounds]
        return super().within(own, bounds)

    def among(self, expression: str, literals: Sequence[str], wanted: bool) -> list[str]:
        return [_in(expression, literals, wanted)]

    def one_of(self, own: Input, values: Sequence[Value], wanted: bool) -> list[str]:
        if own.kind is Kind.NUMBER:
            number = self._beside(own, self._float(own) if wanted else self.value(own), values)
            return [_in(number, [self.literal(own, value) for value in values], wanted)]
        if own.kind is not Kind.LABEL or own.table:
            return super().one_of(own, values, wanted)
        chosen, labels = set(map(key, values)), own.labels
        groups: dict[str, list[str]] = {}
        for text, label in labels.texts.items():
            if key(label) in chosen:
                groups.setdefault(self._text(own), []).append(_quoted(text))
        for word, label in labels.folded.items():
            if key(label) in chosen:
                groups.setdefault(self._lower(own, word), []).append(_quoted(word))
        tests = [_in(expression, texts, wanted) for expression, texts in groups.items()]
        return [self.any_of(tests)] if wanted else tests

    def _lower(self, own: Input, word: str) -> str:
        """SQLite's LOWER knows only ASCII, so it is told the other letters of ``word``."""
        text = f"LOWER({self._text(own)})"
        for big, small in own.labels.capitals.items():
            if small in word and big == small.upper():
                text = f"REPLACE({text}, '{big}', '{small}')"
        return text

    def same(self, one: Input, sign: str, other: Input) -> str:
        if Kind.LABEL not in (one.kind, other.kind):
            return super().same(one, sign, other)
        return f"{self._label(one)}\n{_INDENT}  {sign} {self._label(other)}"

    def _label(self, own: Input) -> str:
        """The text of the label that the value stands for."""
        unseen = f'{self._trimmed(own, "")} COLLATE "binary"'
        if own.table or not own.labels.known:
            return unseen
        cases = [
            f"WHEN {self.one_of(own, [label], True)[0]} THEN {_quoted(label_text(label))}"
            for label in own.labels.known
        ]
        return f"\n{_INDENT * 2}".join(["CASE", *cases, f"ELSE {unseen} END"])

    def _lookup(self, own: Input, table: Table, rows: Rows, depth: int = 0) -> str:
        """The table as nested cases, which end where the value is settled."""
        values = {self.literal(own, value) for _, value in rows}
        if len(values) < 2:
            return values.pop() if values else "NULL"
        cases: dict[str, list[Value | None]] = {}
        for value, part in _split(rows, depth):
            cases.setdefault(self._lookup(own, table, part, depth + 1), []).append(value)
        if len(cases) == 1:
            return next(iter(cases))
        column, start = self.inputs[table.keys[depth]], f"\n{_INDENT * (depth + 2)}"
        cases.pop("NULL", None)
        lines = (f"{start}WHEN {self._has(column, some)} THEN {own}" for own, some in cases.items())
        return f"CASE{''.join(lines)} END"

    def _has(self, own: Input, values: Sequence[Value | None]) -> str:
        present = [value for value in values if value is not None]
        tests = self.one_of(own, present, True) if present else []
        return self.any_of(tests + [self.missing(own)] * (None in values))

    def _has_row(self, table: Table, rows: Rows, depth: int = 0) -> str:
        if depth == len(table.keys) or not rows:
            return "TRUE" if rows else "FALSE"
        cases: dict[str, list[Value | None]] = {}
        for value, part in _split(rows, depth):
            cases.setdefault(self._has_row(table, part, depth + 1), []).append(value)
        column = self.inputs[table.keys[depth]]
        tests = [
            self._has(column, some) + f"\n{_INDENT}AND {rest}" * (rest != "TRUE")
            for rest, some in cases.items()
        ]
        return self.any_of(tests)

    def lines(self) -> Iterator[str]:
        yield _TOP.format(heading=self.heading())
        for comment, tests in self._misfits():
            yield f"  -- {comment}"
            yield wrapped("  WHEN ", tests, "OR", " THEN NULL", _INDENT)
        actions = self.kb.actions
        alike = all(map(is_number, actions)) or all(isinstance(a, bool) for a in actions)
        if not alike and len(set(map(label_text, actions))) < len(actions):
            raise cannot("SQL", f"actions that are written alike: {listing(actions)}")
        for text, rule, tests in self.numbered():
            action = _floating(_number(rule.head)) if alike else _quoted(label_text(rule.head))
            first = rule is self.program.rules[0]
            yield "\n  -- Then the rules." * first + f"\n  -- {text}"
            if not tests:
                yield f"  {'WHEN TRUE THEN' if first else 'ELSE'} {action}"
                break
            yield wrapped("  WHEN ", tests, "AND", f" THEN {action}", _INDENT)
        yield "END"

    def _misfits(self) -> Iterator[tuple[str, list[str]]]:
        for own in self.read:
            if tests := list(self._misfit(own)):
                yield f"{spell(own.name)} must be {_EXPECTED[own.kind]}.", tests
        for own in self.program.derived:
            assert own.table
            yield (
                f"The table of {spell(own.name)} must have a row.",
                [f"({self._has_row(own.table, own.table.rows)}) IS NOT TRUE"],
            )
        for same in self.program.sames:
            one, other = map(self.inputs.__getitem__, same.operands)
            if one.kind is other.kind is Kind.ANY:
                yield (
                    f"{same} must not hold by the columns' types alone.",
                    [self._alike(one, other)],
                )
        if summed := self.program.summed:
            huge = [f"CASE WHEN ABS({self.value(x)}) > {HUGE} THEN 1 ELSE 0 END" for x in summed]
            yield "No two values are too large to add.", [f"\n{_INDENT}+ ".join(huge) + " > 1"]

    def _alike(self, one: Input, other: Input) -> str:
        """Equal only by a conversion or a collation, as 1 and '1' may be."""
        worded = [f"(TYPEOF({self._column(own)}) IN ('text', 'VARCHAR'))" for own in (one, other)]
        texts = f"{worded[0]} AND {self._text(one)} <> {self._text(other)}"
        unlike = f"{' <> '.join(worded)}\n{_INDENT}  OR {texts}"
        return f"{self._column(one)} = {self._column(other)}\n{_INDENT}AND ({unlike})"

    def _misfit(self, own: Input) -> Iterator[str]:
        column, text = self._column(own), self._text(own)
        digits_aside = f"LTRIM({text}, '-0123456789')"
        if own.kind in (Kind.NUMBER, Kind.LONG):
            yield f"+{column} <> {column} + 0"  # as text does in SQLite
            if own.kind is Kind.LONG:
                yield f"{digits_aside} <> ''"
            if own.limit:
                large = f"ABS({self._float(own)}) >= {own.limit}"
                yield (
                    large
                    if own.kind is Kind.LONG
                    else f"({large}\n{_INDENT}  AND {digits_aside} = '')"
                )
        elif own.kind is Kind.BOOLEAN:
            yield f"{column} NOT IN (TRUE, FALSE)"
        elif own.kind is Kind.DATE:
            yield from self._no_date(own)
        else:
            if key(own.name) not in {key(value) for value, _ in own.labels.exact}:
                yield f"{text} = {_quoted(own.name)}"  # as an absent column is in SQLite
            if own.kind is Kind.LABEL:
                yield from self._doubtful_label(own)

    def _doubtful_label(self, own: Input) -> Iterator[str]:
        text, labels = self._text(own), own.labels
        related = any(own.name in same.operands for same in self.program.sames)
        if related or any(check.missing or check.unlisted for check in own.checks):
            yield self._is_nan(own)
        column = self._column(own)
        if labels.has_numerals:  # a float whose text is not the one that qlearn gives it
            odd_text = f"{text} LIKE '%e%' OR CAST({text} AS DOUBLE) <> {self._float(own)}"
            floating = f"TYPEOF({column}) IN ('real', 'FLOAT', 'DOUBLE')"
            yield f"CASE WHEN {floating} THEN\n{_INDENT}  {odd_text} END"
        if any(re.match(r"\d{4}-\d\d-\d\d", str(label)) for label in labels.known):
            yield f"TYPEOF({column}) LIKE 'TIMESTAMP%'"
        rare = [big for big, small in labels.capitals.items() if big != small.upper()]
        doubts = [f"INSTR(LOWER({text}), {_quoted(letter)}) > 0" for letter in rare]
        doubts += [f"INSTR({text}, {_quoted(mark)}) > 0" for mark in labels.marks]
        if labels.has_numerals:
            odd = [f"LTRIM({text}, '-0123456789') <> ''"]
            odd += [f"{text} LIKE '0_%'", f"{text} LIKE '-0%'"] * labels.padded
            numeral = f"LTRIM({text}, '{NUMERAL_CHARACTERS}') = '' AND {text} GLOB '*[0-9]*'"
            doubts.append(f"({numeral} AND {self.any_of(odd)})")
        if doubts:
            tests_of = [self.any_of(doubts), *self.one_of(own, labels.known, False)]
            yield "(" + f"\n{_INDENT}  AND ".join(tests_of) + ")"

    def _no_date(self, own: Input) -> Iterator[str]:
        text, moment = self._text(own), self.value(own)
        shape = "9999-99-99 99:59:59.999999".replace("9", "[0-9]").replace("5", "[0-5]")
        yield f"LENGTH({text}) NOT IN (10, 16, 19, 21, 22, 23, 24, 25, 26)"
        yield f"NOT ({moment}\n{_INDENT}  GLOB '{shape}')"
        yield f"SUBSTR({text}, 1, 4) = '0000'"
        yield f"SUBSTR({text}, 6, 2) NOT BETWEEN '01' AND '12'"
        yield f"SUBSTR({text}, 9, 2) NOT BETWEEN '01' AND '31'"
        yield f"SUBSTR({text}, 12, 2) > '23'"
        yield f"SUBSTR({text}, 6, 5) IN ({_SHORT_MONTHS})"
        last = _day_of_year(f"SUBSTR({text}, 1, 4) || '-12-31'")
        yield f"(SUBSTR({text}, 6, 5) = '02-29' AND {last} = 365)"


_EXPECTED = {
    Kind.NUMBER: "a number, and not text or too long an integer",
    Kind.LONG: "an integer",
    Kind.DATE: "a date or a time such as 2024-07-01, 2024-07-01 12:30:00 or 09:30, with no zone",
    Kind.BOOLEAN: "true or false",
    Kind.LABEL: "there, and not spelt in a way that only qlearn can match",
    Kind.ANY: "there",
}


def _day_of_year(day: str) -> str:
    return f"CAST(STRFTIME('%j', DATE({day})) AS INTEGER)"


def _split(rows: Rows, place: int) -> list[tuple[Value | None, Rows]]:
    """The rows by their value at ``place``."""
    parts: dict[object, tuple[Value | None, list[Any]]] = {}
    for row in rows:
        value = row[0][place]
        parts.setdefault(value if value is None else key(value), (value, []))[1].append(row)
    return list(parts.values())
