"""The final rules in real episodes, beside what the plan promised."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...knowledge_base import KnowledgeBase
from ...worlds.rule_policy import RulePolicy
from ...worlds.sensing import State
from ..learner import Trajectory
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

    def __str__(self) -> str:
        return f"the rules returned {self.real:.4g}, not the planned {self.planned:.4g}"


def run_trial(agent: PlanningAgent, kb: KnowledgeBase) -> list[Trajectory]:
    """Episodes of the policy that ``qlearn.policy`` makes of ``kb``. They are learned from too."""
    learner, policy = agent.learner, RulePolicy(kb, agent.learner.world)
    agent.on_trial, episodes = True, list[Trajectory]()
    end = min(learner.steps + CHECK_STEPS, learner.budget)
    while len(episodes) < CHECK_EPISODES and learner.steps < end:
        episodes.append(learner.episode(policy))
    agent.on_trial = False
    return episodes


def shortfall(agent: PlanningAgent, plan: Plan, episodes: list[Trajectory]) -> Shortfall | None:
    """None unless the episodes returned clearly less than was planned from their starts."""
    planner, chance = agent.planner, agent.model.has_chance
    episodes = sorted(episodes, key=lambda episode: episode.terminated)
    totals = [(agent.learner.states[episode.pairs[0][0]], episode.total) for episode in episodes]
    promised = dict(zip(plan.problem.states, plan.returns.tolist(), strict=True))
    if unseen := {start: 1 for start, _ in totals if start not in promised}:
        later = planner.plan(planner.problem(unseen, plan.problem.mdp.states), plan.gamma)
        promised |= zip(later.problem.states, later.returns.tolist(), strict=True)
    starts, real = zip(
        *((start, total) for start, total in totals if start in promised), strict=True
    )
    planned = np.array([promised[start] for start in starts])
    lost = planned - real
    luck = 3 * np.minimum(lost, plan.scale).std() / np.sqrt(len(lost)) if chance else 0
    if lost.mean() <= MARGIN * plan.scale + luck:
        return None
    return Shortfall(
        float(np.mean(real)),
        float(planned.mean()),
        [starts[place] for place in np.argsort(-lost)[:_WORST_STARTS]],
        chance and not episodes[-1].terminated and END in plan.problem.mdp.successor,
    )


def stranded(agent: PlanningAgent, episodes: list[Trajectory]) -> list[State]:
    """Starts from which episodes went in circles to the last, though most others ended.

    Rules for effects may wrongly deny a way to an end. The plan then promises nothing there, and
    no shortfall shows.
    """
    unended = [episode.pairs for episode in episodes if not episode.terminated]
    circling = [pairs for pairs in unended if 2 * len(set(pairs)) < len(pairs)]
    starts = [agent.learner.states[pairs[0][0]] for pairs in circling[:_WORST_STARTS]]
    return starts if 2 * len(unended) < len(episodes) else []
