"""The paper's experiments, computed again."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

from qlearn_bridge.engine import Progress

from ..files import PathLike, write_atomically
from ..knowledge.values import whole
from ..learning.agents.fixed_switch import READINGS
from ..learning.run import learn
from ..pictures.plots import new_figure, save_figure
from ..pictures.style import COLOURS
from ..worlds.grid import scenario
from ..worlds.policy_map import draw_cell, draw_policy_map, label_grid
from ..worlds.world import World
from .judge import Judge
from .runs import RunSpec
from .summary import Row, figure_text, summarise, table_text, write_json, write_rows
from .sweep import Runner, keeping_result

PAPER = {"scenario1": (6, 196), "scenario2": (7, 219)}
"""Table 1 of the paper: k, and the mean episodes to a stable policy."""
PERCENTS = (0, 2.5, 5, 10, 15, 20, 30, 50, 75, 100)
MAX_EPISODES = 300
_FILES = ("table1.csv", "sweep.csv", "results.json", "summary.txt", "worlds.png", "sweep.png")
_FILES_OF_EACH = (".pl", "-lattice.png", "-policy.png")
_COUNTS = ("episodes", "steps")


@dataclass(frozen=True)
class Reproduction:
    table1: list[Row]
    sweep: list[Row]
    knowledge_bases: dict[str, str]

    def __str__(self) -> str:
        table: list[list[object]] = [
            ["Table 1", "l", "k", "paper's k", "episodes", "paper's", "steps"]
        ]
        table += [
            [
                r["scenario"],
                r["l"],
                r["k"],
                r["paper_k"],
                figure_text(r, "episodes", 1),
                r["paper_episodes"],
                figure_text(r, "steps"),
            ]
            for r in self.table1
        ]
        sweep: list[list[object]] = [["episodes, switching at", *(f"{p:g}%" for p in PERCENTS)]]
        for name in PAPER:
            for reading in READINGS:
                curve = _curve(self.sweep, name, reading)
                sweep.append([f"{name}, {reading}", *(f"{row['episodes']:.0f}" for row in curve)])
        note = f"0% is after episode 1. A run that is never stable counts {MAX_EPISODES}."
        rules = [f"{name}\n{text}" for name, text in self.knowledge_bases.items()]
        return "\n\n".join([table_text(table), *rules, f"{table_text(sweep)}\n{note}"])


def _curve(sweep: list[Row], name: str, reading: str) -> list[Row]:
    return [row for row in sweep if (row["scenario"], row["reading"]) == (name, reading)]


def reproduce(
    folder: PathLike,
    *,
    runs: int = 200,
    seed: int = 0,
    jobs: int = -1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Reproduction:
    """Write Table 1, the worlds, their rules and the sweep over switch points into ``folder``."""
    first = whole("seed", seed, 0)
    seeds = range(first, first + whole("runs", runs, 1))
    runner, out = Runner(jobs, scheduler, folder, progress), Path(folder)
    runner.check_outputs(*_FILES, *(name + end for name in PAPER for end in _FILES_OF_EACH))
    result = Reproduction([], [], {})
    for name, (paper_k, paper_episodes) in PAPER.items():
        judge = Judge(World(name))
        plain = summarise(
            runner.run(f"{name}: Table 1", name, judge, [RunSpec("q", s) for s in seeds]), _COUNTS
        )
        row = {"scenario": name, "l": judge.length, "k": judge.streak, "paper_k": paper_k}
        result.table1.append({**row, "paper_episodes": paper_episodes, **plain})
        result.knowledge_bases[name] = _write_rules(name, round(plain["episodes"]), seed, out)
        points = {percent: max(1, round(percent / 100 * plain["episodes"])) for percent in PERCENTS}
        for reading in READINGS:
            specs = [
                RunSpec(reading, s, switch=at, max_episodes=MAX_EPISODES)
                for at in points.values()
                for s in seeds
            ]
            costs = runner.run(f"{name}: {reading} reading", name, judge, specs)
            for i, (percent, episode) in enumerate(points.items()):
                point = {
                    "scenario": name,
                    "reading": reading,
                    "percent": percent,
                    "switch": episode,
                }
                result.sweep.append(
                    point | summarise(costs[i * runs : (i + 1) * runs], _COUNTS[:1])
                )
    with keeping_result():
        write_rows(out / "table1.csv", result.table1)
        write_rows(out / "sweep.csv", result.sweep)
        write_json(out / "results.json", asdict(result))
        write_atomically(out / "summary.txt", f"{result}\n")
        _draw_worlds(out / "worlds.png")
        _draw_sweep(result, out / "sweep.png")
    return result


def _write_rules(name: str, episodes: int, seed: int, out: Path) -> str:
    kb = learn(name, seed=seed, episodes=episodes, switch="never", method="paper").kb
    rules, lattice, policy = (out / (name + end) for end in _FILES_OF_EACH)
    with keeping_result():
        kb.save(rules)
        kb.draw(lattice)
        draw_policy_map(kb, policy, name)
    return str(kb)


def _draw_worlds(path: Path) -> None:
    figure = new_figure(9, 3.8)
    for number, axes in enumerate(figure.subplots(1, 2), 1):
        world = scenario(number)
        for (x, y), mark in world.cells.items():
            draw_cell(axes, x, y, mark, "white")
        label_grid(axes, "x", range(world.width), "y", range(world.height))
        axes.set_title(f"scenario {number}")
    figure.supxlabel("A step pays -1, into water (hatched) -100, onto the goal 0.", size=10)
    save_figure(figure, path)


def _draw_sweep(result: Reproduction, path: Path) -> None:
    figure = new_figure(10, 4)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, plain in zip(panels, result.table1, strict=True):
        axes.axhline(plain["episodes"], color="0.3", ls="--", lw=1, label="never switching")
        axes.axvline(15, color="0.6", ls=":", label="the paper's best point")
        for reading, marker, colour in zip(READINGS, "so^", COLOURS, strict=False):
            rows = _curve(result.sweep, plain["scenario"], reading)
            means, margins = (
                [row[name] for row in rows] for name in ("episodes", "episodes_margin")
            )
            axes.errorbar(
                PERCENTS, means, margins, marker=marker, ms=4, color=colour, label=reading
            )
        axes.set(title=plain["scenario"], xlabel="switch point, % of plain Q-learning's episodes")
    panels[0].set(ylabel=f"episodes to a stable policy (cut at {MAX_EPISODES})", ylim=(0, None))
    panels[1].legend(frameon=False, loc="lower right")
    save_figure(figure, path)
