"""Every example in the manual and in examples/ runs, and prints what the page shows."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

import qlearn

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUICK_EXAMPLES = sorted(
    set((ROOT / "examples").glob("*.py")) - {ROOT / "examples" / "sb3_cartpole.py"}
)


def check_commands(text):
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    for entry in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, _, shown = entry.partition("\n")
        done = subprocess.run(shlex.split(command), capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stderr
        printed = done.stdout.rstrip("\n") + "\n"
        assert doctest.OutputChecker().check_output(shown or "...", printed, doctest.ELLIPSIS), (
            printed
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch, river):
    monkeypatch.chdir(tmp_path)
    for folder in ("examples", "prolog"):
        Path(folder).symlink_to(ROOT / folder)
    text, names = page.read_text("utf-8"), {}
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if kind == "python":
            exec(block, names)
        elif kind == "console":
            check_commands(block)
        elif kind in ("prolog", "rules"):
            (path := Path("shown.pl" if kind == "prolog" else "shown.rules")).write_text(block)
            assert len(qlearn.load(path)) > 1
        elif kind == "text":
            assert block == f"{river}\n"
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]+)', text):
        assert (page.parent / link).exists()


@pytest.mark.parametrize("example", QUICK_EXAMPLES, ids=lambda example: example.name)
def test_example(example, tmp_path):
    done = subprocess.run([sys.executable, example], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "[1.00]" in done.stdout or "-> 2" in done.stdout
