"""How planning adds to Q-learning without replacing it.

A value in the Q-table is a reward plus a *lookahead*: what the successors were worth when the value
was last updated. Q-learning renews the lookahead only when the pair is tried again, which is why it
is slow. Planning renews it at once, and leaves the rest of the value alone. So what a tried pair
pays gets into the table only by the update on real steps.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...worlds.sensing import State
from ..learner import Learner
from ..mdp import Floats, Mask, Mdp
from ..update import updated

_DIGITS = 13
"""Of the largest value, those that a difference of two values can be trusted to."""


class Backups:
    """Knows the lookahead in each value of the states met."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._lookahead: dict[int, list[float]] = {}
        self._nothing = [0.0] * learner.memory.actions
        self._largest = 1e-100
        """The largest value written, or else one that is small enough and can be rounded to."""

    def follow(self, state: int, action: int, ahead: float, alpha: float, gamma: float) -> None:
        """Keep up with the update on a real step."""
        if (row := self._lookahead.get(state)) is None:
            row = self._lookahead[state] = self._nothing.copy()
        row[action] = updated(row[action], 0.0, ahead, alpha, gamma)

    def with_learned_rewards(self, mdp: Mdp, states: Sequence[State], tried: Mask) -> Mdp:
        """``mdp``, in which the ``tried`` pairs pay what the Q-table says."""
        rows, numbers = self._met(states)
        learned = np.zeros(tried.shape)
        learned[rows] = self._rewards(numbers)
        reward = np.where(tried.T.ravel(), learned.T.ravel(), mdp.reward)
        largest = max(self._largest, np.abs(reward).max())
        digits = _DIGITS - math.ceil(math.log10(largest))
        reward = reward.round(digits)  # what the subtraction left behind must not break a tie
        return replace(mdp, reward=reward)

    def write(self, states: Sequence[State], q: Floats) -> None:
        """Put planned values into the Q-table. Only their lookahead is new."""
        rows, numbers = self._met(states)
        lookahead = q[rows] - self._rewards(numbers)
        self._lookahead.update(zip(numbers, lookahead.tolist(), strict=True))
        self._largest = max(self._largest, float(np.abs(q).max()))
        for state, row in zip(states, q.tolist(), strict=True):
            self._learner.table.setdefault(state, row)[:] = row

    def _met(self, states: Sequence[State]) -> tuple[list[int], list[int]]:
        """The places among ``states`` of those that the learner has met, and its numbers."""
        numbers = self._learner.numbers
        rows = [row for row, state in enumerate(states) if state in numbers]
        return rows, [numbers[states[row]] for row in rows]

    def _rewards(self, numbers: Sequence[int]) -> Floats:
        values = np.array([self._learner.q[number] for number in numbers])
        lookahead = np.array([self._lookahead.get(number, self._nothing) for number in numbers])
        rewards: Floats = (values - lookahead).reshape(-1, len(self._nothing))
        return rewards
