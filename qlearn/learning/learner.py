"""Tabular Q-learning and SARSA: equation 1 of the paper, on a sparse table."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from qlearn_bridge import InputError, LimitError

from ..knowledge.values import unknown
from ..worlds.sensing import Bins, State
from ..worlds.world import World, check_reward
from .memory import END, Memory

ALGORITHMS = ("q", "sarsa")
MAX_STATES = 500_000


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's."""

    alpha: float = 0.1
    gamma: float = 0.9
    epsilon: float = 0.1
    algorithm: str = "q"

    def __post_init__(self) -> None:
        for name in ("alpha", "gamma", "epsilon"):
            if not isinstance(value := getattr(self, name), Real) or not 0 <= float(value) <= 1:
                raise InputError(f"{name} must be between 0 and 1, not {value!r}")
        if self.algorithm not in ALGORITHMS:
            raise unknown("algorithm", self.algorithm, ALGORITHMS)


@dataclass(frozen=True)
class Episode:
    pairs: list[tuple[int, int]]
    total: float
    terminated: bool


class Agent:
    """Whatever chooses actions in place of the Q-table. This one leaves them to it."""

    exploring = False
    """Whether it knows of something that it still wants to try."""
    stochastic = False
    """Whether it has seen outcomes or rewards vary."""
    keeps_q = True
    """Whether the Q-table ranks the actions as the agent does."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    def choose(self, state: int, legal: tuple[int, ...]) -> int | None:
        return None

    def observe(self, state: int, action: int, reward: float, successor: int) -> None:
        """Called before the step is put into the memory."""

    def review(self, episode: Episode) -> None:
        """Called after each episode."""

    def greedy(self, state: int) -> Sequence[int]:
        """The agent's actions when it does not explore."""
        return self.learner.best_actions(state)

    def finish(self) -> None:
        """Called before the Q-table is read."""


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
        self.numbers: dict[Hashable, int] = {}
        self.keys: list[Hashable] = []
        self.q: list[list[float]] = []
        self.memory = Memory(len(world.moves))
        self.agent = Agent(self)
        self.returns: list[float] = []
        self.steps = 0
        self.cut_episodes = 0
        """Those that the environment had not ended by ``world.max_steps``."""
        self.best: Episode | None = None
        self._seed: int | None = seed

    def state(self, number: int) -> State:
        return self.world.sensing.state(self.keys[number])

    def best_actions(self, state: int) -> list[int]:
        row, legal = self.q[state], self.memory.legal[state]
        best = max([row[action] for action in legal])
        return [action for action in legal if row[action] == best]

    def _add_state(self, key: Hashable, legal: tuple[int, ...]) -> int:
        if len(self.keys) == MAX_STATES:
            raise LimitError(
                f"the agent has met {MAX_STATES:,} states, too many for a table; "
                "use fewer sensors or bins, or train a network and distil it"
            )
        self.numbers[key] = len(self.keys)
        self.keys.append(key)
        self.q.append([0.0] * len(self.world.moves))
        self.memory.add_state(legal)
        return len(self.keys) - 1

    def episode(self) -> Episode:
        """Run one episode. Only termination stops the bootstrap; truncation does not."""
        world, q, numbers, agent = self.world, self.q, self.numbers, self.agent
        step, key_of, moves, everything = world.env.step, self.key_of, world.moves, world.everything
        alpha, gamma, epsilon = self.settings.alpha, self.settings.gamma, self.settings.epsilon
        seen, last_legal, chance = self.memory.seen, self.memory.legal, self.random.random
        sarsa, steered = self.settings.algorithm == "sarsa", type(agent) is not Agent
        masked, pickers = world.own_mask, world.pickers

        observation, info = world.env.reset(seed=self._seed)
        self._seed = None
        legal = world.legal(observation, info)
        if (state := numbers.get(key := key_of(observation))) is None:
            state = self._add_state(key, legal)
        last_legal[state] = legal
        self.memory.starts[state] += 1
        pairs: list[tuple[int, int]] = []
        total, reward, left, terminated = 0.0, 0.0, world.max_steps, False
        truncated = False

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
                q[before][taken] += alpha * (reward + gamma * row[action] - q[before][taken])
                if not left:
                    break

            observation, paid, terminated, truncated, info = step(moves[action])
            total += (reward := float(paid))
            pairs.append((state, action))
            left = 0 if truncated else left - 1
            if terminated:
                successor = END
                row[action] += alpha * (reward - row[action])
            else:
                legal = (
                    world.legal(observation, info)
                    if masked or "action_mask" in info
                    else everything
                )
                if (known := numbers.get(key := key_of(observation))) is None:
                    known = self._add_state(key, legal)
                last_legal[successor := known] = legal
                if not sarsa:
                    ahead = q[successor]
                    best = max(ahead if legal is everything else pickers[legal](ahead))
                    row[action] += alpha * (reward + gamma * best - row[action])

            if steered:
                agent.observe(state, action, reward, successor)
            if tally := seen[state][action].get(successor):
                tally[0] += 1
                tally[1] += reward
            else:
                seen[state][action][successor] = [1, reward]
            if terminated:
                break
            state = successor

        self.cut_episodes += not (terminated or truncated)
        return self._close(Episode(pairs, total, bool(terminated)))

    def _close(self, episode: Episode) -> Episode:
        check_reward(episode.total)
        self.steps += len(episode.pairs)
        self.returns.append(episode.total)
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
