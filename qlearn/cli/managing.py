"""Commands that show, draw, correct and convert a knowledge base."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import qlearn
from qlearn_bridge import InputError

from ..formats import check_target
from ..formats.json_rules import kb_data
from ..knowledge.values import key, spell
from ..knowledge_base import load
from ..tables.source import Dialect
from . import options as o
from .console import note, report
from .outputs import check_outputs, writing

app = Typer()


@app.command()
def show(
    path: o.Kb,
    outline: Annotated[
        bool, Option("--outline", help="As 'normally ... except when ...'.")
    ] = False,
    never_fire: Annotated[
        bool, Option("--never-fire", help="Only the rules that never fire.")
    ] = False,
    as_json: o.Json = False,
) -> None:
    """Print the rules, level by level."""
    kb = load(path)
    if never_fire:
        idle = kb.never_fire()
        report(as_json, {"rules": idle}, "\n".join(map(str, idle)) or "every rule fires somewhere")
    else:
        report(as_json, kb_data(kb), kb.outline() if outline else f"{kb}\n\n# {kb.size_text()}")


@app.command()
def lattice(
    path: o.Kb,
    output: Annotated[Path, Option("--output", "-o", help=".svg .png .pdf .dot .graphml or .html")],
) -> None:
    """Draw the lattice, or write it as a page to explore."""
    load(path).draw(output)


@app.command("map")
def policy_map(
    path: o.Kb,
    output: Annotated[Path, Option("--output", "-o", help=".png, .svg or .pdf")],
    env: Annotated[str | None, Option(help="Draw this world's walls, water and goal too.")] = None,
) -> None:
    """Draw the policy of a two-sensor knowledge base, cell by cell."""
    qlearn.draw_policy_map(load(path), output, env)


@app.command()
def explore(
    path: o.Kb, port: Annotated[int, Option(help="On 127.0.0.1; 0 takes a free one.")] = 0
) -> None:
    """Serve the lattice page on this machine, with answers for any state."""
    from ..pictures.server import make_server

    server, address = make_server(load(path), port)
    print(address, flush=True)
    note("Open this address in a browser. Ctrl-C stops the server.")
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


@app.command()
@o.reading_tables
def revise(
    path: o.Kb,
    values: o.Values = None,
    action: Annotated[
        str | None, Option(help="The right action; with --table, its column.")
    ] = None,
    table: Annotated[Path | None, Option(help="A table of states and their right actions.")] = None,
    output: o.Output = None,
    as_json: o.Json = False,
    *,
    dialect: Dialect,
) -> None:
    """Correct the answer in some states, and in no others."""
    check_outputs([(output, check_target)], [table])
    kb = load(path)
    if table and not values:
        read = qlearn.read_table(table, action, like=kb, dialect=dialect)
        revised = kb.revise_many(zip(read.rows(), read.actions, strict=True))
    elif action is not None and not table:
        revised = kb.revise(o.read_state(kb, values), o.read_action(kb, action))
    else:
        raise InputError("give either a state and --action, or --table")
    for _, new in sorted(set(map(key, revised.actions)) - set(map(key, kb.actions))):
        note(f"note: {spell(new)} is a new action")
    if not output:
        note("note: nothing was saved; name a file with -o")
    with writing([(output, revised.save)], revised):
        difference = kb.diff(revised, 100)
        report(as_json, difference, difference or "the answers were already right")


@app.command()
def diff(
    old: Annotated[Path, Argument(metavar="OLD")],
    new: Annotated[Path, Argument(metavar="NEW")],
    limit: o.Limit = 100,
    as_json: o.Json = False,
) -> None:
    """Show the rules added and removed, and where the answers changed."""
    difference = load(old).diff(load(new), limit)
    report(as_json, difference, difference if difference else "no difference")


@app.command()
def convert(
    path: o.Kb,
    target: Annotated[
        Path | None,
        Argument(
            metavar="TARGET", help=".pl .rules .json .kb .csv .md; code: .py .c .js .mjs .sql"
        ),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The same as TARGET.")] = None,
) -> None:
    """Write the rules in another format, or as code."""
    if (target is None) == (output is None):
        raise InputError("name one file to write, as in: qlearn convert kb.pl kb.json")
    load(path).save(target or output or "")
