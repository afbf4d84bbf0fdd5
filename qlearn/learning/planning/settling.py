"""When the planning agent may stop."""

from __future__ import annotations

from dataclasses import replace

from ..result import MARGIN, Extract, Result
from .agent import PlanningAgent
from .final_rules import FinalRules
from .plans import Plan
from .trial import CHECK_EPISODES, CHECK_STEPS, Shortfall, run_trial, shortfall, stranded
from .uncertainty import REGRET, regret, unexplored

LARGE_SAMPLE = 10_000
"""The pairs that are tried in a large world."""
REPEAT_STEPS = 5000
"""A few repeats do not show that a pair has no chance. Each gets as many tries as these steps
allow, up to the episodes of a check."""
LOOK_GROWTH = 1.3
"""Of the steps, between two looks at the evidence."""
TRIALS = 3
"""After so many in which the rules fell short, it gives up."""


class PlannedSettling:
    """Settled means that nothing within reach is left to try, or under chance that the counts
    leave no room for a much better policy. Where that rests on counts or on rules for effects,
    the final rules must also return what the plan promised, in real episodes.
    """

    def __init__(self, agent: PlanningAgent, extract: Extract) -> None:
        self._agent, self._learner, self._model = agent, agent.learner, agent.model
        self._final_rules = FinalRules(agent, extract)
        self._busy_at = self._next_look = 0
        self._final: tuple[Plan, Result] | None = None

    def is_over(self) -> bool:
        """Called after each episode. It may run more of them."""
        learner, model = self._learner, self._model
        sampled = self._final_rules.is_large and model.tried >= LARGE_SAMPLE
        if not (sampled or model.has_chance):
            return self._all_is_tried()
        if learner.steps < max(self._next_look, REPEAT_STEPS):
            return False
        if not (sampled or self._agent.counting):
            return False
        plan = self._final_rules.plan()
        if sampled or (unexplored(plan) <= MARGIN and regret(plan) <= REGRET * plan.scale):
            self._final = self._after_trial(plan, sampled=sampled)
        self._next_look = int(LOOK_GROWTH * learner.steps)
        return self._final is not None

    def _all_is_tried(self) -> bool:
        calm, explorer, steps = self._agent.calm, self._agent.explorer, self._learner.steps
        repeats = min(CHECK_EPISODES, REPEAT_STEPS // self._model.tried)
        if calm and explorer.repeats == 1 < repeats:
            explorer.repeat(repeats)
            calm = 0
        if not calm:
            self._busy_at = steps
        return calm >= CHECK_EPISODES or steps - self._busy_at >= CHECK_STEPS

    def _after_trial(self, plan: Plan, *, sampled: bool) -> tuple[Plan, Result] | None:
        """The result if its rules pass, or if there is no point in another trial."""
        if (result := self._final_rules.result(plan)).fault:
            return plan, result
        surprises, chance = self._model.surprises, self._model.has_chance
        episodes = run_trial(self._agent, result.kb)
        if self._learner.steps >= self._learner.budget:
            return None
        if not chance and self._model.surprises != surprises:
            return None
        if short := shortfall(self._agent, plan, episodes):
            if wrong := result.kb.about["wrong"]:  # more experience would not mend that
                cause = f"they take a worse action in {wrong} of the states that they describe"
                return plan, replace(result, fault=f"{short}; {cause}")
            starts, fault = short.starts, _fault(short, sampled=sampled)
        elif sampled and (starts := stranded(self._agent, episodes)):
            fault = "from some starts no way to an end was found, though not all was tried there"
        else:
            return plan, result
        self._final_rules.hard_starts.append(starts)
        if len(self._final_rules.hard_starts) < TRIALS:
            return None
        return plan, replace(result, fault=fault)

    def result(self) -> Result:
        final_rules = self._final_rules
        plan, result = self._final or (plan := final_rules.plan(), final_rules.result(plan))
        self._agent.adopt(plan)
        return result


def _fault(short: Shortfall, *, sampled: bool) -> str:
    if short.endless and not sampled:
        return (
            "no policy without memory or chance was found that ends an episode, though "
            "exploring did; states that differ look alike, so add a sensor"
        )
    cause = (
        "they do not carry over to new starts"
        if sampled
        else "the sensors or their bins hide something that matters"
    )
    return f"{short}; {cause}"
