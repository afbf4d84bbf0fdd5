"""How often an action does what another one should, or nothing."""

from __future__ import annotations

import numpy as np

from .effects import EffectRules

_MOST_STEPS = 500
"""Of each action. They give a chance to a few hundredths."""
_ROUNDS = 20
_NEGLIGIBLE = 0.005

Slips = list[list[tuple[int | None, float]]]
"""For each action, the chance of each action's usual effect, and under None of no effect."""


def slips(rules: EffectRules) -> Slips:
    """A step that several would explain is shared out by expectation maximisation."""
    actions = len(rules.steps)
    sample = [step for steps in rules.steps for step in steps[:: 1 + len(steps) // _MOST_STEPS]]
    effects = [[*rules.effects(step.state), step.state] for step in sample]
    fits = np.array(
        [[to == step.reached for to in row] for step, row in zip(sample, effects, strict=True)]
    )
    taken = np.eye(actions)[[step.action for step in sample]]
    odds = (usual := np.eye(actions, actions + 1)) + 0.1
    for _ in range(_ROUNDS):
        blame = fits * (taken @ odds)
        odds = usual + taken.T @ (blame / np.maximum(blame.sum(axis=1, keepdims=True), 1e-9))
        odds /= odds.sum(axis=1, keepdims=True)
    others = [*range(actions), None]
    return [
        [(other, chance) for other, chance in zip(others, row, strict=True) if chance > _NEGLIGIBLE]
        for row in odds.tolist()
    ]
