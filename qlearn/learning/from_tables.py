"""A run by Q-tables: one for each world, then rules for all, judged by their return if in doubt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from qlearn_bridge import InputError
from qlearn_bridge.engine import Progress

from .. import clock
from ..extraction.search import Search
from ..knowledge_base import KnowledgeBase
from ..worlds.world import World
from .outcome import QTable, Run
from .planning.agent import PlanningAgent
from .result import Coverage, unrewarded
from .settings import MAX_STEPS, METHOD, Settings
from .several import joint_rules
from .tabular import Trained, doubts, train, warn_of_cuts

JOINING_SHARE = 0.2
"""With several worlds, the steps and the time that are kept for rules that serve them all."""


def learn_by_tables(
    worlds: Sequence[World],
    settings: Settings,
    search: Search,
    prior: KnowledgeBase | None,
    progress: Progress | None,
) -> tuple[Run, list[str]]:
    """The run, and what there is to warn of."""
    runs = _trained(worlds, settings, search, prior, progress)
    run, doubtful = _as_learned(runs), any(trained.is_doubtful for trained in runs)
    if settings.several and not any(trained.is_binned for trained in runs):
        with clock.share(0.5):
            facts, kb = joint_rules(runs, progress)
        exact = kb.about["states"] == facts.size and not (kb.about["wrong"] or facts.conflicts)
        proven = exact and all(trained.result.exhaustive for trained in runs)
        settled = run.settled and (proven or all(trained.result.kb == kb for trained in runs))
        run, doubtful = replace(run, kb=kb, facts=facts, settled=settled), doubtful or not exact
    for trained in runs:
        warn_of_cuts(trained.learner)
    found = list(chain.from_iterable(map(doubts, runs)))
    if not (doubtful and settings.improves):
        return run, found
    from .by_return import improved_run

    run = improved_run(run, runs, search, settings.steps or MAX_STEPS, progress)
    if any(trained.is_binned for trained in runs):  # the agent had only a few of the steps
        flat = len(run.returns) > len(set(run.returns)) == 1
        found = [unrewarded("all episodes returned the same", run.steps)] * flat
    elif run.kb.about["method"] == METHOD:
        faults = (trained.result.fault for trained in runs if trained.result.fault)
        found = [f"play has changed the rules, since {fault}" for fault in faults]
    return run, found


def _trained(
    worlds: Sequence[World],
    settings: Settings,
    search: Search,
    prior: KnowledgeBase | None,
    progress: Progress | None,
) -> list[Trained]:
    """Each world gets an equal share of what the earlier ones have left."""
    runs, kept = [], JOINING_SHARE * settings.several
    for done, world in enumerate(worlds):
        share, steps = 1 / (len(worlds) - done), settings.steps
        if steps and settings.several:
            spent = sum(earlier.played for earlier in worlds[:done])
            if (steps := int(share * (steps * (1 - kept) - spent))) < 1:
                raise InputError(f"steps is too small for {len(worlds)} worlds")
        with clock.share(share * (1 - kept)):
            runs.append(train(world, replace(settings, steps=steps), search, prior, progress))
    return runs


def _as_learned(runs: Sequence[Trained]) -> Run:
    """With the first world's rules. Where the worlds share a state, its values are the first's."""
    learners = [trained.learner for trained in runs]
    first, result = learners[0], runs[0].result
    world, agent = first.world, first.agent
    rows = {
        state: {world.actions[action]: row[action] for action in legal}
        for learner in reversed(learners)
        if learner.bins == first.bins
        for state, row, legal in zip(learner.states, learner.q, learner.memory.legal, strict=True)
    }
    has_model = not (runs[0].is_binned or world.reads_things)
    hasty = ", but time ran out before exact rules were found"
    bases = [trained.result.basis + hasty * trained.is_hasty for trained in runs]
    if len(runs) > 1:
        bases = [f"in {each.world.name} {b}" for each, b in zip(learners, bases, strict=True)]
    return Run(
        result.kb,
        QTable(rows, first.bins, world.sensors),
        [(state, world.actions[action]) for state, action in result.sequence],
        sum(len(learner.returns) for learner in learners),
        sum(learner.world.played for learner in learners),
        None if first.settings.episodes else all(trained.settled for trained in runs),
        [total for learner in learners for total in learner.returns],
        [event for learner in learners for event in learner.history],
        result.facts,
        agent.model.rules if isinstance(agent, PlanningAgent) and has_model else None,
        result.gamma,
        Coverage(*map(sum, zip(*(trained.result.coverage for trained in runs), strict=True))),
        "; ".join(bases),
    )
