"""The agent that decides for itself when to act on rules, and when to give them up.

It replays its memory into the Q-table, so that the table holds the best path through all the
transitions seen, and extracts rules from that path. It acts on them except where they are known
to do worse, and some episodes start with a trip to untried actions. A surprise after a long
calm means that the world has changed: the memory goes and the rules stay, as a prior. Frequent
surprises mean chance, and the Q-table takes over.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from qlearn_bridge import KnowledgeBase, LimitError

from .export import Choices
from .learner import Episode, Learner
from .memory import Model
from .scouting import Detour, Scout
from .switching import RuleGuide

TRIALS = 3
"""An exploring episode spends so many times the best path's steps on untried actions."""
PATIENCE = 4
"""After so many episodes with no better path, only one episode in so many explores."""
CALM = 30
"""Repeats without a surprise, after which a surprise is taken for a change."""
DOUBTS = 2
"""A prior is dropped once so many of its actions have left the state as it was."""
TRIES_UNDER_CHANCE = 10
_CURIOSITY = 3
"""Under chance, each action gets this many tries per square root of its state's visits."""


class AutoSwitch(RuleGuide):
    """With ``generalise`` off it extracts no rules, and follows the best known path."""

    def __init__(
        self,
        learner: Learner,
        method: str,
        prior: KnowledgeBase | None = None,
        *,
        generalise: bool = True,
    ) -> None:
        super().__init__(learner, method, prior)
        self.generalise = generalise
        self._prior, self._doubts = prior, 0
        self._seen = learner.memory.seen
        self.exploring = True
        self._best: dict[int, list[int]] = {}
        self._ready: dict[int, tuple[tuple[int, ...], list[int]]] = {}
        self._rests: dict[int, int] = {}
        self._route: dict[int, int] = {}
        self._scout = Scout(learner.memory)
        self._exhausted = self._scout.exhausted
        self._homing: set[int] = set()
        self._last = -1
        self._worth: list[float] = []
        self._idle = 0
        self._detour: Detour | None = None
        self._trials: float = math.inf
        self._setting_out = True
        self._length = 0
        self._calm, self._calm_needed = 0, CALM
        self._news = False
        self._replayed_at = self._renewed_at = 0

    def choose(self, state: int, legal: tuple[int, ...]) -> int | None:
        if (ready := self._ready.get(state)) and ready[0] is legal:
            actions = ready[1]
            return actions[0] if len(actions) == 1 else self.any_of(actions)
        if self.chance:
            if rest := self._rests.get(state):
                self._rests[state] = rest - 1
                return None
            return self._rarely_tried(state, legal)
        if self._detour:
            if (action := self._detour.action(state)) in legal:
                return action
            self._detour = None
        if self._trials <= 0 and state not in self._homing:  # off the known ways, rules lead home
            if (advice := self.advice(state)) and not self.in_loop(state):
                return self.any_of(advice)
            self._trials, self._setting_out = 1, False
        if self._trials > 0:
            if (action := self._explore(state, legal)) is not None:
                self._trials -= 1
                return action
            if self._news and state not in self._homing:
                self._replay()
        return self._exploit(state, legal)

    def _explore(self, state: int, legal: tuple[int, ...]) -> int | None:
        seen = self._seen[state]
        if untried := [action for action in legal if not seen[action]]:
            # Keeping on in one direction meets new states faster than a random walk.
            onward = [self._last] if self._last in untried else untried
            self._last = self.any_of([a for a in self.advice(state) if a in untried] or onward)
            return self._last
        if state not in self._route and state not in self._exhausted:
            self._route = self._scout.route(state)
            if self._setting_out:  # a far frontier needs a longer trip, or none would get there
                self._trials, self._setting_out = (
                    max(self._trials, TRIALS * len(self._route)),
                    False,
                )
        return action if (action := self._route.pop(state, None)) in legal else None

    def _rarely_tried(self, state: int, legal: tuple[int, ...]) -> int | None:
        """An action with a few unlucky outcomes must not be written off for good."""
        seen = self._seen[state]
        tries = [sum([tally[0] for tally in seen[action].values()]) for action in legal]
        if (fewest := min(tries)) < max(TRIES_UNDER_CHANCE, _CURIOSITY * math.sqrt(sum(tries))):
            return self.any_of(
                [a for a, count in zip(legal, tries, strict=True) if count == fewest]
            )
        self._rests[state] = int((fewest / _CURIOSITY) ** 2 - sum(tries))  # visits until it is
        return None

    def _exploit(self, state: int, legal: tuple[int, ...]) -> int | None:
        seen = self._seen[state]
        best = [action for action in self._best.get(state, ()) if action in legal]
        advice = self.advice(state)
        trusted = [a for a in advice if a in best or not seen[a] or not best]
        if advice and not trusted:
            self.give_up("a state where they are known to return less")
        if any(action not in best for action in trusted) and self.in_loop(state):
            trusted = []
        if not (actions := trusted or best):
            return None
        if state in self._exhausted:  # nothing is left to try, so the choice will not change
            self._ready[state] = legal, actions
        return self.any_of(actions)

    def observe(self, state: int, action: int, reward: float, successor: int) -> None:
        if self.chance:
            return
        outcomes = self._seen[state][action]
        if not outcomes:
            self._news = True
            if successor == state and self.kb is self._prior and action in self.advice(state):
                self._doubt_prior()
        elif (tally := outcomes.get(successor)) and math.isclose(tally[1] / tally[0], reward):
            self._calm += 1
        else:
            self._best, self._ready = {}, {}
            if self._calm >= self._calm_needed:
                self._start_afresh()
            else:
                self.chance, self.exploring, self.kb = True, False, None
                self.note("give up", "outcomes vary by chance, so the Q-table takes over", ahead=1)

    def _doubt_prior(self) -> None:
        """One of its actions has led nowhere."""
        self._doubts += 1
        if self._doubts == DOUBTS:
            self.kb = None
            self.note("give up", "the prior's actions lead nowhere", ahead=1)

    def _start_afresh(self) -> None:
        self.note("give up", "the world has changed", ahead=1)
        # Rare slips look like changes too, until this has outgrown the calm between them.
        self._calm_needed = CALM if self._calm > 30 * self._calm_needed else 3 * self._calm_needed
        self.learner.memory.forget()
        self.learner.best = None
        self._calm, self._length, self._trials, self._news = 0, 0, math.inf, True
        self._route, self._detour, self._homing, self.exploring = {}, None, set(), True
        self._exhausted.clear()

    def greedy(self, state: int) -> Sequence[int]:
        if best := self._best.get(state):
            return [action for action in self.advice(state) if action in best] or best
        return self.advice(state) or self.learner.best_actions(state)

    def review(self, episode: Episode) -> None:
        super().review(episode)
        learner, memory = self.learner, self.learner.memory
        # A replay costs about as much as a step for each state, so it waits for some steps.
        waited = learner.steps - self._replayed_at
        if self.chance:
            if waited > max(learner.steps // 10, len(learner.q) // 4):
                self._replay()
            return
        if self._news and waited > max(len(learner.q) // 50, len(learner.q) // 3 - 300):
            self._replay()
        self._renew_rules()
        self._route = {}
        # While any start is open, or a new one turns up, there is more to try.
        if self.exploring or episode.pairs[0][0] not in self._exhausted:
            self.exploring = not self._exhausted.issuperset(memory.starts)
        self._idle += 1
        self._trials = TRIALS * max(10, self._length) if self._length else math.inf
        self._detour, self._setting_out = None, True
        if self.exploring and self._length and self._idle % PATIENCE:
            self._detour = self._shortcut()
            if self._detour or self._idle > PATIENCE:
                self._trials = 0

    def _shortcut(self) -> Detour | None:
        """An exception may stand only because the way without it is unknown: try that way."""
        memory = self.learner.memory
        if self.kb is None or len(memory.starts) > 1:
            return None
        path, ends = memory.path(next(iter(memory.starts)), self.greedy)
        normally = self.learner.world.number(self.kb.rules[0].action)
        return self._scout.detour(path, normally) if ends else None

    def finish(self) -> None:
        self._replay()

    def _replay(self) -> None:
        learner, gamma = self.learner, self.learner.settings.gamma
        model = Model(learner.memory)
        self._news, self._replayed_at = False, learner.steps
        if self.chance and model.is_flat:  # leave Q-learning its optimism, which explores
            return
        q = model.solve(gamma)
        worth = q.max(axis=1)[list(learner.memory.starts)].tolist()
        if worth != self._worth:
            self._worth, self._idle = worth, 0
        if not self.chance:
            self._homing = set(np.flatnonzero(model.hasten(q)).tolist())
        self._best, self._ready = {}, {}
        for state, (values, tried) in enumerate(zip(q.tolist(), model.tried.tolist(), strict=True)):
            if known := [value for value, was in zip(values, tried, strict=True) if was]:
                # An untried action must not look best: it gets a value just under the worst.
                worst = min(known) - 1e-3 * max(abs(min(known)), 1e-3)
                learner.q[state][:] = [max(value, worst) for value in values]
                self._best[state] = learner.best_actions(state)

    def _renew_rules(self) -> None:
        learner, memory = self.learner, self.learner.memory
        single = len(memory.starts) == 1
        if self._replayed_at <= self._renewed_at:
            return
        if not single and self._length and learner.steps < 1.5 * self._renewed_at:
            return
        self._renewed_at = self._replayed_at
        choices: dict[int, Sequence[int]] = {}
        for start in memory.starts:
            path, ends = memory.path(start, self.greedy)
            if ends and all(state in self._best for state in path):
                self._length = len(path) if single else max(self._length, len(path))
                choices |= {s: [a] if single else self._best[s] for s, a in path.items()}
        wrong = sum(not _within(self.advice(s), self._best[s]) for s in choices)
        if wrong and self.generalise:
            self._extract_or_stop(choices, wrong)

    def _extract_or_stop(self, choices: Choices, wrong: int) -> None:
        reason = "a path to the end is known"
        if self.kb is not None:
            reason = f"better actions are known in {wrong} of {len(choices)} states"
        self._ready = {}
        try:
            self.extract(choices, reason)
        except LimitError:
            self.generalise, self.kb = False, None
            self.note("give up", "the best paths need too many rules")


def _within(advice: Sequence[int], best: Sequence[int]) -> bool:
    return bool(advice) and all(action in best for action in advice)
