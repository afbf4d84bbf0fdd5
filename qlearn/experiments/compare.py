"""Several agents on the same seeds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path

from qlearn_bridge import InputError
from qlearn_bridge.engine import Progress

from ..files import PathLike
from ..knowledge.values import unknown, whole
from ..learning.agents import AGENTS
from ..pictures.plots import literal, new_figure, save_figure
from ..pictures.style import COLOURS
from ..worlds.grid import GridWorld
from ..worlds.making import EnvLike
from ..worlds.world import World
from .judge import Judge
from .runs import RunSpec
from .summary import Row, figure_text, summarise, table_text, write_json, write_rows
from .sweep import Runner, keeping_result

ALPHAS, GAMMAS = (0.5, 1.0, 0.1), (0.9, 0.99)
"""Each baseline gets the best pair of these."""
_TUNING_SEEDS = range(2**31, 2**31 + 4)
_PLOTTED = {
    "good_steps": "steps until good",
    "steps": "steps until confirmed",
    "seconds": "seconds",
}


@dataclass(frozen=True)
class Comparison:
    """``agents`` has a row for each: means up to a stable policy, with 95% margins.

    ``good_steps`` count until the policy is good, and ``steps`` until that is confirmed.
    """

    env: str
    optimum: float
    criterion: str
    agents: list[Row]

    def __str__(self) -> str:
        header = [
            "agent",
            "episodes",
            "steps until good",
            "until confirmed",
            "seconds",
            "final return",
            "never stable",
        ]
        rows = [
            [
                _label(row),
                figure_text(row, "episodes", 1),
                figure_text(row, "good_steps"),
                figure_text(row, "steps"),
                figure_text(row, "seconds", 3),
                figure_text(row, "final_return", 3),
                f"{row['never_stable']} of {row['runs']}",
            ]
            for row in self.agents
        ]
        notes = [
            f"{_label(row)}: {row['cut_episodes']:,} episodes did not end, and were cut."
            for row in self.agents
            if row["cut_episodes"]
        ]
        if any(row["never_stable"] for row in self.agents):
            notes.append(
                "Runs that were never stable count at their limit, so those means are too low."
            )
        return "\n".join(
            [
                f"{self.env}: stable means {self.criterion}",
                table_text([header, *rows]),
                *notes,
            ]
        )

    def plot(self, path: PathLike) -> None:
        figure = new_figure(10, 1.3 + 0.45 * len(self.agents))
        panels = figure.subplots(1, 3, sharey=True)
        labels = [
            _label(r) + f"\n{r['never_stable']} never stable" * bool(r["never_stable"])
            for r in self.agents
        ]
        for axes, (measure, title) in zip(panels, _PLOTTED.items(), strict=True):
            means, margins = (
                [row[name] for row in self.agents] for name in (measure, f"{measure}_margin")
            )
            bars = axes.barh(labels, means, xerr=margins, color=COLOURS[: len(labels)], height=0.6)
            axes.bar_label(
                bars, [f"{m:,.0f}" if m >= 100 else f"{m:.3g}" for m in means], padding=3
            )
            axes.set(xlabel=title, xscale="log", xlim=(min(means) / 3, max(means) * 6))
            axes.tick_params(which="minor", labelbottom=False)
        panels[0].invert_yaxis()
        figure.suptitle(literal(f"{self.env}: cost of a stable policy, with 95% intervals"))
        save_figure(figure, path)


def _label(row: Row) -> str:
    return AGENTS[row["agent"]].label + (
        f" (alpha {row['alpha']:g}, gamma {row['gamma']:g})" if row["alpha"] else ""
    )


def compare(
    env: EnvLike,
    agents: Sequence[str] = tuple(AGENTS),
    *,
    runs: int = 30,
    seed: int = 0,
    max_steps: int = 300_000,
    jobs: int = -1,
    scheduler: str | None = None,
    folder: PathLike | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """What each agent needs to reach a stable policy, a run getting at most ``max_steps``.

    ``folder`` gets a plot, CSV and JSON, and a journal from which a sweep resumes.
    """
    if isinstance(agents, str) or not agents:
        raise InputError(f"agents must be a list of some of {', '.join(AGENTS)}")
    for agent in agents:
        if agent not in AGENTS:
            raise unknown("agent", agent, AGENTS)
    first = whole("seed", seed, 0)
    seeds = range(first, first + whole("runs", runs, 1))
    world = World(env)
    if isinstance(world.env, GridWorld):  # its file may be saved again while the runs go on
        env = world.env
    runner = Runner(jobs, scheduler, folder, progress)
    runner.check_outputs("compare.csv", "compare.json", "compare.png")
    judge = Judge(world)
    rows = []
    for agent in dict.fromkeys(agents):
        spec = RunSpec(agent, 0, max_steps=whole("max_steps", max_steps, 1))
        if AGENTS[agent].tuned:
            spec = _tuned(spec, env, judge, runner)
        costs = runner.run(AGENTS[agent].label, env, judge, [replace(spec, seed=s) for s in seeds])
        rows.append({"agent": agent, "alpha": spec.alpha, "gamma": spec.gamma, **summarise(costs)})
    criterion = (
        f"the optimal greedy return, {judge.optimum:.4g}, after {judge.streak} episodes in a row"
        if judge.exact
        else f"an expected greedy return of {judge.goal:.4g} (the optimum is "
        f"{'estimated at ' * judge.estimated}{judge.optimum:.4g}) "
        f"at {judge.streak} looks in a row"
    )
    result = Comparison(world.name, judge.optimum, criterion, rows)
    if folder is not None:
        with keeping_result():
            write_rows(Path(folder) / "compare.csv", rows)
            write_json(Path(folder) / "compare.json", asdict(result))
            result.plot(Path(folder) / "compare.png")
    return result


def _tuned(spec: RunSpec, env: EnvLike, judge: Judge, runner: Runner) -> RunSpec:
    """The settings that need the fewest steps, on seeds that the comparison does not use."""
    best, fewest = spec, len(_TUNING_SEEDS) * spec.max_steps + 1
    for alpha, gamma in product(ALPHAS, GAMMAS):
        candidate = replace(spec, alpha=alpha, gamma=gamma)
        limit = min(spec.max_steps, fewest)  # a longer run has lost already
        specs = [replace(candidate, seed=seed, max_steps=limit) for seed in _TUNING_SEEDS]
        costs = runner.run(f"tuning {AGENTS[spec.agent].label}", env, judge, specs)
        if (steps := sum(min(cost.steps, limit) for cost in costs)) < fewest:
            best, fewest = candidate, steps
    return best
