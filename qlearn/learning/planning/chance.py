"""What counts can and cannot tell, where outcomes vary."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..mdp import Floats, Mask, Mdp, first
from .plans import Plan

TIE_WIDTHS = 3, 2, 1, 0.5, 0.25, 0.1
"""In standard errors. The first allows for the hundreds of states in which noise could win."""
TOLERANCE = 0.01
"""The share of the return that ties may cost, and likewise a wrong estimate."""
ENOUGH_TRIES = 30
"""With fewer, a pair may well have an outcome that leads somewhere new."""
_DRAWS = 8


def optimistic(plan: Plan) -> Floats:
    """Q as if each pair had had one more try, which went as well as any could.

    Each step is also worth one standard error more.
    """
    mdp, gamma = plan.prospect.mdp, plan.gamma
    kept = mdp.tries / (mdp.tries + 1)
    hoped = _hoping(plan, kept)
    values = hoped.solve(gamma).max(axis=1)
    error = mdp.spread(values, gamma) / np.sqrt(mdp.tries + 1)
    return replace(hoped, reward=hoped.reward + error).solve(gamma, start=values)


def _hoping(plan: Plan, kept: Floats) -> Mdp:
    """Each pair keeps that share of its outcomes. Otherwise it ends with more than the best value."""
    mdp = plan.prospect.mdp
    top = plan.values.max() + (float(np.ptp(np.append(mdp.paid, 0))) or 1.0)
    return replace(
        mdp,
        share=mdp.share * kept[mdp.pair],
        reward=kept * mdp.reward + (1 - kept) * top,
        tries=plan.prospect.legal.T.ravel().astype(float),
    )


def unexplored_gain(plan: Plan) -> float:
    """How much more an episode could return if the seldom tried pairs were as good as any can be."""
    kept = (plan.prospect.mdp.tries >= ENOUGH_TRIES).astype(float)
    hoped = _hoping(plan, kept).solve(plan.gamma).max(axis=1)
    return float(plan.prospect.odds @ (hoped - plan.values))


def regret(plan: Plan, seed: int) -> float:
    """What the plan would lose, on average, in other worlds that fit the counts as well.

    They are drawn by the Bayesian bootstrap.
    """
    prospect, mdp, dice = plan.prospect, plan.prospect.mdp, np.random.default_rng(seed)
    losses = []
    for _ in range(_DRAWS):
        counts = dice.gamma(mdp.share * mdp.tries[mdp.pair]) + 1e-12
        drawn = replace(mdp, share=counts / np.bincount(mdp.pair, counts)[mdp.pair])
        error = dice.normal(0, np.sqrt(mdp.noise / np.maximum(mdp.tries, 1)))
        drawn = replace(drawn, reward=drawn.expected(mdp.paid) + error)
        world = replace(prospect, mdp=drawn)
        rival = first(drawn.solve(plan.gamma, start=plan.values))
        losses.append(max(0, world.expected(rival) - world.expected(first(plan.best))))
    return float(np.mean(losses))


def equally_good(plan: Plan) -> Mask:
    """The actions that the evidence cannot tell from the best.

    Small losses add up, so the margin narrows until even the worst choice among them costs little.
    """
    prospect, mdp = plan.prospect, plan.prospect.mdp
    own = mdp.spread(plan.values, plan.gamma) ** 2
    usual = np.average(own, weights=mdp.tries)  # a few tries that agree do not show that it is 0
    variance = mdp.by_state((mdp.tries * own + usual) / np.maximum(mdp.tries, 1) ** 2)
    error = np.sqrt(variance + (variance * first(plan.best)).sum(axis=1, keepdims=True))
    least = prospect.odds @ plan.returns - TOLERANCE * plan.scale
    for width in TIE_WIDTHS:
        tied: Mask = plan.best | (plan.q >= plan.values[:, None] - width * error)
        if prospect.expected(tied, least=True) >= least:
            return tied
    return plan.best
