"""``learn``: from an environment to rules."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from qlearn_bridge import InputError, QlearnWarning
from qlearn_bridge.engine import Progress

from ..extraction.facts import Facts
from ..extraction.search import Related, Search, read_background, related_groups
from ..files import PathLike, write_atomically
from ..knowledge.values import Value, whole
from ..knowledge_base import KnowledgeBase, load
from ..tables.sensors import Categorical, categorical_sensors
from ..worlds.making import EnvLike
from ..worlds.rollouts import Returns, fresh_seeds, reported, roll_out
from ..worlds.sensing import Bins, State
from ..worlds.world import World
from .agents.auto_switch import AutoSwitch
from .agents.fixed_switch import FixedSwitch
from .agents.rule_agent import Event
from .binning import choose_bins
from .export import behaviour, best_sequence, one_sequence_tells_all, weighted_facts, world_rules
from .learner import Agent, Learner, Settings
from .settling import MAX_EPISODES, MAX_STEPS, Settling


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
        """The values in a state given in the sensors' own units; empty if it was never met."""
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

    ``steps`` counts every step taken, also those that chose the bins.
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
    if switch is None:  # replay aims at the best policy, which SARSA is chosen not to learn
        switch = "never" if learner.settings.algorithm == "sarsa" and prior is None else "auto"
    if switch == "auto":
        return AutoSwitch(learner, method, prior)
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
    switch: str | int | None = None,
    method: str = "compact",
    effort: str = "normal",
    prior: KnowledgeBase | PathLike | None = None,
    algorithm: str = Settings.algorithm,
    alpha: float = Settings.alpha,
    gamma: float = Settings.gamma,
    epsilon: float = Settings.epsilon,
    max_steps: int | None = None,
    bins: int | None = None,
    categorical: Categorical = None,
    max_rules: int | None = None,
    plain: bool = False,
    background: PathLike | None = None,
    related: Related = None,
    progress: Progress | None = None,
) -> Run:
    """Learn in ``env`` and extract rules from the result.

    ``episodes`` runs exactly so many; without it learning goes on until the policy has
    settled. ``switch`` says when to act on rules: "auto" (the default, but for SARSA),
    "never", or after that episode. ``max_steps`` cuts each episode, and ``bins`` is roughly
    how many a real-valued sensor gets. The ``categorical`` sensors get no ranges. Within
    ``max_rules``, the rules give way where that costs the least by the Q-values. ``plain``,
    ``background`` and ``related`` are as for :func:`qlearn.extract`.
    """
    settings = Settings(alpha, gamma, epsilon, algorithm)
    episodes = None if episodes is None else whole("episodes", episodes, 1)
    world = World(env, max_steps)
    source = read_background(background)
    if source and world.sensing.real:
        raise InputError(
            f"learning puts {world.sensing.real[0]!r} into bins, so background knowledge would "
            "not see its values; distil a trained policy instead"
        )
    search = Search(
        method,
        effort,
        seed,
        max_rules,
        categorical=categorical_sensors(categorical, world.sensors),
        plain=plain,
        background=source,
        related=related_groups(related, world.sensors, source),
        binned=world.sensing.real,
    )
    if prior is not None and not isinstance(prior, KnowledgeBase):
        prior = load(prior)
    binned, binning_steps = None, 0
    if world.sensing.real:
        binned, binning_steps = choose_bins(
            world, None if bins is None else whole("bins", bins, 2), seed
        )
    learner = Learner(world, settings, int(seed), binned)
    learner.agent = make_agent(learner, switch, method, prior)
    settled = _train(learner, episodes, progress)
    if settled is False:
        warnings.warn(
            f"the policy had not settled after {len(learner.returns):,} episodes; "
            "the rules describe it as it stood",
            QlearnWarning,
            stacklevel=2,
        )
    world.warn_of_cuts(learner.cut_episodes, len(learner.returns), world.max_steps, "the learner's")
    return _conclude(learner, search, settled, binning_steps, progress)


def _train(learner: Learner, episodes: int | None, progress: Progress | None) -> bool | None:
    settling, told = Settling(learner), 0
    for done in range(1, (episodes or MAX_EPISODES) + 1):
        learner.episode()
        if progress and learner.steps > told + 2000:
            told = learner.steps
            share = done / episodes if episodes else max(done / MAX_EPISODES, told / MAX_STEPS)
            progress(f"learning: episode {done:,}, return {learner.returns[-1]:.4g}", share)
        if episodes is None and settling.settled():
            return True
        if episodes is None and learner.steps > MAX_STEPS:
            break
    return None if episodes else False


def _conclude(
    learner: Learner,
    search: Search,
    settled: bool | None,
    binning_steps: int,
    progress: Progress | None,
) -> Run:
    learner.agent.finish()
    names = learner.world.actions
    choices = behaviour(learner)
    facts = weighted_facts(learner, choices)
    if one_sequence_tells_all(learner) and not search.related:
        search = replace(search, plain=True)  # along one path, sensors go together by chance
    kb = world_rules(learner, facts, search, progress)
    if (wrong := kb.about["wrong"]) and not search.budgeted:
        warnings.warn(
            f"the paper method's rules get {wrong} of the {len(choices)} states wrong; "
            "the compact method gets all right",
            QlearnWarning,
            stacklevel=3,
        )
    rows = {
        learner.state(state): {names[action]: row[action] for action in learner.memory.legal[state]}
        for state, row in enumerate(learner.q)
    }
    sequence = [(learner.state(s), names[a]) for s, a in best_sequence(learner).items()]
    return Run(
        kb,
        QTable(rows, learner.bins),
        sequence,
        len(learner.returns),
        binning_steps + learner.steps,
        settled,
        learner.returns,
        getattr(learner.agent, "history", []),
        facts,
    )
