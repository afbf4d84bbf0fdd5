"""Q-learning in one world, until it has settled or its budget is used, and rules for its table."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from qlearn_bridge import InputError
from qlearn_bridge.engine import Progress

from .. import clock
from ..extraction.facts import Facts
from ..extraction.search import Search
from ..knowledge.values import whole
from ..knowledge_base import KnowledgeBase
from ..worlds.interrupts import interruptibly
from ..worlds.world import World
from .agents.fixed_switch import FixedSwitch
from .binning import binning
from .facts import BestActions, one_sequence_tells_all, weighted_facts, world_rules
from .learner import Agent, Learner
from .planning.agent import PlanningAgent
from .planning.settling import PlannedSettling
from .result import Result
from .settings import MAX_STEPS, Settings
from .settling import Settling

MAX_EPISODES = 1_000_000
BINNED_SHARE, CHANCE_SHARE = 0.15, 0.7
"""Of the steps, the agent's where its rules will be judged by their return."""
TIME_SHARE = 0.65
"""Of the time, the agent's. It takes a while to make rules of a table."""
HURRIED_SECONDS = 30
"""With less left, quick rules are made first, in case there is no time for better ones."""
HASTY_STATES, HASTY_RULES = 300, 16
"""If there is no time even for those, so few rules describe so many states."""
EXPLORING_CUTS = 0.1
"""Up to this share of the episodes may run long because the planning agent explores."""


@dataclass(frozen=True)
class Trained:
    """``over`` says whether it ended because there was nothing more to learn."""

    learner: Learner
    search: Search
    result: Result
    over: bool

    @property
    def settled(self) -> bool:
        """Bins may hide a better policy, whatever their counts say."""
        hidden = self.is_binned and self.learner.agent.plans
        return self.over and not (self.result.fault or hidden or self.is_hasty)

    @property
    def is_hasty(self) -> bool:
        """Whether time ran out before rules for the whole table were found."""
        about, exact = (
            self.result.kb.about,
            self.search.method == "compact" and not self.search.budgeted,
        )
        return about["states"] != self.result.facts.size or bool(exact and about["wrong"])

    @property
    def is_binned(self) -> bool:
        return bool(self.learner.bins.edges)

    @property
    def is_doubtful(self) -> bool:
        """Whether only real episodes can tell what its rules earn."""
        return not self.settled and (_has_chance(self.learner) or self.over)


def make_agent(
    learner: Learner, switch: str | int, method: str, prior: KnowledgeBase | None
) -> Agent:
    if switch == "auto":
        return PlanningAgent(learner, method, prior)
    if switch == "never":
        if prior is not None:
            raise InputError("a prior is a set of rules to act on, so switch cannot be never")
        return Agent(learner)
    if isinstance(switch, str):
        raise InputError(f"switch must be auto, never or an episode number, not {switch!r}")
    return FixedSwitch(learner, whole("switch", switch, 0), method, prior=prior)


def train(
    world: World,
    settings: Settings,
    search: Search,
    prior: KnowledgeBase | None,
    progress: Progress | None,
) -> Trained:
    bins = binning(world, settings.bins, search.seed, settings.steps)
    if search.background and bins:
        raise InputError(
            f"learning puts {world.sensing.real[0]!r} into bins, so background knowledge would "
            "not see its values; distil a trained policy instead"
        )
    search, leaves_room = replace(search, binned=world.sensing.real), settings.improves
    learner = Learner(world, settings, search.seed, bins)
    agent = learner.agent = make_agent(learner, settings.switch, search.method, prior)
    learner.budget -= world.played
    share = BINNED_SHARE if bins and leaves_room else 1
    if share < 1:
        learner.budget = math.ceil(share * min(learner.budget, MAX_STEPS / 2))
        search = replace(search, effort="quick")
    extract = partial(rules_in_time, learner, search, progress)
    settling = (
        PlannedSettling(agent, extract)
        if isinstance(agent, PlanningAgent)
        else Settling(learner, extract)
    )
    with clock.share(share * TIME_SHARE):
        over = _episodes(learner, settling, progress)
    with clock.share(0.3 if leaves_room and not over and _has_chance(learner) else 1):
        return Trained(learner, search, settling.result(), over)


def _has_chance(learner: Learner) -> bool:
    return isinstance(learner.agent, PlanningAgent) and learner.agent.model.has_chance


def _episodes(
    learner: Learner, settling: PlannedSettling | Settling, progress: Progress | None
) -> bool:
    """Whether it ended because there was nothing more to learn."""
    episodes = learner.settings.episodes
    most = learner.budget if episodes or learner.budget < math.inf else MAX_STEPS
    if progress:
        learner.report = lambda steps: progress(
            f"learning: episode {len(learner.returns) + 1:,}, step {steps:,}",
            max(steps / most, len(learner.returns) / (episodes or MAX_EPISODES)),
        )
    leaves_room = learner.settings.improves and not learner.bins.edges
    with suppress(clock.OutOfBudget):
        for _ in interruptibly(count()):
            share = CHANCE_SHARE if leaves_room and _has_chance(learner) else 1
            if len(learner.returns) >= (episodes or MAX_EPISODES) or learner.steps >= share * most:
                break
            learner.episode()
            if clock.is_up():
                break
            if episodes is None and settling.is_over():
                return True
    return False


def rules_in_time(
    learner: Learner, search: Search, progress: Progress | None, choices: BestActions
) -> tuple[Facts, KnowledgeBase]:
    """The rules that ``search`` asks for, or the best that there is time for."""
    facts, kb = weighted_facts(learner, choices), None
    if one_sequence_tells_all(learner) and not search.related:
        search = replace(search, plain=True)  # along one path, sensors go together by chance
    hurried = clock.left() < HURRIED_SECONDS and search.effort != "quick"
    with suppress(clock.OutOfBudget):
        for attempt in [replace(search, effort="quick")] * hurried + [search]:
            if not clock.is_up():
                kb = world_rules(learner, facts, attempt, clock.stopping(progress))
    if kb is None:
        rows = range(0, len(choices.states), 1 + len(choices.states) // HASTY_STATES)
        few = weighted_facts(learner, replace(choices.among(list(rows)), q=None))
        most = min(search.max_rules or HASTY_RULES, HASTY_RULES)
        hasty = replace(search, method="compact", effort="quick", max_rules=most)
        kb = world_rules(learner, few, hasty)
    return facts, kb


def doubts(trained: Trained) -> Iterator[str]:
    learner, result, search = trained.learner, trained.result, trained.search
    if result.fault:
        yield result.fault
    elif not (trained.over or learner.settings.has_budget or trained.is_binned):
        yield (
            f"the policy had not settled after {len(learner.returns):,} episodes; "
            "the rules describe it as it stood"
        )
    if (wrong := result.kb.about["wrong"]) and search.method == "paper":
        yield (
            f"the paper method's rules get {wrong} of the {result.facts.size} states wrong; "
            "the compact method gets all right"
        )


def warn_of_cuts(learner: Learner) -> None:
    """A few long episodes are excused, unless they took most of the steps."""
    world, cut, episodes = learner.world, learner.cut_episodes, len(learner.returns)
    excused = EXPLORING_CUTS if learner.agent.plans else 0
    if cut > excused * episodes or 2 * cut * world.max_steps > learner.steps:
        world.warn_of_cuts(cut, episodes, world.max_steps, "the learner's")
