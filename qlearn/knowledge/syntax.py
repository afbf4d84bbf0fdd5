"""Reading premises as people type them: ``y=0 & 2 <= x < 7``."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from qlearn_bridge import InputError

from .conditions import Condition, Range
from .rules import Premise
from .values import ISO_DATE, Value, iso_date, key, number, parse, storable

_TOKEN = re.compile(
    rf"""\s*+(?: (?P<comment>\#.*) | (?P<quoted>"(?:[^"\\]|\\.)*+")
              | (?P<date>{ISO_DATE})(?=$|->|\.\.|[\s\#=<>&^,\[\]→≤≥])
              | (?P<sign>->|=>|→|<=|=<|>=|==|!=|\.\.|[=<>&^,:\[\]≤≥])
              | (?P<word>(?:(?!->|\.\.|!=)[^\s"\#=<>&^,:\[\]→≤≥])++) )""",
    re.VERBOSE,
)
_SAME = {"=>": "->", "→": "->", "=<": "<=", "≤": "<=", "≥": ">=", "==": "=", "^": "&"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Line:
    """The tokens of one line, read from the left."""

    def __init__(self, text: str) -> None:
        self.tokens: list[tuple[str, str]] = []
        position, end = 0, len(text.rstrip())
        while position < end:
            if not (match := _TOKEN.match(text, position)):
                raise InputError("a quote is not closed")
            kind = str(match.lastgroup)
            if kind != "comment":
                self.tokens.append((kind, _SAME.get(match[kind], match[kind])))
            position = match.end()
        self.tokens.reverse()

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[-1 - ahead][1] if ahead < len(self.tokens) else ""

    def take(self, *texts: str) -> str:
        return self.tokens.pop()[1].lower() if self.peek().lower() in texts else ""

    def error(self, expected: str) -> InputError:
        found = repr(self.peek()[:40]) if self.tokens else "the end of the line"
        hint = " (put text with spaces in double quotes)" * bool(
            self.tokens and self.tokens[-1][0] == "word"
        )
        return InputError(f"expected {expected}, found {found}{hint}")

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise self.error(repr(text))

    def end(self) -> None:
        if self.tokens:
            raise self.error("the end of the line")

    def value(self, what: str) -> Value:
        if not self.tokens or self.tokens[-1][0] == "sign":
            raise self.error(what)
        kind, text = self.tokens.pop()
        if kind != "quoted":
            return parse(text)
        try:
            return storable(json.loads(text, strict=False), what)
        except json.JSONDecodeError:
            raise InputError(f"bad escape in {text[:40]}; write \\\\ for a backslash") from None

    def sensor_value(self) -> Value:
        """As :meth:`value`, but that it may be a date."""
        day, value = iso_date(self.peek()), self.value("a value")
        return value if day is None else day

    def bound(self) -> Any:
        if not is_bound(self.peek()):
            raise self.error("a number or a date")
        return self.sensor_value()

    def name(self) -> str:
        word = self.peek()
        return value if isinstance(value := self.value("a sensor"), str) else word

    def number(self) -> Any:
        if number(self.peek()) is None:
            raise self.error("a number")
        return self.value("a number")

    def values(self, read: Callable[[], Value]) -> list[Value]:
        values = [read()]
        while self.take(","):
            values.append(read())
        return list({key(value): value for value in values}.values())


def is_bound(word: str) -> bool:
    return number(word) is not None or iso_date(word) is not None


def read_premise_text(line: Line) -> Premise:
    if line.peek(1) in ("->", "") and line.take("true"):
        return Premise()
    found: dict[str, Value | dict[str, Any]] = {}
    while True:
        bounds = []
        if is_bound(line.peek()) and line.peek(1) in _MIRRORED:
            value = line.bound()
            bounds.append(Range.bound(_MIRRORED[line.take(*_MIRRORED)], value))
        sensor = line.name()
        if sign := line.take(*_MIRRORED):
            bounds.append(Range.bound(sign, line.bound()))
        if not bounds:
            if not line.take("="):
                raise line.error(f"=, <, <=, > or >= after {sensor!r}")
            if sensor in found:
                raise InputError(f"two conditions on {sensor!r}")
            found[sensor] = line.sensor_value()
        for bound in bounds:
            own = found.setdefault(sensor, {})
            if not isinstance(own, dict) or own.keys() & bound.keys():
                raise InputError(f"two conditions on {sensor!r}")
            own.update(bound)
        if not line.take("&", "and", ","):
            break
    tests: dict[str, Condition] = {
        sensor: Range(**test) if isinstance(test, dict) else test for sensor, test in found.items()
    }
    return Premise(tests)


def parse_premise(text: str) -> Premise:
    """Conditions such as ``y=0 & x < 7``."""
    line = Line(text)
    premise = read_premise_text(line) if line.tokens else Premise()
    line.end()
    return premise
