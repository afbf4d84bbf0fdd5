"""Commands that make a knowledge base."""

from __future__ import annotations

import importlib
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import qlearn
from qlearn_bridge import InputError

from ..files import check_writable
from ..formats import check_target
from ..formats.json_rules import kb_data
from ..knowledge.values import listing
from ..tables.source import Dialect
from . import options as o
from .console import count, report, showing_progress
from .outputs import check_outputs, writing

app = Typer()

Plot = Annotated[Path | None, Option(help="Draw a plot here: .png, .svg or .pdf.")]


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
    plot: Plot = None,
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


@app.command()
@o.reading_tables
def extract(
    table: Annotated[
        Path, Argument(metavar="TABLE", help="CSV, Excel, Parquet, ARFF or InteKRator.")
    ],
    output: o.Output = None,
    action: o.ActionColumn = None,
    method: o.Method = "compact",
    effort: o.Effort = "normal",
    q: Annotated[
        bool, Option("--q", help="It has a column of Q-values per action; --action can name them.")
    ] = False,
    max_rules: o.MaxRules = None,
    plain: o.Plain = False,
    background: o.Background = None,
    relate: o.Relate = None,
    min_support: Annotated[int, Option(help="A rule must match so many rows.")] = 1,
    categorical: o.Categorical = None,
    ignore: Annotated[list[str] | None, Option(help="Columns to leave out.")] = None,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    *,
    dialect: Dialect,
) -> None:
    """Extract rules from a table of decisions."""
    from ..tables.scoring import percent

    check_outputs([(output, check_target)], [table, background])
    labels = o.categorical(categorical)
    read = qlearn.read_table(
        table,
        action,
        ignore=o.names(ignore),
        dialect=dialect,
        categorical=labels,
        q=q and (o.names([action or ""]) or True),
    )
    make = (
        partial(qlearn.extract_q, read.states, read.q)
        if q
        else partial(qlearn.extract, read.states)
    )
    with showing_progress() as progress:
        kb = make(
            read.actions,
            method=method,
            effort=effort,
            categorical=labels,
            max_rules=max_rules,
            min_support=min_support,
            seed=seed,
            plain=plain,
            background=background,
            related=o.related(relate),
            progress=progress,
        )
    about: Any = kb.about
    origin = (
        f"Q-values from {listing(read.actions)}"
        if q
        else f"actions from the column {read.action_column!r}"
    )
    summary = (
        f"{kb.size_text()}; fidelity {percent(about['fidelity'])} on {count(about['rows'], 'row')} "
        f"({count(about['states'], 'state')}); {origin}"
    )
    with writing([(output, kb.save)], kb):
        report(as_json, kb_data(kb), f"{kb}\n\n{summary}")


@app.command()
def distil(
    policy: Annotated[
        str,
        Argument(
            metavar="POLICY",
            help="A Stable-Baselines3 .zip that you trust, a Q-table in .npy or .json, rules, "
            "or module:function.",
        ),
    ],
    env: o.Env,
    output: o.Output = None,
    seed: o.Seed = 0,
    tolerance: Annotated[float, Option(help="The share of the return that may be lost.")] = 0.02,
    target: Annotated[float | None, Option(help="Reach this return instead.")] = None,
    max_rules: Annotated[int, Option(help="Give up after so many rules.")] = 128,
    episodes: Annotated[int, Option(help="Fresh episodes for the report.")] = 100,
    max_steps: o.MaxSteps = None,
    normalize: Annotated[
        Path | None, Option(help="The model's VecNormalize statistics: a pickle that you trust.")
    ] = None,
    plain: o.Plain = False,
    background: o.Background = None,
    relate: o.Relate = None,
    plot: Plot = None,
    as_json: o.Json = False,
) -> None:
    """Find the fewest rules that keep a trained policy's return."""
    from ..pictures.plots import check_plot

    check_outputs(
        [(output, check_target), (plot, check_plot)], [policy, env, normalize, background]
    )
    teacher = _imported(policy) if ":" in policy and not Path(policy).exists() else policy
    with showing_progress() as progress:
        result = qlearn.distil_report(
            teacher,
            env,
            seed,
            tolerance=tolerance,
            target=target,
            max_rules=max_rules,
            episodes=episodes,
            max_steps=max_steps,
            normalize=False if str(normalize) == "none" else normalize,
            plain=plain,
            background=background,
            related=o.related(relate),
            progress=progress,
        )
    data = {
        **kb_data(result.kb),
        "rules_return": result.returns.data(),
        "teacher_return": result.teacher_returns.data(),
        "fidelity": result.fidelity,
        "kept": result.kept,
        "tried": result.tried,
    }
    with writing([(output, result.kb.save), (plot, result.plot)], result.kb):
        report(as_json, data, f"{result.kb}\n\n{result}")


def _imported(name: str) -> Any:
    module, _, attribute = name.rpartition(":")
    sys.path.append(".")
    try:
        return getattr(importlib.import_module(module.removesuffix(".py")), attribute)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"cannot import the policy {name}: {error}") from None
