"""What counts can and cannot tell, where outcomes vary."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..mdp import Floats, Mask, Mdp, first
from .plans import Plan

TIE_WIDTHS = 3, 2, 1.4, 1, 0.7, 0.5, 0.35, 0.25, 0.1
"""In standard errors. The first allows for the hundreds of states in which noise could win."""
TIE_COST, REGRET = 0.015, 0.004
"""The shares of the return that may be lost to ties, and to wrong estimates."""
RUIN = 0.2
"""Ties are too wide to try if the worst choice among them loses this share of the return."""
ENOUGH_TRIES = 30
"""With fewer, a pair may well have an outcome that leads somewhere new."""
_LURE = 10
"""Such a pair may hide a prize of so many times the best value."""
_DRAWS = 16


def optimistic(plan: Plan) -> Floats:
    """Q as if each pair had had one more try, which went better than any has.

    Each step is also worth one standard error more, and a seldom tried pair a long way round.
    """
    mdp, gamma = plan.problem.mdp, plan.gamma
    best, span = plan.values.max(), float(np.ptp(np.append(mdp.paid, 0))) or 1.0
    seldom, doubt = mdp.tries < ENOUGH_TRIES, 1 / (mdp.tries + 1)
    top = best + np.where(seldom, _LURE * max(span, abs(best)) * (1 + doubt), span)
    kept = np.where(seldom, 0, 1 - doubt)
    hoped = _leaving(plan, kept, kept * mdp.reward + (1 - kept) * top)
    values = hoped.solve(gamma).max(axis=1)
    error = mdp.spread(values, gamma) / np.sqrt(mdp.tries + 1)
    return replace(hoped, reward=hoped.reward + error).solve(gamma, start=values)


def _leaving(plan: Plan, kept: Floats, reward: Floats) -> Mdp:
    """Each legal pair pays ``reward``, and goes on only with the chance ``kept``."""
    mdp, legal = plan.problem.mdp, plan.problem.legal.T.ravel()
    return replace(mdp, share=mdp.share * kept[mdp.pair], reward=reward, tries=legal.astype(float))


def unexplored(plan: Plan) -> float:
    """The chance that an episode gets to a seldom tried pair, if it sets out to."""
    seldom = (plan.problem.mdp.tries < ENOUGH_TRIES).astype(float)
    return replace(plan.problem, mdp=_leaving(plan, 1 - seldom, seldom)).expected()


def regret(plan: Plan) -> float:
    """What the plan would lose, on average, in other worlds that fit the counts as well.

    They are drawn by the Bayesian bootstrap.
    """
    problem, mdp, dice = plan.problem, plan.problem.mdp, np.random.default_rng(0)
    losses = []
    for _ in range(_DRAWS):
        counts = dice.gamma(mdp.share * mdp.tries[mdp.pair]) + 1e-12
        drawn = replace(mdp, share=counts / np.bincount(mdp.pair, counts)[mdp.pair])
        error = dice.normal(0, np.sqrt(mdp.noise / np.maximum(mdp.tries, 1)))
        drawn = replace(drawn, reward=drawn.expected(mdp.paid) + error)
        world = replace(problem, mdp=drawn)
        rival = first(drawn.solve(plan.gamma, start=plan.values))
        losses.append(max(0, world.expected(rival) - world.expected(first(plan.best))))
    return float(np.mean(losses))


def equally_good(plan: Plan, width: float = TIE_WIDTHS[0]) -> Mask:
    """The actions within ``width`` standard errors of the best."""
    mdp = plan.problem.mdp
    own = mdp.spread(plan.values, plan.gamma) ** 2
    usual = np.average(own, weights=mdp.tries)  # a few tries that agree do not show that it is 0
    own = np.where(plan.problem.imagined.T.ravel(), usual, own)  # one set of odds serves them all
    variance = mdp.by_state((mdp.tries * own + usual) / np.maximum(mdp.tries, 1) ** 2)
    error = np.sqrt(variance + (variance * first(plan.best)).sum(axis=1, keepdims=True))
    tied: Mask = plan.best | (plan.q >= plan.values[:, None] - width * error)
    return tied


def least_return(plan: Plan) -> float:
    """What rules must return by the model to be as good as the plan.

    A plan that is fitted to the noise in counts looks about twice its regret too good.
    Where it rests on rules the regret is not known, so ties may cost as much again.
    """
    flattery = TIE_COST * plan.scale if plan.problem.rests_on_rules else 2 * regret(plan)
    return float(plan.problem.odds @ plan.returns) - TIE_COST * plan.scale - flattery


def safely_tied(plan: Plan, least: float) -> Mask:
    """Small losses add up, so the ties narrow until any choice among them returns ``least``."""
    ties = (equally_good(plan, width) for width in TIE_WIDTHS)
    return next((own for own in ties if plan.problem.expected(own, least=True) >= least), plan.best)
