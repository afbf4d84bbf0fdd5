"""What is to be verified, and a run that fails it in the terms of the rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..worlds.sensing import State
from ..worlds.world import World
from .choices import Choices, Forbidden
from .report import Counterexample, Step, Verification

Taken = tuple[State, tuple[int, ...], int]
"""A state, the legal actions there, and the action that was taken."""


@dataclass(frozen=True)
class Demands:
    world: World
    choices: Choices
    forbidden: Forbidden
    must_end: bool

    def counterexample(
        self, kind: str, run: Sequence[Taken], last: State, *, shortest: bool
    ) -> Counterexample:
        sensors, actions = self.world.sensors, self.world.actions
        steps = tuple(
            Step(dict(zip(sensors, state, strict=True)), actions[action], rule)
            for (state, _, action), rule in zip(run, self.choices.fired(run), strict=True)
        )
        condition = self.forbidden.met_in(last) if kind == "forbidden" else None
        return Counterexample(
            kind, steps, dict(zip(sensors, last, strict=True)), shortest, condition
        )

    def report(self, found: Counterexample | None, doubt: str | None, **rest: Any) -> Verification:
        return Verification(
            holds=False if found else None if doubt else True,
            counterexample=found,
            world=self.world.name,
            never=self.forbidden.texts,
            must_end=self.must_end,
            doubt=doubt,
            overruled=len(self.choices.overruled),
            **rest,
        )
