"""The command that learns in an environment."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import qlearn

from ..files import check_writable
from ..formats import check_target
from ..formats.json_rules import kb_data
from . import options as o
from .console import count, report, showing_progress
from .outputs import check_outputs, writing

app = Typer()


@app.command()
def learn(
    env: o.Env,
    output: o.Output = None,
    seed: o.Seed = 0,
    episodes: Annotated[int | None, Option(help="Run exactly so many; else until settled.")] = None,
    switch: Annotated[
        str | None, Option(help="When to act on rules: auto (the default), never or an episode.")
    ] = None,
    prior: Annotated[Path | None, Option(help="Start from these rules.")] = None,
    method: o.Method = "compact",
    effort: o.Effort = "normal",
    algorithm: Annotated[str, Option(help="q or sarsa.")] = "q",
    alpha: Annotated[float, Option(help="The learning rate.")] = 0.1,
    gamma: Annotated[float, Option(help="The discount.")] = 0.9,
    epsilon: Annotated[float, Option(help="The share of random actions.")] = 0.1,
    max_steps: o.MaxSteps = None,
    bins: Annotated[int | None, Option(help="About so many bins for a real sensor.")] = None,
    categorical: o.Categorical = None,
    max_rules: o.MaxRules = None,
    plain: o.Plain = False,
    background: o.Background = None,
    relate: o.Relate = None,
    lattice: Annotated[Path | None, Option(help="Draw the lattice here.")] = None,
    facts: Annotated[Path | None, Option(help="Write the weighted facts here.")] = None,
    plot: o.Plot = None,
    history: Annotated[bool, Option("--history", help="List each switch and its reason.")] = False,
    as_json: o.Json = False,
) -> None:
    """Learn in an environment, and print the rules."""
    from ..pictures.lattice import picture_kind
    from ..pictures.plots import check_plot

    others = (lattice, picture_kind), (facts, check_writable), (plot, check_plot)
    check_outputs([(output, check_target), *others], [env, background])
    check_outputs(others, [prior])  # new rules may take the place of their prior
    with showing_progress() as progress:
        progress("learning", 0)
        run = qlearn.learn(
            env,
            seed=seed,
            episodes=episodes,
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
        _report_run(run, env, seed, max_steps, history=history, as_json=as_json)


def _report_run(
    run: qlearn.Run, env: str, seed: int, max_steps: int | None, *, history: bool, as_json: bool
) -> None:
    trials = max(100, min(2000, 20_000 * run.episodes // run.steps // 200 * 100))
    by_rules, by_table = (
        qlearn.evaluate(run.kb, env, trials, seed, max_steps=max_steps),
        run.q.evaluate(env, trials, seed, max_steps=max_steps),
    )
    ending = {None: "", True: ", settled", False: ", not settled"}[run.settled]
    lines = [
        f"{run.kb}\n",
        *map(str, run.history if history else []),
        f"learning: {count(run.episodes, 'episode')}, {count(run.steps, 'step')}{ending}",
        f"return:   rules {by_rules}; Q-table {by_table} ({trials:,} fresh episodes)",
        f"size:     {run.kb.size_text()}; Q-table {count(run.q.size, 'weight')}",
    ]
    data = {
        **kb_data(run.kb),
        "episodes": run.episodes,
        "steps": run.steps,
        "settled": run.settled,
        "rules_return": by_rules.data(),
        "q_return": by_table.data(),
        "q_size": run.q.size,
        "history": run.history,
    }
    report(as_json, data, "\n".join(lines))
