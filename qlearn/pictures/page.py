"""The lattice as one HTML page. Every answer that it shows was computed by Prolog."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from itertools import product
from statistics import fmean
from typing import Any

from ..knowledge.answers import Explanation, State, state_text
from ..knowledge.conditions import Missing
from ..knowledge.questions import Questions
from ..knowledge.sensors import NATIVE
from ..knowledge.values import Value, key, spell
from .style import colour, tint

MAX_ANSWERS = 20_000
_MAX_WORK = 1_500_000


_OTHER = "(other)"


def _option_text(value: Value | None) -> str:
    return "(missing)" if value is None else _OTHER if value == _OTHER else spell(value)


class Picker:
    """The states that the page offers. Values in one cell share a group, and so their answers."""

    def __init__(self, kb: Questions) -> None:
        self.kb = kb
        self.examples = examples = kb.examples()
        self._tied = {name for s in kb.cells if not isinstance(s, str) for name in s.operands}
        if kb.derived_read:
            self._tied = set(kb.sensors)
        missing = {s for rule in kb.rules for s, test in rule.premise.items() if test == Missing()}
        self.options: dict[str, list[Value | None]] = {}
        shown = [state for states in examples.values() for state in states]
        for sensor, values in kb.known_values().items():
            if sensor in self._tied:  # so that each rule's examples can be picked
                more = [state[sensor] for state in shown if sensor in state]
                values = sorted({key(v): v for v in [*more, *values]}.values(), key=key)
            if sensor in kb.sensors_read:
                unlisted = kb.domains[sensor] is None
                labels = unlisted and not NATIVE[kb.types[sensor]]
                absent = sensor in missing or (unlisted and not labels)
                self.options[sensor] = [*values, *[_OTHER] * labels, *[None] * absent]
        self._groups = {
            sensor: {self._group(sensor, value): value for value in values}
            for sensor, values in self.options.items()
        }
        self._positions = {rule: position for position, rule in enumerate(kb.rules)}

    def sensors(self) -> list[dict[str, Any]]:
        return [
            {
                "name": sensor,
                "values": [_option_text(value) for value in values],
                "groups": [self._group(sensor, value) for value in values],
            }
            for sensor, values in self.options.items()
        ]

    def choice(self, state: State) -> list[int]:
        """The option of each sensor that stands for ``state``."""
        chosen = []
        for sensor, values in self.options.items():
            own = state.get(sensor)
            alike = self._groups[sensor].get(self._group(sensor, own), values[0])
            chosen.append(values.index(own if own in values else alike))
        return chosen

    def _group(self, sensor: str, value: Value | None) -> int:
        """A relation may tell any two values apart, so there each option is a group."""
        if sensor not in self._tied:
            return self.kb.cells[sensor].of(value)
        options = self.options[sensor]
        return options.index(value) if value in options else 0

    def name(self, state: State) -> str:
        return ".".join(str(self._group(sensor, state.get(sensor))) for sensor in self.options)

    def all_names(self) -> list[str] | None:
        """A name for every distinguishable state, unless they are too many to embed."""
        count = math.prod(map(len, self._groups.values()))
        if count > min(MAX_ANSWERS, _MAX_WORK // len(self.kb)):
            return None
        return [".".join(map(str, groups)) for groups in product(*self._groups.values())]

    def answers(self, names: Sequence[str]) -> list[list[list[int]]]:
        """The winning and the overridden rules in each named state."""
        states = [
            {
                s: self._groups[s][int(g)]
                for s, g in zip(self._groups, name.split(".") if name else [], strict=True)
            }
            for name in names
        ]
        return list(map(self._numbered, self.kb.explain_many(states)))

    def _numbered(self, why: Explanation) -> list[list[int]]:
        return [
            [self._positions[rule] for rule in rules] for rules in (why.winners, why.overridden)
        ]


def page(kb: Questions, *, served: bool = False) -> str:
    """If ``served``, the page asks its server about the states that it does not hold."""
    examples = (picker := Picker(kb)).examples
    actions = {key(action): number for number, action in enumerate(kb.actions)}
    names = picker.all_names()
    if names is None:
        shown = [picker.name(state) for states in examples.values() for state in states]
        names = list(dict.fromkeys(shown))[: _MAX_WORK // len(kb)]
    data = {
        "served": served,
        "actions": [
            {"name": spell(a), "colour": colour(i), "tint": tint(colour(i))}
            for i, a in enumerate(kb.actions)
        ],
        "sensors": picker.sensors(),
        "rules": [
            {
                "text": f"{rule.premise} → {spell(rule.action)} [{rule.weight_text()}]",
                "conditions": rule.premise.conditions() or ["true"],
                "sensors": rule.premise.sensors(),
                "action": actions[key(rule.action)],
                "weight": rule.weight_text(),
                "support": rule.support,
                "examples": [[state_text(state), picker.choice(state)] for state in examples[rule]],
            }
            for rule in kb.rules
        ],
        "edges": kb.edges,
        "levels": _rows(kb),
        "answers": dict(zip(names, picker.answers(names), strict=True)),
    }
    embedded = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    html, css, script = (
        (files(__package__) / f"page.{end}").read_text("utf-8") for end in ("html", "css", "js")
    )
    return (
        html.replace("/*STYLE*/", css).replace("/*SCRIPT*/", script).replace("/*DATA*/", embedded)
    )


def _rows(kb: Questions) -> list[tuple[int, list[int]]]:
    """Each level's rules, ordered so that they stand near the rules above them."""
    above: dict[int, list[int]] = {}
    for general, specific, _ in kb.edges:
        above.setdefault(specific, []).append(general)
    place: dict[int, float] = {}
    rows = []
    for level in sorted({rule.level for rule in kb.rules}):
        own = [i for i, rule in enumerate(kb.rules) if rule.level == level]
        own.sort(key=lambda i: fmean([place.get(g, 0.5) for g in above.get(i, [])] or [0.5]))
        place |= {rule: (i + 0.5) / len(own) for i, rule in enumerate(own)}
        rows.append((level, own))
    return rows


def notebook_html(kb: Questions, most: int = 200) -> str:
    colours = {key(action): tint(colour(i)) for i, action in enumerate(kb.actions)}
    left = 'style="text-align:left'
    rows = "".join(
        f'<tr><td>{rule.level}</td><td {left}">{escape(str(rule.premise))}</td>'
        f'<td {left};color:#000;background:{colours[key(rule.action)]}">'
        f"{escape(spell(rule.action))}</td>"
        f"<td>{rule.weight_text()}</td><td>{rule.support}</td></tr>"
        for rule in kb.rules[:most]
    )
    head = "".join(
        f"<th>{name}</th>" for name in ("level", "premise", "action", "weight", "support")
    )
    cut = f", of which {most} are shown" * (len(kb) > most)
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{len(kb)} rules{cut}</caption>'
        f"<tr>{head}</tr>{rows}</table>"
    )
