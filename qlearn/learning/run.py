"""``learn``: from an environment to rules."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any

from qlearn_bridge import InputError, QlearnWarning
from qlearn_bridge.engine import Progress

from ..extraction.facts import Facts
from ..extraction.search import Related, Search, read_background, related_groups
from ..files import PathLike, write_atomically
from ..knowledge.values import Value, whole
from ..knowledge_base import KnowledgeBase, load
from ..tables.sensors import Categorical, categorical_sensors
from ..worlds.interrupts import interruptibly
from ..worlds.making import EnvLike
from ..worlds.rollouts import Returns, fresh_seeds, reported, roll_out
from ..worlds.sensing import Bins, State
from ..worlds.world import World
from .agents.fixed_switch import FixedSwitch
from .binning import choose_bins, needs_bins, wander
from .facts import BestActions, one_sequence_tells_all, weighted_facts, world_rules
from .history import Event
from .learner import Agent, Learner
from .planning.agent import PlanningAgent
from .planning.effects import EffectRules
from .planning.settling import PlannedSettling
from .result import Coverage, Result
from .settings import Settings
from .settling import Settling

MAX_EPISODES = 1_000_000
MAX_STEPS = 2_000_000
_EXPLORING_CUTS = 0.1
"""Up to this share of the episodes may run long because the planning agent explores."""


class QTable(Mapping[State, dict[Value, float]]):
    """From each state met, in sensor order, to the value of each legal action.

    A real-valued sensor appears as the number of its bin.
    """

    def __init__(self, rows: dict[State, dict[Value, float]], bins: Bins) -> None:
        self._rows, self.bins = rows, bins

    def __getitem__(self, state: State) -> dict[Value, float]:
        return self._rows[state]

    def __iter__(self) -> Iterator[State]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def size(self) -> int:
        """The number of weights."""
        return sum(map(len, self._rows.values()))

    def at(self, state: State) -> dict[Value, float]:
        """The values in a state given in the sensors' units; empty if it was never met."""
        return self._rows.get(self.bins.of(state), {})

    def evaluate(
        self, env: EnvLike, episodes: int = 100, seed: int = 0, *, max_steps: int | None = None
    ) -> Returns:
        """The returns of the greedy policy, on the seeds that ``qlearn.evaluate`` uses."""
        world = World(env, max_steps)

        def choose(observation: Any, legal: tuple[int, ...]) -> int:
            row = self.at(world.state(observation))
            return max(legal, key=lambda action: row.get(world.actions[action], -float("inf")))

        return reported(
            roll_out(world, choose, fresh_seeds(seed, episodes)), world, "the Q-table's"
        )


@dataclass(frozen=True)
class Run:
    """What ``learn`` found. ``settled`` is None if the number of episodes was given.

    ``steps`` counts every step taken, and ``basis`` says what the result rests on. ``model`` has
    the rules for what actions do and pay; there are none with bins, or without planning.
    """

    kb: KnowledgeBase
    q: QTable = field(repr=False)
    best_sequence: list[tuple[State, Value]] = field(repr=False)
    episodes: int
    steps: int
    settled: bool | None
    returns: list[float] = field(repr=False)
    history: list[Event] = field(repr=False)
    facts: Facts = field(repr=False)
    model: EffectRules | None = field(repr=False)
    gamma: float
    coverage: Coverage
    basis: str

    def save_facts(self, path: PathLike) -> None:
        """Write the weighted facts behind ``kb``, for ``extract_file/3`` in plain Prolog."""
        write_atomically(path, self.facts.text())

    def plot(self, path: PathLike) -> None:
        """Draw the learning curve, with each switch marked."""
        from .curve import draw_curve

        draw_curve(self.returns, self.history, path)


def make_agent(
    learner: Learner, switch: str | int | None, method: str, prior: KnowledgeBase | None
) -> Agent:
    if switch is None:  # planning aims at the best policy, which SARSA is chosen not to learn
        switch = "never" if learner.settings.algorithm == "sarsa" and prior is None else "auto"
    if switch == "auto":
        return PlanningAgent(learner, method, prior)
    if switch == "never":
        if prior is not None:
            raise InputError("a prior is a set of rules to act on, so switch cannot be never")
        return Agent(learner)
    if isinstance(switch, str):
        raise InputError(f"switch must be auto, never or an episode number, not {switch!r}")
    return FixedSwitch(learner, whole("switch", switch, 0), method, prior=prior)


def learn(
    env: EnvLike,
    *,
    seed: int = 0,
    episodes: int | None = None,
    steps: int | None = None,
    switch: str | int | None = None,
    method: str = "compact",
    effort: str = "normal",
    prior: KnowledgeBase | PathLike | None = None,
    algorithm: str = Settings.algorithm,
    alpha: float | None = None,
    gamma: float | None = None,
    epsilon: float = Settings.epsilon,
    max_steps: int | None = None,
    bins: int | None = None,
    categorical: Categorical = None,
    max_rules: int | None = None,
    cover: str = "reached",
    plain: bool = False,
    background: PathLike | None = None,
    related: Related = None,
    progress: Progress | None = None,
) -> Run:
    """Learn in ``env`` and extract rules from the result.

    Learning goes on until the policy has settled, or for exactly so many ``episodes``. It never
    calls ``env.step`` more than ``steps`` times. ``max_steps`` cuts each episode.

    ``switch`` says when to act on rules: "auto" (the default, but for SARSA), "never", or after
    that episode. "auto" plans, and chooses ``alpha`` and ``gamma`` unless they are given; the
    others take the paper's 0.1 and 0.9.

    The rules describe the states that the policy reaches, or with ``cover="all"`` every known
    one. Within ``max_rules`` they give way where that costs the least by the Q-values. ``bins``
    is roughly how many a real-valued sensor gets, and the ``categorical`` sensors get no ranges.
    ``plain``, ``background`` and ``related`` are as for :func:`qlearn.extract`.
    """
    settings = Settings(alpha, gamma, epsilon, algorithm, episodes, steps, cover)
    world = World(env, max_steps)
    source = read_background(background)
    search = Search(
        method,
        effort,
        seed,
        max_rules,
        categorical=categorical_sensors(categorical, world.sensors),
        plain=plain,
        background=source,
        related=related_groups(related, world.sensors, source),
    )
    if prior is not None and not isinstance(prior, KnowledgeBase):
        prior = load(prior)
    binned, binning_steps = _binning(world, bins, seed, settings.steps)
    if source and binned:
        raise InputError(
            f"learning puts {world.sensing.real[0]!r} into bins, so background knowledge would "
            "not see its values; distil a trained policy instead"
        )
    search = replace(search, binned=world.sensing.real)
    learner = Learner(world, settings, int(seed), binned)
    learner.agent = make_agent(learner, switch, method, prior)
    learner.budget -= binning_steps
    extract, agent = partial(_rules, learner, search, progress), learner.agent
    settling = (
        PlannedSettling(agent, extract)
        if isinstance(agent, PlanningAgent)
        else Settling(learner, extract)
    )
    over = _train(learner, settling, progress)
    result = settling.result()
    for doubt in _doubts(learner, result, search, over=over):
        warnings.warn(doubt, QlearnWarning, stacklevel=2)
    excused = _EXPLORING_CUTS if agent.plans else 0
    if learner.cut_episodes > excused * len(learner.returns):
        world.warn_of_cuts(
            learner.cut_episodes, len(learner.returns), world.max_steps, "the learner's"
        )
    rows = {
        state: {world.actions[action]: row[action] for action in legal}
        for state, row, legal in zip(learner.states, learner.q, learner.memory.legal, strict=True)
    }
    return Run(
        result.kb,
        QTable(rows, learner.bins),
        [(state, world.actions[action]) for state, action in result.sequence],
        len(learner.returns),
        binning_steps + learner.steps,
        None if episodes else over and not result.fault,
        learner.returns,
        learner.history,
        result.facts,
        agent.model.rules if isinstance(agent, PlanningAgent) and binned is None else None,
        result.gamma,
        result.coverage,
        result.basis,
    )


def _binning(
    world: World, bins: int | None, seed: int, steps: int | None
) -> tuple[Bins | None, int]:
    """Bins for the real sensors if they need any, and the steps that it took to find out."""
    if not world.sensing.real:
        return None, 0
    bins = None if bins is None else whole("bins", bins, 2)
    states = wander(world, seed, steps)
    if bins or needs_bins(world, states):
        return choose_bins(world, states, bins), len(states)
    world.sensing = world.sensing.in_whole_numbers()
    return None, len(states)


def _train(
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
    for _ in interruptibly(count()):
        if len(learner.returns) >= (episodes or MAX_EPISODES) or learner.steps >= most:
            break
        learner.episode()
        if episodes is None and settling.is_over():
            return True
    return False


def _rules(
    learner: Learner, search: Search, progress: Progress | None, choices: BestActions
) -> tuple[Facts, KnowledgeBase]:
    facts = weighted_facts(learner, choices)
    if one_sequence_tells_all(learner) and not search.related:
        search = replace(search, plain=True)  # along one path, sensors go together by chance
    return facts, world_rules(learner, facts, search, progress)


def _doubts(learner: Learner, result: Result, search: Search, *, over: bool) -> Iterator[str]:
    if result.fault:
        yield result.fault
    elif not (over or learner.settings.episodes or learner.settings.steps):
        yield (
            f"the policy had not settled after {len(learner.returns):,} episodes; "
            "the rules describe it as it stood"
        )
    if (wrong := result.kb.about["wrong"]) and not search.budgeted:
        yield (
            f"the paper method's rules get {wrong} of the {result.facts.size} states wrong; "
            "the compact method gets all right"
        )
