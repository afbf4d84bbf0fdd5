"""The states that the rules can lead to, and the transitions between them."""

from __future__ import annotations

import math
from array import array
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, Protocol

from qlearn_bridge import LimitError
from qlearn_bridge.terms import Term

from ..worlds.sensing import State
from .choices import Choices

MAX_STATES = 500_000

Stop = Literal["end", "cut"] | None
"""Whether the episode has ended, a time limit has cut it, or it goes on."""


class Unknown(Exception):
    """The transitions cannot be had this way; the message says why."""


class Source(Protocol):
    """Where transitions come from. A situation is all that decides what happens next."""

    limit: int | None

    @property
    def starts(self) -> Mapping[Any, float]: ...

    def seen_in(self, situation: Any) -> tuple[State, tuple[int, ...]]:
        """The sensors' values and the legal actions, where the episode goes on."""

    def state(self, situation: Any) -> State: ...

    def outcomes(self, situation: Any, action: int) -> Sequence[tuple[float, Any, float, Stop]]:
        """The probability, the next situation, the reward and the stop of each."""


class ClosedLoop:
    """States are numbered breadth first, from 0, and so are all their choices and outcomes.

    The choices of state s are those from ``first_choice[s]`` up to ``first_choice[s + 1]``, and
    likewise the outcomes of a choice.
    """

    def __init__(self, source: Source, choices: Choices) -> None:
        self.source, self.limit = source, source.limit
        self.situations: list[Hashable] = list(source.starts)
        self.start_odds = list(source.starts.values())
        self.stops: list[Stop] = [None] * len(self.situations)
        self.first_choice, self.first_outcome = array("i", [0]), array("i", [0])
        self.actions, self.successors = array("i"), array("i")
        self.shares, self.rewards = array("d"), array("d")
        self._numbers: dict[Stop, dict[Hashable, int]] = {"end": {}, "cut": {}}
        self._numbers[None] = {situation: n for n, situation in enumerate(self.situations)}
        self._explore(choices)
        del self._numbers

    def _explore(self, choices: Choices) -> None:
        depth, last_of_depth = 0, len(self.situations) - 1
        for number, situation in enumerate(self.situations):  # which grows on the way
            if number > last_of_depth:
                depth, last_of_depth = depth + 1, len(self.situations) - 1
            check_size(len(self._numbers[None]))
            if depth == self.limit:
                self.stops[number] = self.stops[number] or "cut"
            if not self.stops[number]:
                for action in choices(*self.source.seen_in(situation)):
                    self._add_choice(situation, action)
            self.first_choice.append(len(self.actions))

    def _add_choice(self, situation: Hashable, action: int) -> None:
        total = 0.0
        for share, after, reward, stop in self.source.outcomes(situation, action):
            number = self._numbers[stop].setdefault(after, len(self.situations))
            if number == len(self.situations):
                self.situations.append(after)
                self.stops.append(stop)
            self.successors.append(number)
            self.shares.append(share)
            self.rewards.append(reward)
            total += share
        if not math.isclose(total, 1, abs_tol=1e-6):
            raise Unknown(f"its table has probabilities that add up to {total:g}")
        self.actions.append(action)
        self.first_outcome.append(len(self.successors))

    def __len__(self) -> int:
        return len(self.situations)

    def state(self, number: int) -> State:
        return self.source.state(self.situations[number])

    def choices_in(self, number: int) -> range:
        return range(self.first_choice[number], self.first_choice[number + 1])

    def outcomes_of(self, choice: int) -> range:
        return range(self.first_outcome[choice], self.first_outcome[choice + 1])

    def term(self) -> Term:
        """As verifying/reachability.pl describes it, which counts from 1."""
        numbers, first = list(range(1, len(self.stops) + 1)), self.first_outcome
        after = tuple(map(numbers.__getitem__, self.successors))
        states = (
            stop or tuple(after[first[own] : first[own + 1]] for own in self.choices_in(number))
            for number, stop in enumerate(self.stops)
        )
        return Term("loop", numbers[: len(self.start_odds)], Term("states", *states))


def check_size(states: int) -> None:
    if states > MAX_STATES:
        raise LimitError(
            f"the rules can reach more than {MAX_STATES:,} states, the limit of verify"
        )
