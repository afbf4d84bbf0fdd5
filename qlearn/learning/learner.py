"""Tabular Q-learning and SARSA, on a sparse table."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from time import monotonic
from typing import Any

from qlearn_bridge import InputError, LimitError

from ..knowledge.values import unknown
from ..worlds.sensing import Bins, State
from ..worlds.world import World, check_reward
from .history import Event
from .memory import END, Memory
from .update import updated

ALGORITHMS = ("q", "sarsa")
MAX_STATES = 500_000
PAPER_ALPHA, PAPER_GAMMA = 0.1, 0.9
_SECONDS_PER_REPORT = 0.2


@dataclass(frozen=True)
class Settings:
    """Where ``alpha`` or ``gamma`` is None, the agent chooses it."""

    alpha: float | None = None
    gamma: float | None = None
    epsilon: float = 0.1
    algorithm: str = "q"

    def __post_init__(self) -> None:
        for name in ("alpha", "gamma", "epsilon"):
            if (value := getattr(self, name)) is None and name != "epsilon":
                continue
            if not isinstance(value, Real) or not 0 <= float(value) <= 1:
                raise InputError(f"{name} must be between 0 and 1, not {value!r}")
        if self.algorithm not in ALGORITHMS:
            raise unknown("algorithm", self.algorithm, ALGORITHMS)


@dataclass(frozen=True)
class Episode:
    pairs: list[tuple[int, int]]
    total: float
    terminated: bool


Policy = Callable[[State], int | None]
"""The action that an agent would take when it does not explore; None if it has no idea."""


class Agent:
    """Whatever chooses actions in place of the Q-table. This one leaves them to it."""

    keeps_q = True
    """Whether the Q-table ranks the actions as the agent does."""

    def __init__(self, learner: Learner) -> None:
        self.learner, settings = learner, learner.settings
        self.alpha = PAPER_ALPHA if settings.alpha is None else settings.alpha
        self.gamma = PAPER_GAMMA if settings.gamma is None else settings.gamma
        self.epsilon = settings.epsilon
        """The share of random actions that the learner mixes in."""

    def choose(self, state: int, legal: tuple[int, ...]) -> int | None:
        return None

    def observe(
        self, state: int, action: int, reward: float, successor: int, observation: Any
    ) -> None:
        """Called before the step is put into the Q-table and the memory."""

    def review(self, episode: Episode) -> None:
        """Called after each episode."""

    def greedy(self, state: int) -> Sequence[int]:
        return self.learner.best_actions(state)

    def policy(self, starts: Sequence[State]) -> Policy:
        """What it would do, as things stand, in episodes from ``starts``."""
        numbers = self.learner.numbers
        return lambda state: self.greedy(numbers[state])[0] if state in numbers else None


class Learner:
    """States are numbered as they are met, and actions as in the world."""

    def __init__(
        self, world: World, settings: Settings, seed: int, bins: Bins | None = None
    ) -> None:
        self.world, self.settings, self.bins = world, settings, bins or Bins({})
        exact = world.sensing.key
        self.key_of: Callable[[Any], Hashable] = (
            (lambda observation: bins.of(exact(observation))) if bins else exact
        )
        self.random = random.Random(seed)
        self.states: list[State] = []
        self.numbers: dict[State, int] = {}
        self.keys: list[Hashable] = []
        self._by_key: dict[Hashable, int] = {}
        self.table: dict[State, list[float]] = {}
        """The Q-table. Planning may add states that were only imagined."""
        self.q: list[list[float]] = []
        """Its rows for the states met."""
        self.memory = Memory(len(world.moves))
        self.agent = Agent(self)
        self.history: list[Event] = []
        self.returns: list[float] = []
        self.steps = 0
        self.budget: float = math.inf
        """No step is taken beyond so many."""
        self.report: Callable[[int], None] | None = None
        """Told the number of steps a few times a second."""
        self.horizon = world.time_limit or world.max_steps
        """The most steps in an episode. An environment that cuts them itself shows it so."""
        self.cut_episodes = 0
        """Those that the environment had not ended by ``world.max_steps``."""
        self.best: Episode | None = None
        self._seed: int | None = seed
        self._longest, self._report_at = 0, monotonic() + _SECONDS_PER_REPORT

    def best_actions(self, state: int) -> list[int]:
        row, legal = self.q[state], self.memory.legal[state]
        best = max([row[action] for action in legal])
        return [action for action in legal if row[action] == best]

    def record(self, kind: str, reason: str, *, running: bool = False) -> None:
        self.history.append(Event(len(self.returns) + running, kind, reason))

    def _add_state(self, key: Hashable, legal: tuple[int, ...]) -> int:
        if (number := len(self.keys)) == MAX_STATES:
            raise LimitError(
                f"the agent has met {MAX_STATES:,} states, too many for a table; "
                "use fewer sensors or bins, or train a network and distil it"
            )
        state = self.world.sensing.state(key)
        self._by_key[key] = self.numbers[state] = number
        self.keys.append(key)
        self.states.append(state)
        self.q.append(self.table.setdefault(state, [0.0] * len(self.world.moves)))
        self.memory.add_state(legal)
        return number

    def reset(self) -> tuple[int, tuple[int, ...]]:
        """A start, and the legal actions there."""
        observation, info = self.world.env.reset(seed=self._seed)
        self._seed, legal = None, self.world.legal(observation, info)
        if (state := self._by_key.get(key := self.key_of(observation))) is None:
            state = self._add_state(key, legal)
        self.memory.legal[state] = legal
        self.memory.starts[state] += 1
        return state, legal

    def episode(self) -> Episode:
        """Run one episode. Only termination stops the bootstrap; truncation does not."""
        world, q, numbers, agent = self.world, self.q, self._by_key, self.agent
        step, key_of, moves, everything = world.env.step, self.key_of, world.moves, world.everything
        alpha, gamma, epsilon = agent.alpha, agent.gamma, agent.epsilon
        remember, last_legal, chance = self.memory.add, self.memory.legal, self.random.random
        steered = type(agent) is not Agent
        sarsa = self.settings.algorithm == "sarsa"
        masked, pickers, report = world.own_mask, world.pickers, self.report

        state, legal = self.reset()
        pairs: list[tuple[int, int]] = []
        left = min(world.max_steps, self.budget - self.steps)
        total, reward, terminated, truncated = 0.0, 0.0, False, False

        while left or sarsa:
            row = q[state]
            if chance() < epsilon:
                action = legal[int(chance() * len(legal))]
            elif steered and (inferred := agent.choose(state, legal)) is not None:
                action = inferred
            else:
                values = row if legal is everything else pickers[legal](row)
                if values.count(best := max(values)) == 1:
                    action = legal[values.index(best)]
                else:
                    tied = [a for a in legal if row[a] == best]
                    action = tied[int(chance() * len(tied))]
            if sarsa and pairs:
                before, taken = pairs[-1]
                q[before][taken] = updated(q[before][taken], reward, row[action], alpha, gamma)
                if not left:
                    break

            observation, paid, terminated, truncated, info = step(moves[action])
            total += (reward := float(paid))
            if total - total:  # only NaN and infinity leave something
                check_reward(total)
            pairs.append((state, action))
            left = 0 if truncated else left - 1
            if terminated:
                successor, best = END, 0.0
            else:
                legal = (
                    world.legal(observation, info)
                    if masked or "action_mask" in info
                    else everything
                )
                if (known := numbers.get(key := key_of(observation))) is None:
                    known = self._add_state(key, legal)
                last_legal[successor := known] = legal
                best = max(q[successor] if legal is everything else pickers[legal](q[successor]))

            if steered:
                agent.observe(state, action, reward, successor, observation)
                alpha = agent.alpha
            if terminated or not sarsa:
                row[action] = updated(row[action], reward, best, alpha, gamma)
            remember(state, action, reward, successor)
            if report and monotonic() > self._report_at:
                report(self.steps + len(pairs))
                self._report_at = monotonic() + _SECONDS_PER_REPORT
            if terminated:
                break
            state = successor

        self._longest = max(self._longest, len(pairs))
        if truncated:
            self.horizon = self._longest
        self.cut_episodes += not (terminated or truncated) and len(pairs) == world.max_steps
        return self._close(Episode(pairs, total, bool(terminated)))

    def _close(self, episode: Episode) -> Episode:
        self.steps += len(episode.pairs)
        self.returns.append(episode.total)
        if episode.terminated or self.steps < self.budget:
            self.keep_if_best(episode)
        self.agent.review(episode)
        return episode

    def keep_if_best(self, episode: Episode) -> None:
        if self.best is None or _quality(episode) > _quality(self.best):
            self.best = episode


def _quality(episode: Episode) -> tuple[float, int]:
    return episode.total, -len(episode.pairs)


def without_loops(pairs: Sequence[tuple[int, int]]) -> dict[int, int]:
    """A sequence with every return to an earlier state cut out."""
    last = {state: position for position, (state, _) in enumerate(pairs)}
    path, position = {}, 0
    while position < len(pairs):
        position = last[pairs[position][0]]
        state, action = pairs[position]
        path[state] = action
        position += 1
    return path
