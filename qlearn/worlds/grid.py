"""Grid worlds, the paper's two scenarios among them."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import Any, TypeVar

import gymnasium as gym

from qlearn_bridge import InputError, LimitError

from ..files import PathLike, naming, read_text

Cell = tuple[int, int]
Outcome = tuple[float, Cell, float, bool]
_Outcome = TypeVar("_Outcome", bound=tuple[Any, ...])

MOVES = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}
MAX_CELLS = 250_000
_MARKS = {mark: mark for mark in ".#~HSG"} | {"F": ".", "W": "~", "A": "S", "B": "G"}
_REWARDS = {".": -1.0, "S": -1.0, "~": -100.0, "G": 0.0}


def slips(slip: float) -> list[list[tuple[float, Cell]]]:
    """For each of MOVES, the chance of each move that it may turn into."""
    if not isinstance(slip, Real) or not 0 <= float(slip) < 1:
        raise InputError(f"slip must be at least 0 and below 1, not {slip!r}")
    return [
        [(1.0 - slip, (x, y))] + [(slip / 2, (y, x)), (slip / 2, (-y, -x))] * (slip > 0)
        for x, y in MOVES.values()
    ]


def drawn(outcomes: Sequence[_Outcome], env: gym.Env[Any, Any]) -> _Outcome:
    """One of ``outcomes``, each of which begins with its chance."""
    left = env.np_random.random() if len(outcomes) > 1 else 0.0
    for outcome in outcomes:
        if (left := left - outcome[0]) < 0:
            break
    return outcome


class GridWorld(gym.Env[Any, Any]):
    """A map of free cells ``.``, walls ``#``, water ``~``, holes ``H``, starts and goals.

    The last row is y=0. A step pays -1, -100 if it ends in water, and 0 if it ends on a goal,
    which ends the episode. A hole ends it too, and costs more than any dry way to the goal.
    A step into a wall or the border stays put. A move goes sideways with the chance ``slip``.
    """

    sensor_names = ("x", "y")
    action_names = tuple(MOVES)

    def __init__(self, rows: Sequence[str], slip: float = 0) -> None:
        self.width, self.height, self._slips = len(rows[0]), len(rows), slips(slip)
        if self.width * self.height > MAX_CELLS:
            raise LimitError(f"a map may have at most {MAX_CELLS:,} cells")
        sizes = gym.spaces.Discrete(self.width), gym.spaces.Discrete(self.height)
        self.observation_space = gym.spaces.Tuple(sizes)
        self.action_space = gym.spaces.Discrete(len(MOVES))
        self.max_steps = max(1000, 100 * self.width * self.height)
        self.redraw(rows)
        self._position = self.starts[0]

    def redraw(self, rows: Sequence[str]) -> None:
        """Change the map, as when water moves, to another of the same size."""
        if len(rows) != self.height or any(len(row) != self.width for row in rows):
            raise InputError(f"the map must be {self.width} x {self.height} cells")
        if other := set("".join(rows)) - _MARKS.keys():
            raise InputError(f"a map has no mark {min(other)!r}; use . # ~ H S G")
        rows = ["".join(map(_MARKS.__getitem__, row)) for row in rows]
        cells = {(x, y): mark for y, row in enumerate(rows[::-1]) for x, mark in enumerate(row)}
        for mark, name in (("S", "start"), ("G", "goal")):
            if mark not in cells.values():
                raise InputError(f"the map has no {name}: mark one cell {mark}")
        self.rows, self.cells = tuple(rows), cells
        self.starts = [cell for cell, mark in cells.items() if mark == "S"]
        self.P = self._table()
        """Transitions, laid out as in Gymnasium's toy-text worlds."""
        self._check_goals_in_reach()

    def _table(self) -> dict[Cell, list[Sequence[Outcome]]]:
        """Neighbours share the outcomes that lead to one cell, which keeps a large map small."""
        cells, hole = self.cells, -max(100.0, len(self.cells))
        free = [(cell, mark) for cell, mark in cells.items() if mark != "#"]
        arrivals = {
            share: {cell: (share, cell, _REWARDS.get(m, hole), m in "GH") for cell, m in free}
            for share in {share for share, _ in self._slips[0]}
        }

        def outcomes(cell: Cell, moves: list[tuple[float, Cell]]) -> Sequence[Outcome]:
            x, y = cell
            found = ((arrivals[share], (x + dx, y + dy)) for share, (dx, dy) in moves)
            return tuple([into.get(target) or into[cell] for into, target in found])

        return {cell: [outcomes(cell, moves) for moves in self._slips] for cell, _ in free}

    def _check_goals_in_reach(self) -> None:
        pending = [cell for cell, mark in self.cells.items() if mark == "G"]
        reached = set(pending)
        while pending:
            found = {outcomes[0][1] for outcomes in self.P[pending.pop()]} - reached
            reached |= found
            pending += [cell for cell in found if self.cells[cell] != "H"]
        for x, y in set(self.starts) - reached:
            raise InputError(f"walls or holes cut the start at x={x}, y={y} off from every goal")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Cell, dict[str, Any]]:
        super().reset(seed=seed)
        several = len(self.starts) > 1
        self._position = self.starts[self.np_random.integers(len(self.starts)) if several else 0]
        return self._position, {}

    def step(self, action: int) -> tuple[Cell, float, bool, bool, dict[str, Any]]:
        _, self._position, reward, terminated = drawn(self.P[self._position][action], self)
        return self._position, reward, terminated, False, {}


def scenario(number: int, width: int = 8, height: int = 6, slip: float = 0) -> GridWorld:
    """The paper's scenario 1, or scenario 2 with water between start and goal."""
    if width < 3 or height < 2 or width * height > MAX_CELLS:
        raise InputError(f"a scenario needs at least 3 x 2 cells, and at most {MAX_CELLS:,}")
    between = {1: ".", 2: "~"}[number] * (width - 2)
    return GridWorld(["." * width] * (height - 1) + [f"S{between}G"], slip)


def read_map(path: PathLike, slip: float = 0) -> GridWorld:
    """A map from a text file. Case, blank lines and separators between cells do not matter."""
    rows: list[str] = []
    for number, line in enumerate(read_text(path, 4 << 20).splitlines(), 1):
        marks = [mark for mark in line.upper() if not mark.isspace() and mark not in ',;"']
        if other := [mark for mark in marks if mark not in _MARKS]:
            raise InputError(
                f"{path}, line {number}: {other[0]!r} is no cell; a map has . or F (free), "
                "# (wall), ~ (water), H (hole), S (start) and G (goal)"
            )
        if marks and rows and len(marks) != len(rows[0]):
            raise InputError(
                f"{path}, line {number}: {len(marks)} cells, but the first row has {len(rows[0])}"
            )
        rows += ["".join(marks)] * bool(marks)
    with naming(path):
        if not rows:
            raise InputError("the map is empty")
        return GridWorld(rows, slip)
