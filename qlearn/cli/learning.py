"""The command that learns in an environment."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option, Typer

import qlearn
from qlearn_bridge import InputError

from .. import clock
from ..files import check_writable
from ..formats import check_target
from ..formats.json_rules import kb_data
from . import options as o
from .console import count, report, showing_progress
from .environments import EnvOptions, environment
from .hurrying import Seconds, finishing_on_interrupt
from .outputs import check_outputs, writing

if TYPE_CHECKING:
    from ..worlds import Returns

app = Typer()

_LEARNING_SHARE = 0.9
"""Of the time. The rest is for playing the rules on fresh episodes."""
_PDDL_OPTIONS = "env", "output", "lattice", "seed", "seconds", "background", "as_json"
_FACT_OPTIONS = *_PDDL_OPTIONS, "steps", "max_steps", "env_option"


@app.command()
def learn(
    context: Context,
    env: Annotated[
        list[str],
        Argument(
            metavar="ENV...",
            help="A world's name, a map file or a Gymnasium id; or several, for one set of rules. "
            "Or a PDDL domain, and then its tasks.",
        ),
    ],
    output: o.Output = None,
    seed: o.Seed = 0,
    episodes: Annotated[int | None, Option(help="Run exactly so many; else until settled.")] = None,
    steps: Annotated[int | None, Option(help="Take at most so many steps, in all.")] = None,
    seconds: Seconds = None,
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
    things: Annotated[
        bool, Option("--things/--cells", help="How to read a MiniGrid view or a board.")
    ] = True,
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

    with finishing_on_interrupt(seconds):
        if any(name.lower().endswith(".pddl") for name in env):
            from .planning import learn_pddl

            _refuse_others(context, _PDDL_OPTIONS, "PDDL tasks")
            domain, *tasks = map(Path, env)
            return learn_pddl(
                domain,
                tasks,
                output=output,
                lattice=lattice,
                seed=seed,
                background=background,
                as_json=as_json,
            )
        others = (lattice, _check_picture), (facts, check_writable), (plot, check_plot)
        check_outputs([(output, check_target), *others], [*env, background])
        check_outputs(others, [prior])  # new rules may take the place of their prior
        worlds = [environment(name, env_option) for name in env]
        if (
            model
            and (switch or ("never" if algorithm == "sarsa" and not prior else "auto")) != "auto"
        ):
            raise InputError(
                "--model needs --switch auto, as an agent that does not plan makes no model"
            )
        with showing_progress() as progress, clock.share(_LEARNING_SHARE):
            run = qlearn.learn(
                worlds,
                seed=seed,
                episodes=episodes,
                steps=steps,
                seconds=seconds,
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
                things=things,
                categorical=o.categorical(categorical),
                max_rules=max_rules,
                plain=plain,
                background=background,
                related=o.related(relate),
                progress=progress,
            )
        if run.kb.has_variables:
            _refuse_others(context, _FACT_OPTIONS, "observations that are facts")
            with writing([(output, run.kb.save), (lattice, run.kb.draw)], run.kb):
                scores = {} if steps else _scores(run, env, worlds, seed, max_steps)
                lines = [f"{run.kb}\n", *(f"return:   {it} {scores[it]}" for it in scores)]
                return report(as_json, kb_data(run.kb), "\n".join(lines))
        writes = (
            (output, run.kb.save),
            (lattice, run.kb.draw),
            (facts, run.save_facts),
            (plot, run.plot),
        )
        with writing(writes, run.kb):
            scores = _kept_scores(run) if steps else _scores(run, env, worlds, seed, max_steps)
            text = _report(run, scores, history=history, model=model)
            report(as_json, _data(run, scores, model=model), text)


def _check_picture(path: Path) -> None:
    from ..pictures.lattice import picture_kind  # networkx is slow to import

    picture_kind(path)


def _refuse_others(context: Context, allowed: Collection[str], what: str) -> None:
    for option in context.command.params:
        source = context.get_parameter_source(str(option.name))
        if option.name not in allowed and source and source.name == "COMMANDLINE":
            raise InputError(f"{option.opts[0]} is not for {what}")


def _kept_scores(run: qlearn.Run) -> dict[str, Returns]:
    return {"rules": run.fresh} if run.fresh else {}


def _scores(
    run: qlearn.Run, names: list[str], worlds: list[Any], seed: int, max_steps: int | None
) -> dict[str, Returns]:
    """On as many fresh episodes as there is time for."""
    from ..learning.settings import METHOD

    trials = max(100, min(2000, 20_000 * run.episodes // max(1, run.steps) // 200 * 100))
    scores = {}
    for done, (name, world) in enumerate(zip(names, worlds, strict=True)):
        with clock.share(0.6 / (len(worlds) - done)):
            returns = qlearn.evaluate(run.kb, world, trials, seed, max_steps=max_steps)
        scores["rules" if len(worlds) == 1 else f"in {name}"] = returns
    if len(worlds) == 1 and not run.kb.has_variables and run.kb.about["method"] != METHOD:
        with warnings.catch_warnings(action="ignore"):  # a table is lost in states it never met
            scores["q"] = run.q.evaluate(worlds[0], trials, seed, max_steps=max_steps)
    return {name: returns for name, returns in scores.items() if returns.values} or _kept_scores(
        run
    )


def _returns_text(scores: dict[str, Returns]) -> str:
    if not scores:
        return "not measured within the budget; see qlearn check --env"
    parts = [
        f"Q-table {returns}" + f", with {returns.cut:,} cut short" * (returns.cut > 0)
        if name == "q"
        else f"{name} {returns}"
        for name, returns in scores.items()
    ]
    episodes = min(len(returns.values) for returns in scores.values())
    return f"{'; '.join(parts)} ({count(episodes, 'fresh episode')})"


def _report(run: qlearn.Run, scores: dict[str, Returns], *, history: bool, model: bool) -> str:
    ending = {None: "", True: ", settled", False: ", not settled"}[run.settled]
    well, known = run.coverage
    return "\n".join(
        [
            *([f"{run.model or 'bins and things get no model'}\n\nwhat to do"] if model else []),
            f"{run.kb}\n",
            *map(str, run.history if history else []),
            f"learning: {count(run.episodes, 'episode')}, {count(run.steps, 'step')}{ending}",
            f"rests on: {run.basis}",
            f"return:   {_returns_text(scores)}",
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
        **{f"{name}_return": scores[name].data() for name in ("rules", "q") if name in scores},
        "returns": {name[3:]: each.data() for name, each in scores.items() if name[:3] == "in "},
        "q_size": run.q.size,
        "history": run.history,
        **({"model": {title: kb.rules for title, kb in topics}} if model else {}),
    }
