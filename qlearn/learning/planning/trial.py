"""The final rules in real episodes, beside what the plan promised."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...knowledge_base import KnowledgeBase
from ...worlds.rollouts import rule_actions
from ...worlds.sensing import State
from ..learner import Episode
from ..memory import END
from ..result import MARGIN
from .agent import PlanningAgent
from .plans import Plan

CHECK_EPISODES, CHECK_STEPS = 300, 20_000
"""A check lasts so many episodes, which would miss a fault of one in fifty once in 400 runs.
Long episodes tell more, so it also ends after so many steps."""
_WORST_STARTS = 10


@dataclass(frozen=True)
class Shortfall:
    """The mean returns, the starts that lost most, and whether episodes never ended that could."""

    real: float
    planned: float
    starts: list[State]
    endless: bool


def run_trial(agent: PlanningAgent, kb: KnowledgeBase, plan: Plan) -> list[Episode]:
    """Rules that were cut down to a budget promise nothing, so then the plan is on trial."""
    learner, inferred = agent.learner, rule_actions(kb, agent.learner.world)

    def act(state: State, legal: Sequence[int]) -> int:
        actions = inferred(learner.bins.inside(state))
        if kb.about["wrong"] and (number := plan.prospect.numbers.get(state)) is not None:
            actions = [int(plan.best[number].argmax())]
        return next((action for action in actions if action in legal), legal[0])

    agent.on_trial, episodes = act, list[Episode]()
    end = min(learner.steps + CHECK_STEPS, learner.budget)
    while len(episodes) < CHECK_EPISODES and learner.steps < end:
        episodes.append(learner.episode())
    agent.on_trial = None
    return episodes


def shortfall(agent: PlanningAgent, plan: Plan, episodes: list[Episode]) -> Shortfall | None:
    """None unless the episodes returned clearly less than was planned from their starts."""
    planner, chance = agent.planner, agent.model.watch.chance
    episodes = sorted(episodes, key=lambda episode: episode.terminated)
    totals = [(agent.learner.states[own.pairs[0][0]], own.total) for own in episodes]
    promised = dict(zip(plan.prospect.states, plan.returns.tolist(), strict=True))
    if unseen := {start: 1 for start, _ in totals if start not in promised}:
        later = planner.plan(planner.prospect(unseen, plan.prospect.mdp.states), plan.gamma)
        promised |= zip(later.prospect.states, later.returns.tolist(), strict=True)
    starts, real = zip(*(own for own in totals if own[0] in promised), strict=True)
    planned = np.array([promised[start] for start in starts])
    lost = planned - real
    luck = 3 * np.minimum(lost, plan.scale).std() / np.sqrt(len(lost)) if chance else 0
    if lost.mean() <= MARGIN * plan.scale + luck:
        return None
    return Shortfall(
        float(np.mean(real)),
        float(planned.mean()),
        [starts[place] for place in np.argsort(-lost)[:_WORST_STARTS]],
        chance and not episodes[-1].terminated and END in plan.prospect.mdp.successor,
    )


def stranded(agent: PlanningAgent, episodes: list[Episode]) -> list[State]:
    """Starts from which episodes went in circles to the last, though most others ended.

    Rules for effects may wrongly deny a way to an end. The plan then promises nothing there, and
    no shortfall shows.
    """
    unended = [episode.pairs for episode in episodes if not episode.terminated]
    circling = [pairs for pairs in unended if 2 * len(set(pairs)) < len(pairs)]
    starts = [agent.learner.states[pairs[0][0]] for pairs in circling[:_WORST_STARTS]]
    return starts if 2 * len(unended) < len(episodes) else []
