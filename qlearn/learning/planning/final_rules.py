"""The planning agent's last plan, and rules for the Q-table that it leaves."""

from __future__ import annotations

from itertools import chain, compress, takewhile

import numpy as np

from ... import clock
from ...worlds.sensing import State
from ..facts import BestActions, inferred_actions, one_sequence_tells_all
from ..mdp import Mask, first
from ..result import Extract, Result, coverage, nothing_to_seek
from .agent import PlanningAgent
from .model import VOUCHED
from .plans import Plan
from .uncertainty import costs_little, harmless_ties, near_ties

SMALL = 100_000
"""A world is tried out in full if that takes at most so many tries, or if it follows no rules."""
DRAWN_STARTS = 500
"""Rules drawn from few starts learn them by heart. A reset shows another, and costs no step."""
_PLANNING_SHARE = 0.25
"""Of the time left, for imagining and again for solving. The rest is for extraction."""


class FinalRules:
    def __init__(self, agent: PlanningAgent, extract: Extract) -> None:
        self._agent, self._learner, self._model = agent, agent.learner, agent.model
        self._extract, self._cover_all = extract, agent.learner.settings.cover == "all"
        self._drawn_at = 0
        self.hard_starts: list[list[State]] = []
        """For each trial that the rules failed, where they did worst."""

    @property
    def is_large(self) -> bool:
        tries = VOUCHED if self._model.has_chance else 1
        pairs = self._agent.states_in_sight * self._learner.memory.actions
        return self._model.imagines and pairs * tries > SMALL

    @property
    def _has_unmet_starts(self) -> bool:
        """A start that was met only once suggests others that were not met."""
        counts = self._learner.memory.starts.values()
        return len(counts) > 1 and 1 in counts

    def plan(self) -> Plan:
        agent, learner = self._agent, self._learner
        if self._model.imagines and self._has_unmet_starts and learner.steps > self._drawn_at:
            self._drawn_at = learner.steps
            with clock.share(_PLANNING_SHARE):
                for _ in takewhile(lambda _: not clock.is_up(), range(DRAWN_STARTS)):
                    learner.reset()
        self._model.renew(at_once=True)
        starts = dict.fromkeys(chain(*self.hard_starts), 1) | agent.starts()
        tried = compress(learner.states, map(any, learner.memory.tries))
        also = tried if self._cover_all or not self.is_large else ()
        with clock.share(_PLANNING_SHARE):
            problem = agent.planner.problem(starts, self._most_states, also)
        with clock.share(_PLANNING_SHARE):
            return agent.planner.best_plan(problem)

    @property
    def _most_states(self) -> float:
        """What is imagined for the final rules. Each failed trial gives them more to go by."""
        most = (1 + len(self.hard_starts)) * SMALL / self._learner.memory.actions
        return most if self._model.imagines else np.inf

    def result(self, plan: Plan) -> Result:
        learner, problem = self._learner, plan.problem
        self._agent.adopt(plan)
        sequence = self._sequence(plan)
        best = near_ties(plan) if self._model.has_chance else plan.best
        facts, kb = self._extract(choices := self._described(plan, best, sequence))
        if self._model.has_chance:
            inferred = inferred_actions(learner, kb, problem.states, problem.legal)
            if not (clock.is_up() or costs_little(plan, inferred)):
                choices = self._described(plan, harmless_ties(plan), sequence)
                facts, kb = self._extract(choices)
        basis, exhaustive = self._basis(plan)
        return Result(
            facts,
            kb,
            sequence,
            plan.gamma,
            coverage(
                learner, kb, problem.states, problem.mdp, problem.legal, plan.best, problem.starts
            ),
            basis,
            nothing_to_seek(learner, problem.mdp),
            choices,
            exhaustive,
        )

    def _sequence(self, plan: Plan) -> list[tuple[State, int]]:
        """The best actions from the commonest start, by their usual outcomes."""
        problem, pairs = plan.problem, dict[State, int]()
        state: State | None = problem.states[problem.odds.argmax()]
        while state is not None and state in problem.numbers and state not in pairs:
            pairs[state] = action = int(plan.best[problem.numbers[state]].argmax())
            move = self._model.usual(state, action)
            state = None if move.ends else move.reached
        return list(pairs.items())

    def _described(self, plan: Plan, best: Mask, sequence: list[tuple[State, int]]) -> BestActions:
        learner, problem = self._learner, plan.problem
        q = np.where(problem.legal, [learner.table[state] for state in problem.states], np.nan)
        if self._cover_all or self._has_unmet_starts:
            most, met = 2 * self._most_states, learner.numbers
            rows = [row for row, state in enumerate(problem.states) if row < most or state in met]
            return BestActions(problem.states, best, q).among(rows)
        if one_sequence_tells_all(learner):
            rows = [problem.numbers[state] for state, _ in sequence]
            return BestActions(problem.states, first(plan.best), q).among(rows)
        return BestActions(problem.states, best, q).among(problem.mdp.reached(problem.starts, best))

    def _basis(self, plan: Plan) -> tuple[str, bool]:
        """What the plan rests on, and whether that is a try of every pair."""
        learner, problem, tried = self._learner, plan.problem, self._model.tried
        untried = any(
            not learner.memory.tries[s][a]
            for s, legal in enumerate(learner.memory.legal)
            for a in legal
        )
        pairs = f"{tried:,} state-action pairs"
        if self._model.imagines and problem.rests_on_rules:
            others = "on rules for the others, which may miss a shortcut"
            return f"{pairs} that were tried, and {others}", False
        if self._model.has_chance:
            return f"the counted outcomes of {pairs}" + ", with others untried" * untried, False
        if untried:
            return f"{pairs}, with others untried", False
        return f"a try of all {pairs} within reach", True
