"""A stated model of a world, and the graph of the states that some choices reach in it.

A world that is played shows what happened. A stated model says all that can happen, so only it
can give a proof.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Literal, Protocol

from qlearn_bridge import LimitError

from .masks import Legal
from .sensing import State

MAX_STATES = 500_000

Stop = Literal["end", "cut"] | None
"""Whether the episode has terminated, has been truncated, or goes on."""
Outcome = tuple[float, Any, float, Stop]
"""A probability above 0, the state that follows, the reward, and the stop."""
Choices = Callable[[State, Legal], Sequence[int]]
"""From the sensors' values and the legal actions to the actions that may be taken."""


class NoModelError(Exception):
    """No stated model answers for the environment; the message says why."""


class Model(Protocol):
    """A state is any hashable value that holds all that decides what happens next."""

    @property
    def starts(self) -> Mapping[Any, float]:
        """The probability of each first state."""

    def outcomes(self, state: Any, action: int) -> Sequence[Outcome]:
        """Their probabilities add up to 1. A state's actions are asked for once, together."""

    def legal(self, state: Any) -> Legal: ...

    def sensed(self, state: Any) -> State:
        """The sensors' values."""


class Graph:
    """States are numbered breadth first, from 0, and so are all their choices and outcomes.

    The choices of state s are those from ``first_choice[s]`` up to ``first_choice[s + 1]``, and
    likewise the outcomes of a choice. A state that takes ``limit`` steps to reach is cut.
    ``first_cut`` is the least number of steps, short of that, at which the model itself cuts one.
    """

    def __init__(self, model: Model, choices: Choices, limit: int | None = None) -> None:
        self.model, self.limit = model, limit
        self.first_cut: int | None = None
        starts = model.starts
        self.states: list[Hashable] = list(starts)
        self.start_odds = list(starts.values())
        self.stops: list[Stop] = [None] * len(self.states)
        self.first_choice, self.first_outcome = array("i", [0]), array("i", [0])
        self.actions, self.successors = array("i"), array("i")
        self.shares, self.rewards = array("d"), array("d")
        self._numbers: dict[Stop, dict[Hashable, int]] = {"end": {}, "cut": {}}
        self._numbers[None] = {state: number for number, state in enumerate(self.states)}
        self._explore(choices)
        del self._numbers

    def _explore(self, choices: Choices) -> None:
        depth, last_of_depth = 0, len(self.states) - 1
        for number, state in enumerate(self.states):  # which grows on the way
            if number > last_of_depth:
                depth, last_of_depth = depth + 1, len(self.states) - 1
            check_size(len(self._numbers[None]))
            if depth == self.limit:
                self.stops[number] = self.stops[number] or "cut"
            elif self.stops[number] == "cut":
                self.first_cut = self.first_cut or depth
            if not self.stops[number]:
                for action in choices(self.model.sensed(state), self.model.legal(state)):
                    self._add_choice(state, action)
            self.first_choice.append(len(self.actions))

    def _add_choice(self, state: Hashable, action: int) -> None:
        for share, after, reward, stop in self.model.outcomes(state, action):
            number = self._numbers[stop].setdefault(after, len(self.states))
            if number == len(self.states):
                self.states.append(after)
                self.stops.append(stop)
            self.successors.append(number)
            self.shares.append(share)
            self.rewards.append(reward)
        self.actions.append(action)
        self.first_outcome.append(len(self.successors))

    def __len__(self) -> int:
        return len(self.states)

    def sensed(self, number: int) -> State:
        return self.model.sensed(self.states[number])

    def legal(self, number: int) -> Legal:
        return self.model.legal(self.states[number])

    def choices_in(self, number: int) -> range:
        return range(self.first_choice[number], self.first_choice[number + 1])

    def outcomes_of(self, choice: int) -> range:
        return range(self.first_outcome[choice], self.first_outcome[choice + 1])


def check_size(states: int) -> None:
    if states > MAX_STATES:
        raise LimitError(f"more than {MAX_STATES:,} states can be reached, which is the limit")
