"""Each feature through Python, the command line and the Prolog shell, at two sizes."""

from __future__ import annotations

import csv
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import data
from report import duration, publish, timed

import qlearn


def command(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True, capture_output=True, stdin=subprocess.DEVNULL)


def measure(table: data.Table, folder: Path) -> tuple[int, dict[str, list[str]]]:
    states, actions = table
    kb = qlearn.extract(states, actions, effort="quick", categorical=True)
    path, other, rows = folder / "kb.pl", folder / "other.pl", folder / "table.csv"
    state, action = dict(zip(kb.sensors, states[0].tolist(), strict=True)), kb.act(states[0])
    rival = next(a for a in kb.actions if a != action)
    kb.save(path)
    (revised := kb.revise(state, rival)).save(other)
    with rows.open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                [*kb.sensors, "action"],
                *([*s, a] for s, a in zip(states.tolist(), actions.tolist(), strict=True)),
            ]
        )
    words = [f"{sensor}={value}" for sensor, value in state.items()]
    term, out = f"[{','.join(words)}]", folder / "out"
    fresh = partial(qlearn.KnowledgeBase, kb.domains, kb.actions, kb.rules, kb.about, kb.types)
    features: dict[str, tuple[Callable[[], object] | None, list[object], str | None]] = {
        "start-up": (None, ["--help"], "true"),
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
        **{
            f"export as {kind}": (
                partial(kb.save, f"{out}.{kind}"),
                ["convert", path, f"{out}.{kind}"],
                None,
            )
            for kind in ("py", "c", "sql")
        },
        "fit": (partial(qlearn.fit, states, actions), ["fit", rows], None),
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
    times = {}
    for name, (python, arguments, goal) in features.items():
        jobs = [
            python,
            partial(command, Path(sys.executable).with_name("qlearn"), *arguments),
            goal and partial(command, "swipl", "-g", goal, "-t", "halt", path),
        ]
        times[name] = [
            duration(timed(job, 1 if name == "fit" else 3)[0]) if job else "-" for job in jobs
        ]
    return len(kb), times


if __name__ == "__main__":
    states, q = data.taxi()
    with tempfile.TemporaryDirectory() as folder:
        results = [
            measure(table, Path(folder))
            for table in ((states, q.argmax(axis=1)), data.planted(12_000, seed=7, lowest=1))
        ]
        learning = timed(
            partial(command, Path(sys.executable).with_name("qlearn"), "learn", "scenario2"), 5
        )[0]
    header = [
        f"{count} rules: {way}" for count, _ in results for way in ("Python", "command", "swipl")
    ]
    lines = [
        [name, *(cell for _, times in results for cell in times[name])] for name in results[0][1]
    ]
    lines.append(["`learn scenario2`", "-", duration(learning), *"----"])
    publish("interfaces", ["feature", *header], lines)
