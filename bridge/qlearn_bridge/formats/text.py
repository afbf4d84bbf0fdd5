"""Rules as plain text that people write: ``y=0 & 2 <= x < 7 -> north [3/4]``."""

from __future__ import annotations

import json
import re
from fractions import Fraction
from typing import Any

from ..errors import InputError
from ..knowledge_base import KnowledgeBase
from ..rules import Condition, Domain, Premise, Range, Rule, Span
from ..values import Value, is_number, key, number, parse, spell, storable, unknown

_TOKEN = re.compile(
    r"""\s*+(?: (?P<comment>\#.*) | (?P<quoted>"(?:[^"\\]|\\.)*+")
              | (?P<sign>->|=>|→|<=|=<|>=|==|!=|\.\.|[=<>&^,:\[\]≤≥])
              | (?P<word>(?:(?!->|\.\.|!=)[^\s"\#=<>&^,:\[\]→≤≥])++) )""",
    re.VERBOSE,
)
_SAME = {"=>": "->", "→": "->", "=<": "<=", "≤": "<=", "≥": ">=", "==": "=", "^": "&"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class _Line:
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
        if kind == "word":
            return parse(text)
        try:
            return storable(json.loads(text, strict=False), what)
        except json.JSONDecodeError:
            raise InputError(f"bad escape in {text[:40]}; write \\\\ for a backslash") from None

    def name(self) -> str:
        word = self.peek()
        return value if isinstance(value := self.value("a sensor"), str) else word

    def number(self) -> Any:
        if number(self.peek()) is None:
            raise self.error("a number")
        return self.value("a number")

    def values(self) -> list[Value]:
        values = [self.value("a value")]
        while self.take(","):
            values.append(self.value("a value"))
        return list({key(value): value for value in values}.values())


def _bound(sign: str, value: float) -> dict[str, Any]:
    side = "low" if sign.startswith(">") else "high"
    return {side: value, f"includes_{side}": "=" in sign}


def _premise(line: _Line) -> Premise:
    if line.peek(1) in ("->", "") and line.take("true"):
        return Premise()
    found: dict[str, Value | dict[str, Any]] = {}
    while True:
        bounds = []
        if number(line.peek()) is not None and line.peek(1) in _MIRRORED:
            value = line.number()
            bounds.append(_bound(_MIRRORED[line.take(*_MIRRORED)], value))
        sensor = line.name()
        if sign := line.take(*_MIRRORED):
            bounds.append(_bound(sign, line.number()))
        if not bounds:
            if not line.take("="):
                raise line.error(f"=, <, <=, > or >= after {sensor!r}")
            if sensor in found:
                raise InputError(f"two conditions on {sensor!r}")
            found[sensor] = line.value("a value")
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
    line = _Line(text)
    premise = _premise(line) if line.tokens else Premise()
    line.end()
    return premise


def parse_weight(text: str) -> Fraction:
    """A decimal or a fraction, exactly."""
    fraction, decimal = r"\d{1,3000}/0*[1-9]\d{0,2999}", r"\d{1,99}\.?\d{0,99}|\.\d{1,99}"
    shape = rf"[-+]?(?:{fraction}|(?:{decimal})(?:[eE][-+]?\d{{1,3}})?)"
    if len(text) > 4000 or not re.fullmatch(shape, text, re.ASCII) or abs(Fraction(text)) > 1e299:
        raise InputError(f"the weight {text[:40]!r} is not a number such as 0.75 or 3/4")
    return Fraction(text)


def _rule(line: _Line) -> Rule:
    premise = _premise(line)
    line.expect("->")
    action, weight, support = line.value("an action"), Fraction(1), 0
    if line.take("["):
        weight = parse_weight(line.tokens.pop()[1] if line.tokens else "")
        support = line.number() if line.take("of") else 0
        if not isinstance(support, int) or support < 0:
            raise InputError("the support after 'of' must be a whole number")
        line.expect("]")
    return Rule(premise, action, weight, support)


def _domain(line: _Line) -> Domain:
    if not line.take(":"):
        return None
    integers = line.peek(2) == ".." and bool(line.take("integers"))
    if line.peek(1) != "..":
        return tuple(line.values())
    low = line.number()
    line.expect("..")
    high = line.number()
    if low > high:
        raise InputError(f"{low} .. {high} holds no number")
    return Span(low, high, integers)


def read(text: str) -> KnowledgeBase:
    domains: dict[str, Domain] = {}
    actions: list[Value] = []
    rules: dict[int, Rule] = {}
    closed, row = False, 0
    try:
        for row, content in enumerate(text.split("\n"), 1):
            line = _Line(content)
            if ("sign", "->") in line.tokens:
                rules[row] = _rule(line)
            elif line.take("sensors"):
                line.expect(":")
                closed = True
                while line.tokens:
                    domains.setdefault(line.name(), None)
                    line.take(",")
            elif line.take("sensor"):
                closed = True
                name = line.name()
                domains[name] = _domain(line)
            elif line.take("actions"):
                line.expect(":")
                actions += line.values()
            elif line.take("level"):
                line.number()
            elif line.tokens:
                raise InputError("expected a rule such as  y=0 -> north  (a comment starts with #)")
            line.end()
        for row, rule in rules.items():  # noqa: B007
            _check(rule, domains if closed else None, actions)
    except InputError as error:
        raise InputError(f"line {row}: {error}") from None
    return KnowledgeBase.from_rules(rules.values(), domains if closed else None, actions)


def _check(rule: Rule, domains: dict[str, Domain] | None, actions: list[Value]) -> None:
    if actions and key(rule.action) not in map(key, actions):
        raise unknown("action", rule.action, actions)
    if domains is None:
        return
    for sensor, test in rule.premise.items():
        if sensor not in domains:
            raise unknown("sensor", sensor, domains)
        if isinstance(known := domains[sensor], tuple):
            if isinstance(test, Range) and not any(map(is_number, known)):
                raise InputError(f"{sensor!r} has no numbers among its values, so no range holds")
            if isinstance(test, str | bool) and key(test) not in map(key, known):
                raise unknown("value", test, known)


def write(kb: KnowledgeBase) -> str:
    lines = []
    if not kb.about.get("open"):
        lines += [f"sensor {spell(name)}{_domain_text(own)}" for name, own in kb.domains.items()]
        lines += ["sensors:"] * (not kb.sensors)
    lines.append(f"actions: {', '.join(map(spell, kb.actions))}")
    level = None
    for rule in kb.rules:
        lines += [""] * (level != rule.level)
        level, support = rule.level, f" of {rule.support}" if rule.support else ""
        lines.append(f"{rule.premise} -> {spell(rule.action)} [{rule.exact_weight}{support}]")
    return "\n".join(lines) + "\n"


def _domain_text(domain: Domain) -> str:
    if isinstance(domain, Span):
        return f": {'integers ' * domain.integers}{domain.low!r} .. {domain.high!r}"
    return "" if domain is None else f": {', '.join(map(spell, domain))}"
