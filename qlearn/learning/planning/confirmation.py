"""When the planning agent may stop, and the rules that it then gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ...knowledge_base import KnowledgeBase
from ...worlds.rollouts import rule_actions
from ...worlds.sensing import State
from ..export import Choices, one_sequence_tells_all, rule_choices
from ..learner import Episode
from ..mdp import Mask, first
from ..memory import END
from ..result import MARGIN, Extract, Result, coverage, nothing_to_seek
from .agent import PlanningAgent
from .chance import REGRET, equally_good, least_return, regret, safely_tied, unexplored
from .model import VOUCHED
from .plans import Plan

SMALL = 100_000
"""A world is tried out in full if that takes at most so many tries, or if it has no rules."""
LARGE_SAMPLE = 10_000
"""The pairs that are tried in a larger one."""
CHECK_EPISODES, CHECK_STEPS = 300, 20_000
"""A check lasts so many episodes, which would miss a fault of one in fifty once in 400 runs.
Long episodes tell more, so it also ends after so many steps."""
REPEAT_STEPS = 5000
"""A few repeats do not show that a pair has no chance. Each gets as many tries as these steps
allow, up to the episodes of a check."""
DRAWN_STARTS = 500
"""Rules drawn from few starts learn them by heart. A reset shows another, and costs no step."""
LOOK_GROWTH = 1.3
"""Of the steps, between two looks at the evidence."""
TRIALS = 3
"""After so many in which the rules fell short, it gives up."""


class Confirmation:
    """Settled means that nothing within reach is left to try, or under chance that the counts
    leave no room for a much better policy. Where that rests on counts or on rules for effects,
    the final rules must also return what the plan promised, in real episodes.
    """

    def __init__(self, agent: PlanningAgent, extract: Extract, *, cover_all: bool) -> None:
        self._agent, self._learner, self._model = agent, agent.learner, agent.model
        self._extract, self._cover_all = extract, cover_all
        self._busy_at = self._drawn_at = self._next_look = self._failures = 0
        self._hard_starts: list[State] = []
        self._final: tuple[Plan, Result] | None = None
        self._fault: str | None = None

    @property
    def _is_large(self) -> bool:
        tries = VOUCHED if self._model.watch.chance else 1
        pairs = len(self._learner.table) * self._learner.memory.actions
        return self._model.imagines and pairs * tries > SMALL

    @property
    def _has_unmet_starts(self) -> bool:
        """A start that was met only once suggests others that were not met."""
        counts = self._learner.memory.starts.values()
        return len(counts) > 1 and 1 in counts

    def is_over(self) -> bool:
        """Called after each episode. It may run more of them."""
        learner, model, calm = self._learner, self._model, self._agent.calm
        if not (self._is_large or model.watch.chance):
            repeats, explorer = (
                min(CHECK_EPISODES, REPEAT_STEPS // model.tried),
                self._agent.explorer,
            )
            if calm and explorer.repeats == 1 < repeats:
                explorer.repeat(repeats)
                calm = 0
            self._busy_at = self._busy_at if calm else learner.steps
            return calm >= CHECK_EPISODES or learner.steps - self._busy_at >= CHECK_STEPS
        if learner.steps < max(self._next_look, REPEAT_STEPS):
            return False
        if not (model.tried >= LARGE_SAMPLE if self._is_large else self._agent.counting):
            return False
        plan = self._plan()
        over = (self._is_large or self._counts_suffice(plan)) and self._passes_trial(plan)
        self._next_look = int(LOOK_GROWTH * learner.steps)
        return over

    def _counts_suffice(self, plan: Plan) -> bool:
        if unexplored(plan) > MARGIN:
            return False
        return regret(plan) <= REGRET * plan.scale

    def _plan(self) -> Plan:
        agent, learner = self._agent, self._learner
        if self._model.imagines and self._has_unmet_starts and learner.steps > self._drawn_at:
            self._drawn_at = learner.steps
            for _ in range(DRAWN_STARTS):
                learner.reset()
        self._model.renew(at_once=True)
        starts = dict.fromkeys(self._hard_starts, 1) | agent.starts()
        tried = compress(learner.states, map(any, learner.memory.tries))
        also = tried if self._cover_all or not self._is_large else ()
        return agent.planner.best_plan(agent.planner.prospect(starts, self._most_states, also))

    @property
    def _most_states(self) -> float:
        """What is imagined for the final rules. Each failed trial gives them more to go by."""
        most = (1 + self._failures) * SMALL / self._learner.memory.actions
        return most if self._model.imagines else np.inf

    def _passes_trial(self, plan: Plan) -> bool:
        """Also true once there is no point in another."""
        result = self._concluded(plan)
        if result.fault is None:
            surprises, chance = self._model.surprises, self._model.watch.chance
            episodes = self._trial(result.kb, plan)
            if self._learner.steps >= self._learner.budget:
                return False
            if not chance and self._model.surprises != surprises:
                return False
            self._fault = self._shortfall(plan, episodes)
            self._failures += self._fault is not None
            if self._fault and self._failures < TRIALS:
                self._fault = None
                return False
        self._final = plan, result
        return True

    def _trial(self, kb: KnowledgeBase, plan: Plan) -> list[Episode]:
        """Rules that were cut down to a budget promise nothing, so then the plan is on trial."""
        learner, inferred = self._learner, rule_actions(kb, self._learner.world)

        def act(state: State, legal: Sequence[int]) -> int:
            actions = inferred(learner.bins.inside(state))
            if kb.about["wrong"] and (number := plan.prospect.numbers.get(state)) is not None:
                actions = [int(plan.best[number].argmax())]
            return next((action for action in actions if action in legal), legal[0])

        self._agent.on_trial, episodes = act, list[Episode]()
        end = min(learner.steps + CHECK_STEPS, learner.budget)
        while len(episodes) < CHECK_EPISODES and learner.steps < end:
            episodes.append(learner.episode())
        self._agent.on_trial = None
        return episodes

    def _shortfall(self, plan: Plan, episodes: list[Episode]) -> str | None:
        """What went wrong, if the episodes returned clearly less than was planned for them."""
        planner, states = self._agent.planner, self._learner.states
        episodes = sorted(episodes, key=lambda episode: episode.terminated)
        totals = [(states[episode.pairs[0][0]], episode.total) for episode in episodes]
        promised = dict(zip(plan.prospect.states, plan.returns.tolist(), strict=True))
        if unseen := {start: 1 for start, _ in totals if start not in promised}:
            later = planner.plan(planner.prospect(unseen, plan.prospect.mdp.states), plan.gamma)
            promised |= zip(later.prospect.states, later.returns.tolist(), strict=True)
        starts, real = zip(*(own for own in totals if own[0] in promised), strict=True)
        planned = np.array([promised[start] for start in starts])
        lost = planned - real
        luck = (
            3 * np.minimum(lost, plan.scale).std() / np.sqrt(len(lost)) * self._model.watch.chance
        )
        if lost.mean() <= MARGIN * plan.scale + luck:
            return None
        self._hard_starts += [starts[place] for place in np.argsort(-lost)[:10]]
        mdp = plan.prospect.mdp
        if self._model.watch.chance and not episodes[-1].terminated and END in mdp.successor:
            return (
                "no policy without memory or chance was found that ends an episode, though "
                "exploring did; states that differ look alike, so add a sensor"
            )
        cause = (
            "they do not carry over to new starts"
            if self._is_large
            else "the sensors or their bins hide something that matters"
        )
        return (
            f"the rules returned {np.mean(real):.4g} where the agent expected "
            f"{planned.mean():.4g}; {cause}"
        )

    def result(self) -> Result:
        plan, result = self._final or (plan := self._plan(), self._concluded(plan))
        self._agent.adopt(plan)
        return replace(result, fault=result.fault or self._fault)

    def _concluded(self, plan: Plan) -> Result:
        learner, prospect = self._learner, plan.prospect
        sequence = self._sequence(plan)
        chance = self._model.watch.chance
        best = equally_good(plan) if chance else plan.best
        facts, kb = self._extract(self._choices(plan, best, sequence))
        if chance:
            least, inferred = least_return(plan), rule_choices(learner, kb, prospect.states)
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
        if self._model.imagines and (prospect.imagined & prospect.mdp.known).any():
            return (
                f"{pairs} that were tried, and on rules for the others, which may miss a shortcut"
            )
        if self._model.watch.chance:
            return f"the counted outcomes of {pairs}" + ", with others untried" * untried
        return f"{pairs}, with others untried" if untried else f"a try of all {pairs} within reach"
