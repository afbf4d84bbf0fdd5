"""The tokens of a line of rule text."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from qlearn_bridge import InputError

from .values import ISO_DATE, Value, iso_date, key, number, parse, storable


def _tokens(braces: str) -> re.Pattern[str]:
    return re.compile(
        rf"""\s*+(?: (?P<comment>\#.*) | (?P<quoted>"(?:[^"\\]|\\.)*+")
              | (?P<date>{ISO_DATE})(?=$|->|\.\.|[\s\#=<>&^,\[\]→≤≥≠{braces}])
              | (?P<sign>->|=>|→|<=|=<|>=|==|!==|!=|\.\.|[=<>&^,:\[\]≤≥≠{braces}])
              | (?P<word>(?:(?!->|\.\.|!=)[^\s"\#=<>&^,:\[\]→≤≥≠{braces}])++) )""",
        re.VERBOSE,
    )


# Braces are signs only in a set, so that elsewhere a word may hold them.
_TOKEN, _IN_SET, _SET = _tokens(""), _tokens("{}"), re.compile(r"\s*+in\s*+\{", re.IGNORECASE)
_SAME = {"=>": "->", "→": "->", "=<": "<=", "≤": "<=", "≥": ">=", "≠": "!=", "^": "&"}


class Line:
    """The tokens of one line, read from the left."""

    def __init__(self, text: str) -> None:
        self.tokens: list[tuple[str, str]] = []
        self.comment = ""
        position, end, pattern = 0, len(text.rstrip()), _TOKEN
        while position < end:
            if _SET.match(text, position):
                pattern = _IN_SET
            if not (match := pattern.match(text, position)):
                raise InputError("a quote is not closed")
            kind = str(match.lastgroup)
            if kind == "comment":
                self.comment = match[kind]
            else:
                self.tokens.append((kind, _SAME.get(match[kind], match[kind])))
            if match[kind] == "}":
                pattern = _TOKEN
            position = match.end()
        self.tokens.reverse()

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[-1 - ahead][1] if ahead < len(self.tokens) else ""

    def kind(self) -> str:
        return self.tokens[-1][0] if self.tokens else ""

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

    def peek_name(self) -> str:
        """The next token as a name, which is left to be read."""
        last, name = self.tokens[-1:], self.name()
        self.tokens += last
        return name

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
