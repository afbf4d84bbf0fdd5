"""Each feature through Python, the command line and the Prolog shell, at two sizes."""

from __future__ import annotations

import csv
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import data
import numpy as np
from report import duration, publish

import qlearn

EXAMPLES = Path(__file__).parents[1] / "examples"
LONG = 0.6
"""A job of more seconds is run only once."""

Features = dict[str, tuple[Callable[[], object] | None, list[object], str | None]]
"""A call, the words of a command, and a goal for the file that is its second word."""


def command(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True, capture_output=True, stdin=subprocess.DEVNULL)


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def least_time(job: Callable[[], object]) -> str:
    seconds: list[float] = []
    while len(seconds) < 3 and sum(seconds) < LONG:
        started = cpu_seconds()
        job()
        seconds.append(cpu_seconds() - started)
    return duration(min(seconds))


def write_table(path: Path, table: data.Table) -> None:
    states, actions = (part.tolist() for part in table)
    header = [*(f"s{number}" for number in range(1, len(states[0]) + 1)), "action"]
    with path.open("w", newline="") as file:
        rows = ([*state, action] for state, action in zip(states, actions, strict=True))
        csv.writer(file).writerows([header, *rows])


def on_labels(table: data.Table, folder: Path) -> Features:
    states, actions = table
    kb = qlearn.extract(states, actions, effort="quick", categorical=True)
    path, other, rows = folder / "kb.pl", folder / "other.pl", folder / "table.csv"
    state, action = dict(zip(kb.sensors, states[0].tolist(), strict=True)), kb.act(states[0])
    rival = next(a for a in kb.actions if a != action)
    kb.save(path)
    (revised := kb.revise(state, rival)).save(other)
    write_table(rows, table)
    shares = np.random.default_rng(0).dirichlet([1] * len(kb.actions), len(kb)).round(4)
    (sure := kb.with_shares(shares / shares.sum(axis=1, keepdims=True))).save(folder / "sure.pl")
    words = [f"{sensor}={value}" for sensor, value in state.items()]
    term, out = f"[{','.join(words)}]", folder / "out"
    fresh = partial(qlearn.KnowledgeBase, kb.domains, kb.actions, kb.rules, kb.about, kb.types)
    return {
        "start-up": (None, ["--help", path], "true"),
        "load": (partial(qlearn.load, path), ["show", path], None),
        "save": (partial(kb.save, f"{out}.pl"), ["convert", path, f"{out}.pl"], None),
        "infer": (partial(kb.infer, state), ["infer", path, *words], f"infer({term},_)"),
        "explain": (
            partial(kb.explain, state),
            ["infer", path, *words, "--why"],
            f"why({term},_,_)",
        ),
        "why not": (
            partial(kb.why_not, state, rival),
            ["why-not", path, rival, *words],
            f"why_not({term},{rival},_)",
        ),
        "smallest change": (
            partial(kb.counterfactual, state),
            ["what-changes", path, *words],
            f"what_changes({term},_,_)",
        ),
        "ever": (
            partial(kb.ever, rival, state),
            ["ever", path, rival, *words],
            f"ever({rival},{term},_)",
        ),
        "states": (
            partial(kb.regions_for, rival, limit=100),
            ["states", path, rival],
            None,
        ),
        "never fires": (
            kb.never_fire,
            ["show", path, "--never-fire"],
            "forall(never_fires(_),true)",
        ),
        "revise": (
            partial(kb.revise, state, rival),
            ["revise", path, *words, "--action", rival, "-o", f"{out}.pl"],
            None,
        ),
        "revise by a condition": (
            partial(kb.revise, words[0], rival),
            ["revise", path, "--when", words[0], "--action", rival, "-o", f"{out}.pl"],
            None,
        ),
        "numbered list": (lambda: fresh().numbered_list(), ["show", path, "--list"], "show_list"),
        "outline": (lambda: fresh().outline(), ["show", path, "--outline"], None),
        "shell": (None, ["shell", path], None),
        **{
            f"export as {kind}": (
                partial(kb.save, f"{out}.{kind}"),
                ["convert", path, f"{out}.{kind}"],
                None,
            )
            for kind in ("py", "c", "sql")
        },
        "extract": (partial(qlearn.extract, states, actions), ["extract", rows], None),
        "fit": (partial(qlearn.fit, states, actions), ["fit", rows], None),
        "fit for log loss, with sizes": (
            partial(qlearn.fit, states, actions, objective="log_loss", sizes=True),
            ["fit", rows, "--objective", "log-loss", "--sizes"],
            None,
        ),
        "infer for a table": (
            partial(kb.act_many, states),
            ["infer", path, "--states", rows],
            None,
        ),
        "probabilities, one state": (
            lambda: sure.explain(state).shares,
            ["infer", folder / "sure.pl", *words, "--probabilities"],
            f"probability({term},_,_)",
        ),
        "probabilities, a table": (
            partial(sure.probabilities, states),
            ["infer", folder / "sure.pl", "--states", rows, "--probabilities"],
            None,
        ),
        "diff": (partial(kb.diff, revised), ["diff", path, other], None),
        "check": (partial(qlearn.score, kb, states, actions), ["check", path, rows], None),
        "lattice as a graph": (
            lambda: fresh().lattice(),
            ["lattice", path, "-o", f"{out}.dot"],
            "forall(exception_to(_,_),true)",
        ),
        "lattice as SVG": (
            lambda: fresh().draw(f"{out}.svg"),
            ["lattice", path, "-o", f"{out}.svg"],
            None,
        ),
        "lattice as a page": (
            lambda: fresh().draw(f"{out}.html"),
            ["lattice", path, "-o", f"{out}.html"],
            None,
        ),
    }


def on_formulas(rows: int, folder: Path) -> Features:
    states, _ = data.curved(rows)
    amounts = (np.abs(states[:, 0]) + states[:, 1] * (states[:, 2] > 0)).round(3)
    path, table = folder / "formulas.pl", folder / "amounts.csv"
    write_table(table, (states := states.round(3), amounts))
    (kb := qlearn.fit(states, amounts, target="quantity")).save(path)
    words = [f"{sensor}={value}" for sensor, value in zip(kb.sensors, states[0], strict=True)]
    return {
        "formulas: fit": (
            partial(qlearn.fit, states, amounts, target="quantity"),
            ["fit", table, "--action", "action", "--target", "quantity"],
            None,
        ),
        "formulas: infer": (
            partial(kb.infer, states[0]),
            ["infer", path, *words],
            f"infer([{','.join(words).replace('=', ' = ')}],_)",
        ),
        "formulas: check": (
            partial(qlearn.score, kb, states, amounts),
            ["check", path, table],
            None,
        ),
    }


def on_variables(lessons: int, task: str, parcels: int, folder: Path) -> Features:
    post, path = EXAMPLES / "post", folder / "post.pl"
    domain, tasks = post / "domain.pddl", sorted(post.glob("small-*.pddl"))
    (kb := qlearn.learn_pddl(domain, tasks).kb).save(path)
    facts = ["van-at(t0)", "empty"]
    for n in range(1, parcels + 1):
        facts += [f"road(t{n - 1},t{n})", f"at(p{n},t{n})", f"goal(at(p{n},t0))"]
    term = f"[{','.join(facts)}]"
    return {
        "variables: learn": (
            partial(qlearn.learn_pddl, domain, tasks[:lessons]),
            ["learn", domain, *tasks[:lessons]],
            None,
        ),
        "variables: plan": (
            partial(qlearn.plan, kb, domain, post / task),
            ["plan", path, domain, post / task],
            None,
        ),
        "variables: infer": (partial(kb.infer, facts), ["infer", path, *facts], f"infer({term},_)"),
        "variables: why not": (
            partial(kb.why_not, facts, "load"),
            ["why-not", path, "load", *facts],
            f"why_not({term},load(_,_),_)",
        ),
        "variables: verify": (
            partial(qlearn.verify, kb, [domain, tasks[lessons - 1]]),
            ["verify", path, domain, tasks[lessons - 1]],
            None,
        ),
    }


def in_a_world(env: str, folder: Path) -> Features:
    (kb := qlearn.learn(env).kb).save(path := folder / "world.pl")
    return {
        "learn": (partial(qlearn.learn, env), ["learn", env], None),
        "verify": (partial(qlearn.verify, kb, env), ["verify", path, "--env", env], None),
        "check in a world": (
            partial(qlearn.evaluate, kb, env, 100),
            ["check", path, "--env", env],
            None,
        ),
        "distil": (
            partial(qlearn.distil, kb, env, jobs=1),
            ["distil", path, env, "--jobs", 1],
            None,
        ),
        "compare": (
            partial(qlearn.compare, env, ["q", "rules"], runs=2, jobs=1),
            ["compare", env, "--agents", "q,rules", "--runs", 2, "--jobs", 1],
            None,
        ),
    }


def on_grids(side: int, runs: int, folder: Path) -> Features:
    cells = np.indices((side, side)).reshape(2, -1).T
    kb = qlearn.extract(cells, cells.max(axis=1) * 4 // side, ["x", "y"], effort="quick")
    kb.save(path := folder / "grid.pl")
    picture, paper = folder / "map.png", folder / "paper"  # a folder keeps the runs made in it
    return {
        "map": (partial(qlearn.draw_policy_map, kb, picture), ["map", path, "-o", picture], None),
        "reproduce": (
            partial(qlearn.reproduce, folder / "again", runs=runs, jobs=1),
            ["reproduce", "-o", paper, "--runs", runs, "--jobs", 1],
            None,
        ),
    }


def rows(small: Features, large: Features) -> Iterator[list[str]]:
    program = Path(sys.executable).with_name("qlearn")
    for name in small:
        jobs: list[Callable[[], object] | None] = []
        for call, words, goal in (small[name], large[name]):
            query = partial(command, "swipl", "-g", goal, "-t", "halt", words[1]) if goal else None
            jobs += [call, partial(command, program, *words), query]
        yield [name, *(least_time(job) if job else "-" for job in jobs)]


def features(folder: Path, *, large: bool) -> Features:
    states, q = data.taxi()
    return (
        on_labels(
            data.planted(12_000, seed=7, lowest=1) if large else (states, q.argmax(axis=1)), folder
        )
        | on_formulas(20_000 if large else 200, folder)
        | (
            on_variables(3, "large.pddl", 300, folder)
            if large
            else on_variables(1, "small-1.pddl", 3, folder)
        )
        | in_a_world("Taxi-v4" if large else "scenario2", folder)
        | (on_grids(50, 10, folder) if large else on_grids(8, 2, folder))
    )


if __name__ == "__main__":
    header = [
        f"{size}: {way}" for size in ("small", "large") for way in ("Python", "command", "swipl")
    ]
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        both = features(Path(one), large=False), features(Path(other), large=True)
        publish("interfaces", ["feature", *header], rows(*both))
