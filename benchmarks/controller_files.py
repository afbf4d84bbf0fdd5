"""Controllers made by SCOTS and Storm, as states and their permitted actions."""

from __future__ import annotations

import json
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Controller = tuple[dict[str, NDArray[Any]], NDArray[np.bool_]]
"""The sensors' columns, and whether each action is permitted in each state."""


def read(path: Path) -> Controller:
    """From a zip file that holds one .scs or .storm.json file."""
    with zipfile.ZipFile(path) as archive:
        name = next(n for n in archive.namelist() if n.endswith((".scs", ".storm.json")))
        text = archive.read(name).decode()
    return _scots(text) if name.endswith(".scs") else _storm(json.loads(text))


def _scots(text: str) -> Controller:
    blocks = re.findall(r"#BEGIN:[^\n]*\n(.*?)#END", text, re.DOTALL)
    step, low, high = (np.array(block.split(), float) for block in blocks[:3])
    rows = [list(map(int, line.split())) for line in blocks[-1].splitlines()]
    shape = np.rint((high - low) / step).astype(int) + 1
    cells = np.unravel_index([row[0] for row in rows], shape, order="F")
    states = {f"x{i + 1}": np.round(low[i] + own * step[i], 9) for i, own in enumerate(cells)}
    return states, _permitted([row[1:] for row in rows])


def _storm(entries: list[Any]) -> Controller:
    """An action is a distinct origin; a state whose choice has none is left out."""
    kept = [own for own in entries if "origin" in own["c"][0]]
    states = {name: np.array([own["s"][name] for own in kept]) for name in kept[0]["s"]}
    return states, _permitted([[json.dumps(c["origin"]) for c in own["c"]] for own in kept])


def _permitted(choices: list[list[Any]]) -> NDArray[np.bool_]:
    numbers = {a: i for i, a in enumerate(sorted({a for own in choices for a in own}))}
    permitted = np.zeros((len(choices), len(numbers)), bool)
    for row, own in enumerate(choices):
        permitted[row, [numbers[action] for action in own]] = True
    return permitted
