"""The command that learns in an environment."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

import qlearn
from qlearn_bridge import InputError

from ..files import check_writable
from ..formats import check_target
from ..formats.json_rules import kb_data
from . import options as o
from .console import count, report, showing_progress
from .environments import EnvOptions, environment
from .outputs import check_outputs, writing

if TYPE_CHECKING:
    from ..worlds import Returns

app = Typer()


@app.command()
def learn(
    env: o.Env,
    output: o.Output = None,
    seed: o.Seed = 0,
    episodes: Annotated[int | None, Option(help="Run exactly so many; else until settled.")] = None,
    steps: Annotated[int | None, Option(help="Take at most so many steps, in all.")] = None,
    env_option: EnvOptions = None,
    switch: Annotated[
        str | None, Option(help="When to act on rules: auto (the default), never or an episode.")
    ] = None,
    prior: Annotated[Path | None, Option(help="Start from these rules.")] = None,
    method: o.Method = "compact",
    effort: o.Effort = "normal",
    algorithm: Annotated[str, Option(help="q or sarsa.")] = "q",
    alpha: Annotated[float | None, Option(help="The learning rate.")] = None,
    gamma: Annotated[float | None, Option(help="The discount; auto chooses it, else 0.9.")] = None,
    epsilon: Annotated[float, Option(help="The share of random actions.")] = 0.1,
    max_steps: o.MaxSteps = None,
    bins: Annotated[int | None, Option(help="About so many bins for a real sensor.")] = None,
    categorical: o.Categorical = None,
    max_rules: o.MaxRules = None,
    cover: Annotated[str, Option(help="Rules for the states reached, or for all.")] = "reached",
    plain: o.Plain = False,
    background: o.Background = None,
    relate: o.Relate = None,
    lattice: Annotated[Path | None, Option(help="Draw the lattice here.")] = None,
    facts: Annotated[Path | None, Option(help="Write the weighted facts here.")] = None,
    plot: o.Plot = None,
    history: Annotated[bool, Option("--history", help="List each switch and its reason.")] = False,
    model: Annotated[bool, Option("--model", help="Show the rules for what actions do.")] = False,
    as_json: o.Json = False,
) -> None:
    """Learn in an environment, and print the rules."""
    from ..pictures.plots import check_plot

    others = (lattice, _check_picture), (facts, check_writable), (plot, check_plot)
    check_outputs([(output, check_target), *others], [env, background])
    check_outputs(others, [prior])  # new rules may take the place of their prior
    world = environment(env, env_option)
    if model and (switch or ("never" if algorithm == "sarsa" and not prior else "auto")) != "auto":
        raise InputError(
            "--model needs --switch auto, as an agent that does not plan makes no model"
        )
    with showing_progress() as progress:
        run = qlearn.learn(
            world,
            seed=seed,
            episodes=episodes,
            steps=steps,
            cover=cover,
            switch=int(switch) if switch and switch.isdecimal() else switch,
            method=method,
            effort=effort,
            prior=prior,
            algorithm=algorithm,
            alpha=alpha,
            gamma=gamma,
            epsilon=epsilon,
            max_steps=max_steps,
            bins=bins,
            categorical=o.categorical(categorical),
            max_rules=max_rules,
            plain=plain,
            background=background,
            related=o.related(relate),
            progress=progress,
        )
    writes = (
        (output, run.kb.save),
        (lattice, run.kb.draw),
        (facts, run.save_facts),
        (plot, run.plot),
    )
    with writing(writes, run.kb):
        scores = {} if steps else _scores(run, world, seed, max_steps)
        text = _report(run, scores, history=history, model=model)
        report(as_json, _data(run, scores, model=model), text)


def _check_picture(path: Path) -> None:
    from ..pictures.lattice import picture_kind  # networkx is slow to import

    picture_kind(path)


def _scores(run: qlearn.Run, env: Any, seed: int, max_steps: int | None) -> dict[str, Returns]:
    trials = max(100, min(2000, 20_000 * run.episodes // run.steps // 200 * 100))
    with warnings.catch_warnings(action="ignore"):  # a table is lost in states that it never met
        by_table = run.q.evaluate(env, trials, seed, max_steps=max_steps)
    return {"rules": qlearn.evaluate(run.kb, env, trials, seed, max_steps=max_steps), "q": by_table}


def _report(run: qlearn.Run, scores: dict[str, Returns], *, history: bool, model: bool) -> str:
    ending = {None: "", True: ", settled", False: ", not settled"}[run.settled]
    returns = "not measured, as that takes steps; see qlearn check --env"
    if scores:
        by_table = scores["q"]
        cut = f", with {by_table.cut:,} cut short" * (by_table.cut > 0)
        returns = (
            f"rules {scores['rules']}; Q-table {by_table}{cut} "
            f"({len(by_table.values):,} fresh episodes)"
        )
    well, known = run.coverage
    return "\n".join(
        [
            *([f"{run.model or 'binned sensors get no model'}\n\nwhat to do"] if model else []),
            f"{run.kb}\n",
            *map(str, run.history if history else []),
            f"learning: {count(run.episodes, 'episode')}, {count(run.steps, 'step')}{ending}",
            f"rests on: {run.basis}",
            f"return:   {returns}",
            f"cover:    the rules do as well as the Q-table from {well:,} of "
            f"{count(known, 'known state')}",
            f"size:     {run.kb.size_text()}; Q-table {count(run.q.size, 'weight')}",
        ]
    )


def _data(run: qlearn.Run, scores: dict[str, Returns], *, model: bool) -> dict[str, Any]:
    topics = run.model.items() if model and run.model is not None else ()
    return {
        **kb_data(run.kb),
        "episodes": run.episodes,
        "steps": run.steps,
        "settled": run.settled,
        "basis": run.basis,
        "gamma": run.gamma,
        "coverage": run.coverage._asdict(),
        **{f"{name}_return": returns.data() for name, returns in scores.items()},
        "q_size": run.q.size,
        "history": run.history,
        **({"model": {title: kb.rules for title, kb in topics}} if model else {}),
    }
