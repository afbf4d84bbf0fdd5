"""The states that ``never`` forbids."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..knowledge.conditions import Missing, Present, as_test
from ..knowledge.rule_base import derived_sensors
from ..knowledge.rules import Premise, Rule
from ..knowledge.syntax import Names, parse_premise
from ..knowledge.values import Value, unknown
from ..knowledge_base import KnowledgeBase
from ..warning import warn
from ..worlds.sensing import State
from ..worlds.world import World

Never = str | Iterable[str] | None
Flags = NDArray[np.bool_]


def never_texts(never: Never) -> tuple[str, ...]:
    several = isinstance(never, Iterable) and not isinstance(never, str | Mapping)
    given: Any = () if never is None else never if several else [never]
    return tuple(given)


class Forbidden:
    """The states that meet any of some conditions, each made a rule for Prolog to apply.

    A condition may name any sensor of the world, and those of the rules' background knowledge.
    """

    def __init__(self, never: Never, about: Mapping[str, Value], world: World) -> None:
        self.texts = never_texts(never)
        self._about = {name: text for name, text in about.items() if name == "background"}
        self._domains = world.sensing.domains
        self._types = dict.fromkeys(world.sensing.real, "real")
        self._rules = [self._read(text, world) for text in self.texts]

    def _read(self, text: str, world: World) -> KnowledgeBase:
        if not isinstance(text, str) or not text.strip():
            raise InputError(f'never must be a condition such as "y=0 & x < 7", not {text!r}')
        names = Names.declared(self._domains, self._types, derived_sensors(self._about))
        try:
            premise = parse_premise(text, names)
            _check_names(premise, names, world)
            kb = self._as_rule(premise)
        except InputError as error:
            raise InputError(f"never {text!r}: {error}") from None
        asks_for_gap = any(isinstance(condition, Missing) for condition in premise.values())
        if not asks_for_gap and not (met := kb.ever(True)).unknown and (not met or met.unseen):
            message = f"no state that {world.name} can show meets {text!r}, whatever the rules do"
            warn(message)
        return kb

    def _as_rule(self, premise: Premise) -> KnowledgeBase:
        rules = [Rule(premise, True)]
        return KnowledgeBase.from_rules(rules, self._domains, (), self._about, self._types)

    def among(self, states: Sequence[State]) -> Flags:
        met = np.zeros(len(states), bool)
        for kb in self._rules:
            met |= kb.infer_many(states, warn=False)[:, 0]
        return met

    def undecided(self, states: Sequence[State]) -> Flags:
        """Where a condition might be met, if only a missing reading were known."""
        gaps = {
            name: np.isnan(np.array([state[place] for state in states], float))
            for place, name in enumerate(self._domains)
            if name in self._types and any(name in kb.sensors_read for kb in self._rules)
        }
        found = np.zeros(len(states), bool)
        if any(gap.any() for gap in gaps.values()):
            for kb in self._rules:
                found |= self._possible(kb.rules[0].premise, states, gaps)
        return found

    def _possible(self, premise: Premise, states: Sequence[State], gaps: dict[str, Flags]) -> Flags:
        possible = np.ones(len(states), bool)
        for subject, condition in premise.items():
            kb = self._as_rule(Premise({subject: condition}))
            met = kb.infer_many(states, warn=False)[:, 0]
            if not isinstance(condition, Missing | Present):
                for name in gaps.keys() & kb.sensors_read:
                    met = met | gaps[name]
            possible &= met
        return possible

    def met_in(self, state: State) -> str:
        return next(
            text for text, kb in zip(self.texts, self._rules, strict=True) if kb.infer(state)
        )


def _check_names(premise: Premise, names: Names, world: World) -> None:
    """A misspelt name is never met, so it would be proved at once."""
    for name in premise.sensors():
        if not names.declares(name):
            raise unknown("sensor", name, world.sensors)
    for name, labels in world.sensing.domains.items():
        if name in premise and name not in names.numeric and isinstance(labels, tuple):
            as_test(premise[name]).mapped(partial(_known_label, name, labels))


def _known_label(sensor: str, labels: Sequence[Value], label: Value) -> Value:
    if label not in labels:
        raise unknown(sensor, label, labels)
    return label
