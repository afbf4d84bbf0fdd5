"""What rules do in a world: the one policy behind ``policy``, ``evaluate`` and all that judges."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from propcache import cached_property

from qlearn_bridge import InputError

from ..knowledge.rules import Rule
from ..knowledge.values import Value, listing
from ..knowledge_base import KnowledgeBase
from .masks import Legal
from .sensing import State
from .world import World

_REMEMBERED = 10_000


class RulePolicy:
    """Under a mask, the rules of the legal actions decide as if there were no others.

    Prolog says which rules hold and how they rank. Actions are the world's numbers, and tied ones
    come in the order of ``kb.infer``. To ignore a mask, pass ``world.everything`` as ``legal``.
    """

    def __init__(self, kb: KnowledgeBase, world: World) -> None:
        read = kb.sensors_read
        if lacking := sorted(read - set(world.sensors)):
            raise InputError(
                f"the rules read {listing(lacking)}, but the sensors of {world.name} are "
                f"{listing(world.sensors)}"
            )
        for rule in kb.rules:
            world.number(rule.action)
        self.kb, self.world = kb, world
        self._places = [(name, place) for place, name in enumerate(world.sensors) if name in read]
        single = world.env.observation_space.dtype == np.float32
        self._widened = read.intersection(kb._widened) if single else frozenset()
        """The sensors for which stored rules name a float32 by all its digits, not as a decimal."""
        self._same_sensors = kb.sensors == world.sensors and not (kb.is_open or self._widened)
        self._numbers: dict[tuple[Value, ...], list[int]] = {}
        self._holding = lru_cache(_REMEMBERED)(lambda state: _holding(kb, state))

    def __call__(self, observation: Any, legal: Legal) -> int:
        sensing = self.world.sensing  # as this runs at every step, it saves two calls
        return (self.actions(sensing.state(sensing.key(observation)), legal) or legal)[0]

    def action(self, state: State, legal: Legal) -> int:
        """The first of the tied actions. Where no rule gives a legal one, the first legal one."""
        return (self.actions(state, legal) or legal)[0]

    def actions(self, state: State, legal: Legal) -> Sequence[int]:
        """The tied actions; none if no rule that holds has a legal action."""
        inferred = self.inferred(state)
        if legal is self.world.everything or not inferred:
            return inferred
        return [action for action in inferred if action in legal] or list(self.rules(state, legal))

    def inferred(self, state: State) -> Sequence[int]:
        """The tied actions, whatever a mask may say."""
        given = state if self._same_sensors else self._named(state)
        actions = self.kb.infer(given)
        if (numbers := self._numbers.get(actions)) is None:
            numbers = self._numbers[actions] = list(map(self.world.number, actions))
        return numbers

    def rules(self, state: State, legal: Legal) -> dict[int, Rule]:
        """Each of :meth:`actions`, with a rule that gives it."""
        number = self.world.number
        holding = self._holding(tuple(self._named(state).items()))
        allowed = [rule for rule in holding if number(rule.action) in legal]
        winners = [rule for rule in allowed if self._tiers[id(rule)] == self._tiers[id(allowed[0])]]
        by_action = {number(rule.action): rule for rule in reversed(winners)}
        order = map(number, self.kb._in_order(rule.action for rule in winners))
        return {action: by_action[action] for action in order}

    def _named(self, state: State) -> dict[str, Any]:
        named: dict[str, Any] = {name: state[place] for name, place in self._places}
        for name in self._widened:
            named[name] = float(np.float32(named[name]))
        return named

    @cached_property
    def _tiers(self) -> dict[int, int]:
        """By the ``id`` of a rule, as its hash takes long. The rules of one tier tie."""
        tiers = enumerate(self.kb._ask("tiers"))
        return {id(self.kb.rules[position]): tier for tier, rules in tiers for position in rules}


def _holding(kb: KnowledgeBase, state: tuple[tuple[str, Value], ...]) -> tuple[Rule, ...]:
    """The rules that hold, strongest first."""
    explanation = kb.explain(dict(state))
    return (*explanation.winners, *explanation.overridden)
