"""Rules as plain text that people write: ``y=0 & 2 <= x < 7 -> north [3/4]``."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

from qlearn_bridge import InputError
from qlearn_bridge.errors import RuleError

from ..knowledge.conditions import Equals, as_test
from ..knowledge.rule_base import RuleBase
from ..knowledge.rules import Rule
from ..knowledge.sensors import NATIVE, Domain, Span
from ..knowledge.syntax import Line, read_premise_text
from ..knowledge.values import Value, is_number, key, spell, unknown


def parse_weight(text: str) -> Fraction:
    """A decimal or a fraction, exactly."""
    fraction, decimal = r"\d{1,3000}/0*[1-9]\d{0,2999}", r"\d{1,99}\.?\d{0,99}|\.\d{1,99}"
    shape = rf"[-+]?(?:{fraction}|(?:{decimal})(?:[eE][-+]?\d{{1,3}})?)"
    if len(text) > 4000 or not re.fullmatch(shape, text, re.ASCII) or abs(Fraction(text)) > 1e299:
        raise InputError(f"the weight {text[:40]!r} is not a number such as 0.75 or 3/4")
    return Fraction(text)


def _rule(line: Line) -> Rule:
    premise = read_premise_text(line)
    line.expect("->")
    action, weight, support = line.value("an action"), Fraction(1), 0
    if line.take("["):
        weight = parse_weight(line.tokens.pop()[1] if line.tokens else "")
        support = line.number() if line.take("of") else 0
        if not isinstance(support, int) or support < 0:
            raise InputError("the support after 'of' must be a whole number")
        line.expect("]")
    return Rule(premise, action, weight, support)


def _domain(line: Line) -> Domain:
    if not line.take(":"):
        return None
    integers = line.peek(2) == ".." and bool(line.take("integers"))
    if line.peek(1) != "..":
        return tuple(line.values(line.sensor_value))
    low = line.bound()
    line.expect("..")
    return Span(low, line.bound(), integers)


@dataclass
class _Declared:
    """What the lines that are not rules say. ``closed`` is whether any names a sensor."""

    domains: dict[str, Domain] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    actions: list[Value] = field(default_factory=list)
    closed: bool = False

    def read(self, line: Line) -> None:
        if line.take("sensors"):
            line.expect(":")
            self.closed = True
            while line.tokens:
                self.domains.setdefault(line.name(), None)
                line.take(",")
        elif line.take("sensor"):
            self.closed = True
            name = line.name()
            if line.take("is"):
                if not (own_type := line.take(*NATIVE)):
                    raise unknown("type", line.peek(), NATIVE)
                self.types[name] = own_type
            self.domains[name] = _domain(line)
        elif line.take("actions"):
            line.expect(":")
            self.actions += line.values(partial(line.value, "an action"))
        elif line.take("level"):
            line.number()
        elif line.tokens:
            raise InputError("expected a rule such as  y=0 -> north  (a comment starts with #)")

    def check(self, rule: Rule) -> None:
        if self.actions and key(rule.action) not in map(key, self.actions):
            raise unknown("action", rule.action, self.actions)
        for sensor, condition in rule.premise.items() if self.closed else ():
            if sensor not in self.domains:
                raise unknown("sensor", sensor, self.domains)
            if isinstance(known := self.domains[sensor], tuple):
                test, labels = as_test(condition), all(isinstance(v, str | bool) for v in known)
                if labels and not isinstance(test, Equals) and any(map(is_number, test.values())):
                    raise InputError(
                        f"{sensor!r} has no numbers among its values, so no range holds"
                    )
                for value in test.values():
                    if isinstance(value, str | bool) and key(value) not in map(key, known):
                        raise unknown("value", value, known)


def read(text: str) -> RuleBase:
    declared = _Declared()
    rows: dict[Rule, int] = {}
    row = 0
    try:
        for row, content in enumerate(text.split("\n"), 1):
            line = Line(content)
            if ("sign", "->") in line.tokens:
                rows.setdefault(_rule(line), row)
            else:
                declared.read(line)
            line.end()
        for rule, row in rows.items():  # noqa: B007
            declared.check(rule)
    except InputError as error:
        raise InputError(f"line {row}: {error}") from None
    domains = declared.domains if declared.closed else None
    try:
        return RuleBase.from_rules(rows, domains, declared.actions, types=declared.types)
    except RuleError as error:
        raise InputError(f"line {list(rows.values())[error.index]}: {error}") from None


def write(kb: RuleBase) -> str:
    lines = []
    if not kb.is_open:
        lines += [_sensor_text(name, kb.types[name], own) for name, own in kb.domains.items()]
        lines += ["sensors:"] * (not kb.sensors)
    lines.append(f"actions: {', '.join(map(spell, kb.actions))}")
    level = None
    for rule in kb.rules:
        lines += [""] * (level != rule.level)
        level, support = rule.level, f" of {rule.support}" if rule.support else ""
        lines.append(f"{rule.premise} -> {spell(rule.action)} [{rule.exact_weight}{support}]")
    return "\n".join(lines) + "\n"


def _sensor_text(name: str, own_type: str, domain: Domain) -> str:
    declared = f"sensor {spell(name)} is {own_type}"
    if isinstance(domain, Span):
        return f"{declared}: {spell(domain.low)} .. {spell(domain.high)}"
    return declared if domain is None else f"{declared}: {', '.join(map(spell, domain))}"
