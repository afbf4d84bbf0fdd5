"""Commands that make rules from a table."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import qlearn

from ..formats import check_target
from ..formats.json_rules import kb_data
from ..knowledge.values import listing
from ..tables.source import Dialect
from . import options as o
from .console import count, report, showing_progress
from .outputs import check_outputs, writing

app = Typer()


@app.command()
@o.reading_tables
def extract(
    table: Annotated[
        Path, Argument(metavar="TABLE", help="CSV, Excel, Parquet, ARFF, SCOTS or Storm.")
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
        if read.action_column
        else "any action that the controller permits counts as right"
    )
    summary = (
        f"{kb.size_text()}; fidelity {percent(about['fidelity'])} on {count(about['rows'], 'row')} "
        f"({count(about['states'], 'state')}); {origin}"
    )
    with writing([(output, kb.save)], kb):
        report(as_json, kb_data(kb), f"{kb}\n\n{summary}")
