"""Commands that make rules from a table."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import qlearn
from qlearn_bridge import InputError

from ..formats import check_target
from ..formats.json_rules import kb_data
from ..knowledge.values import listing, unknown
from ..tables.source import Dialect
from . import options as o
from .console import count, report, showing_progress
from .outputs import check_outputs, writing

app = Typer()

Table = Annotated[
    Path, Argument(metavar="TABLE", help="CSV, Excel, Parquet, ARFF, SCOTS or Storm.")
]
MinSupport = Annotated[int, Option(help="A rule must match so many rows.")]
Ignore = Annotated[list[str] | None, Option(help="Columns to leave out.")]


@app.command()
@o.reading_tables
def extract(
    table: Table,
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
    min_support: MinSupport = 1,
    categorical: o.Categorical = None,
    ignore: Ignore = None,
    validate: Annotated[
        bool, Option("--validate/--no-validate", help="Try long rules on held-out rows.")
    ] = True,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    *,
    dialect: Dialect,
) -> None:
    """Extract rules that reproduce a table of decisions or a controller exactly."""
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
        else partial(qlearn.extract, read.states, validate=validate)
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
        if read.action_column
        else "any action that the controller permits counts as right"
    )
    summary = (
        f"{kb.size_text()}; fidelity {percent(about['fidelity'])} on {count(about['rows'], 'row')} "
        f"({count(about['states'], 'state')}); {origin}"
    )
    if "held_out" in about:
        summary += f"\n{_held_out(about)}"
    with writing([(output, kb.save)], kb):
        report(as_json, kb_data(kb), f"{kb}\n\n{summary}")


@app.command()
@o.reading_tables
def fit(
    table: Table,
    output: o.Output = None,
    action: o.ActionColumn = None,
    weights: Annotated[str | None, Option(help="A column of how much each row matters.")] = None,
    counts: Annotated[str | None, Option(help="A column of how often each row occurred.")] = None,
    balanced: Annotated[
        bool, Option("--balanced", help="A rare action matters as much as a common one.")
    ] = False,
    effort: o.Effort = "normal",
    max_rules: o.MaxRules = None,
    plain: o.Plain = False,
    background: o.Background = None,
    relate: o.Relate = None,
    min_support: MinSupport = 1,
    categorical: o.Categorical = None,
    ignore: Ignore = None,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    *,
    dialect: Dialect,
) -> None:
    """Fit rules that predict new rows; their size is chosen by cross-validation."""
    from ..tables.scoring import percent

    check_outputs([(output, check_target)], [table, background])
    labels = o.categorical(categorical)
    read = qlearn.read_table(
        table, action, ignore=o.names(ignore), dialect=dialect, categorical=labels
    )
    states = dict(read.states)
    amounts = [_taken_out(name, states, read.action_column) for name in (weights, counts)]
    with showing_progress() as progress:
        kb = qlearn.fit(
            states,
            read.actions,
            weights=amounts[0],
            counts=amounts[1],
            balanced=balanced,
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
    summary = (
        f"{kb.size_text()}; right in {percent(about['fidelity'])} of "
        f"{count(about['rows'], 'row')}; actions from the column {read.action_column!r}\n"
        f"{_held_out(about) if 'held_out' in about else 'too few rows to hold any out'}"
    )
    if weights or balanced:
        summary += "\nin these shares, each row counts by its weight"
    elif len(kb) == 1 < len(kb.actions):
        summary += "\nno rule does better; if a rare action matters, try --balanced"
    if "copied_rows" in about:
        summary += "\nmany rows seem to be copies of others, so equal ones were held out together"
    with writing([(output, kb.save)], kb):
        report(as_json, kb_data(kb), f"{kb}\n\n{summary}")


def _taken_out(name: str | None, states: dict[str, Any], action: str | None) -> Any:
    """The column of that name, which is then no sensor."""
    if name is not None and name == action:
        raise InputError(f"{name!r} was taken for the actions; name their column with --action")
    if name is not None and name not in states:
        raise unknown("column", name, states)
    return None if name is None else states.pop(name)


def _held_out(about: Any) -> str:
    return (
        f"held-out accuracy {about['held_out']:.1%}; "
        f"always guessing the commonest action gives {about['baseline']:.1%}"
    )
