"""``distil``: from a trained policy to rules."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from qlearn_bridge import InputError, QlearnWarning
from qlearn_bridge.engine import Progress

from ..extraction.search import Related, Search, read_background, related_groups
from ..files import PathLike
from ..knowledge.values import whole
from ..knowledge_base import KnowledgeBase
from ..pictures.plots import new_figure, save_figure
from ..pictures.style import COLOURS
from ..tables.scoring import percent
from ..worlds.making import EnvLike
from ..worlds.rollouts import Returns, fresh_seeds, reported, roll_out
from ..worlds.world import World
from .dagger import Dagger, best_trial
from .networks import single_env
from .students import rule_fit
from .teachers import make_teacher
from .tuning import SIZES


@dataclass(frozen=True)
class Distillation:
    """Returns are on fresh seeds; ``fidelity`` is on the states that the rules reach there."""

    kb: KnowledgeBase
    returns: Returns
    teacher_returns: Returns
    fidelity: float
    kept: bool
    tried: list[tuple[int, int, float]] = field(repr=False)
    """The rules, terms and mean return of each knowledge base tried."""

    def __str__(self) -> str:
        return (
            f"return of the rules: {self.returns}; of the teacher: {self.teacher_returns} "
            f"({len(self.returns.values)} fresh episodes)\nfidelity: {percent(self.fidelity)}\n"
            f"size: {self.kb.size_text()}"
        )

    def plot(self, path: PathLike) -> None:
        """Draw return against size."""
        figure = new_figure(6, 3.8)
        axes = figure.subplots()
        sizes = [rules + terms for rules, terms, _ in self.tried]
        axes.axhline(self.teacher_returns.mean, color="0.4", ls="--", label="teacher")
        axes.plot(
            sizes, [t[2] for t in self.tried], "o", color=COLOURS[0], alpha=0.5, label="tried"
        )
        chosen = len(self.kb) + self.kb.terms
        axes.plot(chosen, self.returns.mean, "*", color=COLOURS[3], ms=15, label="chosen")
        axes.set(xlabel="rules + terms", ylabel="mean return")
        axes.locator_params(axis="x", integer=True)
        axes.legend(frameon=False)
        save_figure(figure, path)


def distil_report(
    policy: Any,
    env: EnvLike,
    seed: int = 0,
    *,
    tolerance: float = 0.02,
    target: float | None = None,
    max_rules: int = SIZES[-1],
    episodes: int = 100,
    sensors: Sequence[str] | None = None,
    max_steps: int | None = None,
    normalize: Any = None,
    plain: bool = False,
    background: PathLike | None = None,
    related: Related = None,
    progress: Progress | None = None,
) -> Distillation:
    """The smallest knowledge base found that keeps ``policy``'s return in ``env``, with figures.

    ``policy`` is a callable, a model with ``.predict``, a Q-table or a file with one. The rules
    may fall short of its return by the share ``tolerance``, or must reach ``target``.
    ``normalize`` is the ``VecNormalize`` that a loaded model was trained under, or its file.
    ``plain``, ``background`` and ``related`` are as for :func:`qlearn.extract`; by default the
    real-valued sensors are all related, as the parts of one motion.
    """
    if not 0 <= tolerance < 1:
        raise InputError(f"tolerance must be a share from 0 to below 1, not {tolerance!r}")
    fresh = fresh_seeds(seed, episodes)
    sizes = [size for size in SIZES if size < whole("max_rules", max_rules, 1)] + [max_rules]
    env, statistics = single_env(env)
    world = World(env, max_steps)
    if sensors is not None:
        world.sensing = world.sensing.named(sensors)
    source = read_background(background)
    groups = related_groups(related, world.sensors, source)
    if related is None:
        groups = [list(world.sensing.real)]
    search = Search(seed=seed, plain=plain, background=source, related=groups)
    teacher = make_teacher(policy, world, statistics if normalize is None else normalize)
    dagger = Dagger(world, teacher, seed)
    if target is None:
        target = dagger.target(tolerance)
    trials = dagger.search(rule_fit(world, search), sizes, target, progress)
    chosen = best_trial(trials)
    returns, dataset = dagger.collect(chosen.student.choose, fresh, 20_000)
    fidelity = float(dataset.best[np.arange(len(dataset.chosen)), dataset.chosen].mean())
    if not chosen.passed:
        warnings.warn(
            f"no knowledge base of up to {max_rules} rules reached a return of {target:.4g}; "
            f"the best returns {returns}",
            QlearnWarning,
            stacklevel=2,
        )
    found, own = chosen.student.model, roll_out(world, teacher.choose, fresh)
    reported(own, world, "the teacher's")
    reported(returns, world, "the rules'")
    figures = {"fidelity": fidelity, "return": returns.mean, "teacher_return": own.mean}
    kb = found.copy_of(found, **figures)
    tried = [(t.student.rules, t.student.terms, t.returns.mean) for t in trials]
    return Distillation(kb, returns, own, fidelity, chosen.passed, tried)


def distil(policy: Any, env: EnvLike, seed: int = 0, **options: Any) -> KnowledgeBase:
    """The knowledge base of :func:`distil_report`; its ``about`` has return and fidelity."""
    return distil_report(policy, env, seed, **options).kb
