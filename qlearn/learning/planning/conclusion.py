"""From the planning agent's model to its final plan, and to rules for that."""

from __future__ import annotations

from itertools import chain, compress

import numpy as np

from ...worlds.sensing import State
from ..export import Choices, one_sequence_tells_all, rule_choices
from ..mdp import Mask, first
from ..result import Extract, Result, coverage, nothing_to_seek
from .agent import PlanningAgent
from .chance import RUIN, least_return, safely_tied
from .model import VOUCHED
from .plans import Plan

SMALL = 100_000
"""A world is tried out in full if that takes at most so many tries, or if it follows no rules."""
DRAWN_STARTS = 500
"""Rules drawn from few starts learn them by heart. A reset shows another, and costs no step."""


class Conclusion:
    def __init__(self, agent: PlanningAgent, extract: Extract, *, cover_all: bool) -> None:
        self._agent, self._learner, self._model = agent, agent.learner, agent.model
        self._extract, self._cover_all = extract, cover_all
        self._drawn_at = 0
        self.hard_starts: list[list[State]] = []
        """For each trial that the rules failed, where they did worst."""

    @property
    def is_large(self) -> bool:
        tries = VOUCHED if self._model.watch.chance else 1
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
            for _ in range(DRAWN_STARTS):
                learner.reset()
        self._model.renew(at_once=True)
        starts = dict.fromkeys(chain(*self.hard_starts), 1) | agent.starts()
        tried = compress(learner.states, map(any, learner.memory.tries))
        also = tried if self._cover_all or not self.is_large else ()
        return agent.planner.best_plan(agent.planner.prospect(starts, self._most_states, also))

    @property
    def _most_states(self) -> float:
        """What is imagined for the final rules. Each failed trial gives them more to go by."""
        most = (1 + len(self.hard_starts)) * SMALL / self._learner.memory.actions
        return most if self._model.imagines else np.inf

    def result(self, plan: Plan) -> Result:
        learner, prospect = self._learner, plan.prospect
        sequence = self._sequence(plan)
        least = least_return(plan) if self._model.watch.chance else None
        best = plan.best if least is None else safely_tied(plan, least - RUIN * plan.scale)
        facts, kb = self._extract(self._choices(plan, best, sequence))
        if least is not None:
            inferred = rule_choices(learner, kb, prospect.states)
            if prospect.expected(inferred, least=True) < least:
                facts, kb = self._extract(self._choices(plan, safely_tied(plan, least), sequence))
        return Result(
            facts,
            kb,
            sequence,
            plan.gamma,
            coverage(learner, kb, prospect.states, prospect.mdp, plan.best),
            self._basis(plan),
            nothing_to_seek(learner, prospect.mdp),
        )

    def _sequence(self, plan: Plan) -> list[tuple[State, int]]:
        """The best actions from the commonest start, by their usual outcomes."""
        prospect, pairs = plan.prospect, dict[State, int]()
        state: State | None = prospect.states[prospect.odds.argmax()]
        while state is not None and state in prospect.numbers and state not in pairs:
            pairs[state] = action = int(plan.best[prospect.numbers[state]].argmax())
            move = self._model.usual(state, action)
            state = None if move.ends else move.reached
        return list(pairs.items())

    def _choices(self, plan: Plan, best: Mask, sequence: list[tuple[State, int]]) -> Choices:
        learner, prospect = self._learner, plan.prospect
        q = np.where(prospect.legal, plan.rows(), np.nan)
        if self._cover_all or self._has_unmet_starts:
            most, met = 2 * self._most_states, learner.numbers
            rows = [row for row, state in enumerate(prospect.states) if row < most or state in met]
            return Choices(prospect.states, best, q).among(rows)
        if one_sequence_tells_all(learner):
            rows = [prospect.numbers[state] for state, _ in sequence]
            return Choices(prospect.states, first(plan.best), q).among(rows)
        return Choices(prospect.states, best, q).among(prospect.mdp.reached(prospect.starts, best))

    def _basis(self, plan: Plan) -> str:
        learner, prospect, tried = self._learner, plan.prospect, self._model.tried
        untried = any(
            not learner.memory.tries[s][a]
            for s, legal in enumerate(learner.memory.legal)
            for a in legal
        )
        pairs = f"{tried:,} state-action pairs"
        if self._model.imagines and prospect.rests_on_rules:
            return (
                f"{pairs} that were tried, and on rules for the others, which may miss a shortcut"
            )
        if self._model.watch.chance:
            return f"the counted outcomes of {pairs}" + ", with others untried" * untried
        return f"{pairs}, with others untried" if untried else f"a try of all {pairs} within reach"
