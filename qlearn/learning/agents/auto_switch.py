"""The agent that decides for itself when to act on rules, and when to give them up.

It plans on its remembered transitions by value iteration, so that the Q-table holds the best
path through them, and extracts rules from that path. It acts on them except where they are known
to do worse, and some episodes start with a route to untried actions. A surprise after many
confirmations means that the world has changed: the memory goes and the rules stay, as a prior.
Frequent surprises mean chance, and the Q-table takes over.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qlearn_bridge import LimitError

from ...knowledge_base import KnowledgeBase
from ..exploration import Detour, RoutePlanner
from ..export import Choices
from ..learner import Episode, Learner
from ..memory import Model
from .rule_agent import RuleAgent


@dataclass(frozen=True)
class Tuning:
    """Chosen on the two scenarios, random maps and mazes."""

    exploration_factor: int = 3
    """An exploring episode spends so many times the best path's steps on untried actions."""
    shortest_path: int = 10
    """A shorter best path counts as so long, or little would be tried."""
    patience: int = 4
    """After so many episodes with no better path, only one episode in so many explores."""
    confirmations: int = 30
    """Repeats without a surprise, after which a surprise is taken for a change of the world."""
    confirmation_growth: int = 3
    """Rare slips look like changes too, so each change raises that number by this factor."""
    confirmation_reset: int = 30
    """A surprise after so many times the needed repeats was no slip, and resets the number."""
    prior_failures: int = 2
    """A prior is dropped once so many of its actions have left the state as it was."""
    least_tries: int = 10
    """Of each action under chance, before its mean is believed."""
    tries_per_root: int = 3
    """Under chance, each action gets this many tries per square root of its state's visits."""
    steps_between_plans: tuple[int, int, int] = 50, 3, 300
    """Planning costs about a step for each state. So it waits for states / 50 steps, or in a
    large world for states / 3 - 300."""
    stochastic_waits: tuple[int, int] = 10, 4
    """Under chance one step tells little: it waits for steps / 10, and for states / 4."""
    extraction_growth: float = 1.5
    """With several starts the rules are large, and are renewed once the steps have grown so."""
    untried_margin: float = 1e-3
    """An untried action gets a value this share under the worst, so that it never looks best."""


TUNING = Tuning()


class AutoSwitch(RuleAgent):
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
        self._prior, self._prior_failures = prior, 0
        self._seen = learner.memory.seen
        self.exploring = True
        self._greedy: dict[int, list[int]] = {}
        self._cached_choices: dict[int, tuple[tuple[int, ...], list[int]]] = {}
        self._visits_until_retry: dict[int, int] = {}
        self._route: dict[int, int] = {}
        self._planner = RoutePlanner(learner.memory)
        self._exhausted = self._planner.exhausted
        self._terminating: set[int] = set()
        self._last_action = -1
        self._start_values: list[float] = []
        self._episodes_without_gain = 0
        self._detour: Detour | None = None
        self._exploration_steps: float = math.inf
        self._episode_starting = True
        self._path_length = 0
        self._confirmations, self._confirmations_needed = 0, TUNING.confirmations
        self._has_new_transitions = False
        self._planned_at = self._extracted_from = 0

    def choose(self, state: int, legal: tuple[int, ...]) -> int | None:
        if (cached := self._cached_choices.get(state)) and cached[0] is legal:
            actions = cached[1]
            return actions[0] if len(actions) == 1 else self.break_tie(actions)
        if self.stochastic:
            if left := self._visits_until_retry.get(state):
                self._visits_until_retry[state] = left - 1
                return None
            return self._rarely_tried(state, legal)
        if self._detour:
            if (action := self._detour.action(state)) in legal:
                return action
            self._detour = None
        if (
            self._exploration_steps <= 0 and state not in self._terminating
        ):  # off the known ways, rules lead on
            if (inferred := self.inferred(state)) and not self.in_loop(state):
                return self.break_tie(inferred)
            self._exploration_steps, self._episode_starting = 1, False
        if self._exploration_steps > 0:
            if (action := self._explore(state, legal)) is not None:
                self._exploration_steps -= 1
                return action
            if self._has_new_transitions and state not in self._terminating:
                self._plan()
        return self._exploit(state, legal)

    def _explore(self, state: int, legal: tuple[int, ...]) -> int | None:
        seen = self._seen[state]
        if untried := [action for action in legal if not seen[action]]:
            # Keeping on in one direction meets new states faster than a random walk.
            onward = [self._last_action] if self._last_action in untried else untried
            self._last_action = self.break_tie(
                [a for a in self.inferred(state) if a in untried] or onward
            )
            return self._last_action
        if state not in self._route and state not in self._exhausted:
            self._route = self._planner.route(state)
            if (
                self._episode_starting
            ):  # a far frontier needs a longer trip, or none would get there
                self._exploration_steps, self._episode_starting = (
                    max(self._exploration_steps, TUNING.exploration_factor * len(self._route)),
                    False,
                )
        return action if (action := self._route.pop(state, None)) in legal else None

    def _rarely_tried(self, state: int, legal: tuple[int, ...]) -> int | None:
        """An action with a few unlucky outcomes must not be written off for good."""
        seen = self._seen[state]
        tries = [sum([tally[0] for tally in seen[action].values()]) for action in legal]
        if (fewest := min(tries)) < max(
            TUNING.least_tries, TUNING.tries_per_root * math.sqrt(sum(tries))
        ):
            return self.break_tie(
                [a for a, count in zip(legal, tries, strict=True) if count == fewest]
            )
        self._visits_until_retry[state] = int(
            (fewest / TUNING.tries_per_root) ** 2 - sum(tries)
        )  # visits until it is
        return None

    def _exploit(self, state: int, legal: tuple[int, ...]) -> int | None:
        seen = self._seen[state]
        best = [action for action in self._greedy.get(state, ()) if action in legal]
        inferred = self.inferred(state)
        trusted = [a for a in inferred if a in best or not seen[a] or not best]
        if inferred and not trusted:
            self.give_up("a state where they are known to return less")
        if any(action not in best for action in trusted) and self.in_loop(state):
            trusted = []
        if not (actions := trusted or best):
            return None
        if state in self._exhausted:  # nothing is left to try, so the choice will not change
            self._cached_choices[state] = legal, actions
        return self.break_tie(actions)

    def observe(self, state: int, action: int, reward: float, successor: int) -> None:
        if self.stochastic:
            return
        outcomes = self._seen[state][action]
        if not outcomes:
            self._has_new_transitions = True
            if successor == state and self.kb is self._prior and action in self.inferred(state):
                self._count_prior_failure()
        elif (tally := outcomes.get(successor)) and math.isclose(tally[1] / tally[0], reward):
            self._confirmations += 1
        else:
            self._greedy, self._cached_choices = {}, {}
            if self._confirmations >= self._confirmations_needed:
                self._forget_model()
            else:
                self.stochastic, self.exploring, self.kb = True, False, None
                self.record(
                    "give up", "outcomes vary by chance, so the Q-table takes over", ahead=1
                )

    def _count_prior_failure(self) -> None:
        """One of its actions has led nowhere."""
        self._prior_failures += 1
        if self._prior_failures == TUNING.prior_failures:
            self.kb = None
            self.record("give up", "the prior's actions lead nowhere", ahead=1)

    def _forget_model(self) -> None:
        self.record("give up", "the world has changed", ahead=1)
        if self._confirmations > TUNING.confirmation_reset * self._confirmations_needed:
            self._confirmations_needed = TUNING.confirmations
        else:
            self._confirmations_needed *= TUNING.confirmation_growth
        self.learner.memory.forget()
        self.learner.best = None
        (
            self._confirmations,
            self._path_length,
            self._exploration_steps,
            self._has_new_transitions,
        ) = 0, 0, math.inf, True
        self._route, self._detour, self._terminating, self.exploring = {}, None, set(), True
        self._exhausted.clear()

    def greedy(self, state: int) -> Sequence[int]:
        if best := self._greedy.get(state):
            return [action for action in self.inferred(state) if action in best] or best
        return self.inferred(state) or self.learner.best_actions(state)

    def review(self, episode: Episode) -> None:
        super().review(episode)
        learner, memory = self.learner, self.learner.memory
        waited, states = learner.steps - self._planned_at, len(learner.q)
        if self.stochastic:
            of_steps, of_states = TUNING.stochastic_waits
            if waited > max(learner.steps // of_steps, states // of_states):
                self._plan()
            return
        small, large, free = TUNING.steps_between_plans
        if self._has_new_transitions and waited > max(states // small, states // large - free):
            self._plan()
        self._renew_rules()
        self._route = {}
        # While any start is open, or a new one turns up, there is more to try.
        if self.exploring or episode.pairs[0][0] not in self._exhausted:
            self.exploring = not self._exhausted.issuperset(memory.starts)
        self._episodes_without_gain += 1
        self._exploration_steps = (
            TUNING.exploration_factor * max(TUNING.shortest_path, self._path_length)
            if self._path_length
            else math.inf
        )
        self._detour, self._episode_starting = None, True
        if self.exploring and self._path_length and self._episodes_without_gain % TUNING.patience:
            self._detour = self._shortcut()
            if self._detour or self._episodes_without_gain > TUNING.patience:
                self._exploration_steps = 0

    def _shortcut(self) -> Detour | None:
        """An exception may stand only because the way without it is unknown: try that way."""
        memory = self.learner.memory
        if self.kb is None or len(memory.starts) > 1:
            return None
        path, ends = memory.path(next(iter(memory.starts)), self.greedy)
        normally = self.learner.world.number(self.kb.rules[0].action)
        return self._planner.detour(path, normally) if ends else None

    def finish(self) -> None:
        self._plan()

    def _plan(self) -> None:
        learner, gamma = self.learner, self.learner.settings.gamma
        model = Model(learner.memory)
        self._has_new_transitions, self._planned_at = False, learner.steps
        if self.stochastic and model.is_flat:  # leave Q-learning its optimism, which explores
            return
        q = model.solve(gamma)
        start_values = q.max(axis=1)[list(learner.memory.starts)].tolist()
        if start_values != self._start_values:
            self._start_values, self._episodes_without_gain = start_values, 0
        if not self.stochastic:
            self._terminating = set(np.flatnonzero(model.prefer_shorter(q)).tolist())
        self._greedy, self._cached_choices = {}, {}
        for state, (values, tried) in enumerate(zip(q.tolist(), model.tried.tolist(), strict=True)):
            if known := [value for value, was in zip(values, tried, strict=True) if was]:
                margin = TUNING.untried_margin
                worst = min(known) - margin * max(abs(min(known)), margin)
                learner.q[state][:] = [max(value, worst) for value in values]
                self._greedy[state] = learner.best_actions(state)

    def _renew_rules(self) -> None:
        learner, memory = self.learner, self.learner.memory
        single = len(memory.starts) == 1
        if self._planned_at <= self._extracted_from:
            return
        if (
            not single
            and self._path_length
            and learner.steps < TUNING.extraction_growth * self._extracted_from
        ):
            return
        self._extracted_from = self._planned_at
        choices: dict[int, Sequence[int]] = {}
        for start in memory.starts:
            path, ends = memory.path(start, self.greedy)
            if ends and all(state in self._greedy for state in path):
                self._path_length = len(path) if single else max(self._path_length, len(path))
                choices |= {s: [a] if single else self._greedy[s] for s, a in path.items()}
        wrong = sum(not _within(self.inferred(s), self._greedy[s]) for s in choices)
        if wrong and self.generalise:
            self._extract_or_stop(choices, wrong)

    def _extract_or_stop(self, choices: Choices, wrong: int) -> None:
        reason = "a path to the end is known"
        if self.kb is not None:
            reason = f"better actions are known in {wrong} of {len(choices)} states"
        self._cached_choices = {}
        try:
            self.extract(choices, reason)
        except LimitError:
            self.generalise, self.kb = False, None
            self.record("give up", "the best paths need too many rules")


def _within(inferred: Sequence[int], best: Sequence[int]) -> bool:
    return bool(inferred) and all(action in best for action in inferred)
