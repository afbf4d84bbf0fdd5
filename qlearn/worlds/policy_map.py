"""The policy of a two-sensor knowledge base, cell by cell, and a run through it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from qlearn_bridge import InputError, LimitError

from ..files import PathLike
from ..knowledge.answers import State, state_text
from ..knowledge.rules import Rule
from ..knowledge.sensors import Domain, Span
from ..knowledge.values import Value, key, listing, spell
from ..knowledge_base import KnowledgeBase
from ..pictures.plots import check_plot, literal, new_figure, save_figure
from ..pictures.style import colour, tint
from .grid import GridWorld
from .making import EnvLike
from .world import World

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CELLS = 5000
_WINDOW = 24
"""The side of the part of a large map that is drawn around the end of a run."""
_RUN = "#c1121f"
_ARROWS = dict(
    zip(("north", "up", "south", "down", "east", "right", "west", "left"), "↑↑↓↓→→←←", strict=True)
)
_GROUND = {"#": "0.25", "~": "#9ecae1", "H": "0.25", "C": "0.25"}


def terrain(core: Any) -> dict[tuple[Value, ...], str]:
    """The marks of a grid's special cells, by state."""
    if isinstance(core, GridWorld):
        return {cell: mark for cell, mark in core.cells.items() if mark != "."}
    if hasattr(core, "nrow"):  # FrozenLake
        marks = {(r, c): m.decode() for r, row in enumerate(core.desc) for c, m in enumerate(row)}
        return {cell: mark for cell, mark in marks.items() if mark != "F"}
    if hasattr(core, "start_state_index"):  # CliffWalking
        return {(3, column): mark for column, mark in enumerate("S" + "C" * 10 + "G")}
    return {}


def draw_policy_map(
    kb: KnowledgeBase, path: PathLike, env: EnvLike = None, trace: Sequence[State] = ()
) -> None:
    """An arrow or action per cell, coloured and numbered by the rule that fires.

    With ``env``, its walls, water, start and goal are drawn too. ``trace`` is a run, such as a
    counterexample, to draw over the cells. With one, any sensors after the first two keep the
    values of its last state, and a large map is cut to the part around that state.
    """
    check_plot(path)
    kb._need_labels("a map")
    known, marks = kb.known_values(), {}
    if env is not None:
        world = World(env)
        if not kb.sensors_read <= set(world.sensors):
            raise InputError(f"the sensors of {world.name} are not {listing(kb.sensors)}")
        every = {name: _every(domain) for name, domain in world.sensing.domains.items()}
        fits = trace or math.prod(map(len, every.values())) <= MAX_CELLS
        known = {
            s: listed if listed and fits else known.get(s, listed) for s, listed in every.items()
        }
        marks = terrain(world.core)
    sensors = list(known)
    if len(sensors) < 2 or (len(sensors) > 2 and not trace):
        raise InputError(f"a policy map needs two sensors, and there are: {listing(sensors)}")
    if any(state.keys() != known.keys() for state in trace):
        raise InputError(f"each state of the trace needs the sensors {listing(sensors)}")
    rows_first = sensors[0] == "row"
    across, upward = sensors[1::-1] if rows_first else sensors[:2]
    xs, ys = known[across], known[upward]
    held = {name: trace[-1][name] for name in sensors[2:]}
    if trace:
        xs, ys = (_along(known[name], [at[name] for at in trace]) for name in (across, upward))
        if len(xs) * len(ys) > MAX_CELLS:
            xs, ys = _around(xs, trace[-1][across]), _around(ys, trace[-1][upward])
    ys = ys[:: -1 if rows_first else 1]
    if not 0 < len(xs) * len(ys) <= MAX_CELLS:
        raise LimitError(f"a policy map needs 1 to {MAX_CELLS:,} cells of known values")
    size = min(0.55, 14 / max(len(xs), len(ys)))
    figure = new_figure(len(xs) * size + 1, len(ys) * size + 1)
    axes = figure.subplots()
    cells = list(product(range(len(xs)), range(len(ys))))
    states = [{across: xs[x], upward: ys[y], **held} for x, y in cells]
    read = [{s: at[s] for s in kb.sensors if s in at} for at in states]
    explained = kb.explain_many(read, warn=False)
    numbers = {rule: number for number, rule in enumerate(kb.decision_list())}
    fills = {rule: tint(colour(place)) for place, rule in enumerate(kb.rules)}
    fired: dict[int, tuple[Rule, str]] = {}
    for (x, y), state, why in zip(cells, states, explained, strict=True):
        mark = marks.get((state[sensors[0]], state[sensors[1]]), "")
        if mark in ("", "S", "~") and why.winners:
            number = numbers[rule := min(why.winners, key=numbers.__getitem__)]
            fired[number] = rule, fills[rule]
            draw_cell(axes, x, y, mark, fills[rule])
            _draw_actions(axes, x, y, why.actions, number, size)
        else:
            draw_cell(axes, x, y, mark, "white")
    if trace:
        _draw_run(axes, [(_place(xs, at[across]), _place(ys, at[upward])) for at in trace], size)
    if held:
        axes.set_title(literal(f"where {state_text(held)}"), size=9)
    label_grid(axes, across, xs, upward, ys)
    _legend(axes, fired, len(trace))
    save_figure(figure, path)


def _every(domain: Domain) -> list[Value]:
    """A world's values of a sensor, if they can be listed."""
    if isinstance(domain, Span):
        return list(range(domain.low, domain.high + 1)) if domain.high - domain.low < 1e6 else []
    return list(domain or ())


def _along(known: list[Value], run: Sequence[Value]) -> list[Value]:
    return known if set(run) <= set(known) else sorted({*known, *run}, key=key)


def _around(values: list[Value], centre: Value) -> list[Value]:
    first = max(0, min(values.index(centre) - _WINDOW // 2, len(values) - _WINDOW))
    return values[first : first + _WINDOW]


def _place(values: list[Value], value: Value) -> float:
    """NaN, which breaks a line, outside the picture."""
    return values.index(value) if value in values else math.nan


def _draw_actions(
    axes: Axes, x: int, y: int, actions: Sequence[Value], rule: int, size: float
) -> None:
    text = "".join(_ARROWS.get(str(a).lower(), spell(a)[:5]) for a in actions[:2])
    points = size * (32 if len(text) < 3 else 15)
    write = partial(axes.text, in_layout=False)  # or each is measured for the picture's margins
    write(x, y, literal(text), ha="center", va="center", size=points)
    write(x + 0.44, y - 0.44, str(rule + 1), ha="right", size=size * 12, color="0.25")


def _draw_run(axes: Axes, cells: Sequence[tuple[float, float]], size: float) -> None:
    """A band from a dot in the first cell to a frame around the last, below the arrows."""
    from matplotlib.patches import Rectangle

    axes.plot(*zip(*cells, strict=True), color=_RUN, alpha=0.4, lw=size * 16, zorder=2)
    axes.plot(*cells[0], "o", color=_RUN, alpha=0.5, ms=size * 36, mew=0, zorder=2)
    corner = cells[-1][0] - 0.47, cells[-1][1] - 0.47
    axes.add_patch(Rectangle(corner, 0.94, 0.94, fill=False, ec=_RUN, lw=size * 5, zorder=4))


def draw_cell(axes: Axes, x: int, y: int, mark: str, fill: str) -> None:
    from matplotlib.patches import Rectangle

    solid = mark in _GROUND and (mark != "~" or fill == "white")
    face = _GROUND[mark] if solid else fill
    cell = Rectangle((x - 0.5, y - 0.5), 1, 1, fc=face, ec="0.75", lw=0.5, in_layout=False)
    axes.add_artist(cell)  # add_patch would work out the limits, which label_grid sets
    if mark == "~":
        axes.add_patch(
            Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, hatch="//", ec="#5a9fd4", lw=0)
        )
    elif mark == "G":
        axes.text(x, y, "G", ha="center", va="center", weight="bold", size=12)
    elif mark == "S":
        axes.text(x - 0.44, y + 0.44, "S", va="top", weight="bold", size=8)


def label_grid(
    axes: Axes, across: str, xs: Sequence[Value], upward: str, ys: Sequence[Value]
) -> None:
    axes.set(xlim=(-0.5, len(xs) - 0.5), ylim=(-0.5, len(ys) - 0.5), aspect="equal")
    for axis, name, values in ((axes.xaxis, across, xs), (axes.yaxis, upward, ys)):
        ticks = range(0, len(values), len(values) // 25 + 1)
        axis.set_ticks(ticks, [literal(spell(values[tick])) for tick in ticks], size=8)
        axis.set_label_text(literal(name))
    if any(len(spell(value)) > 4 for value in xs):
        axes.tick_params(axis="x", rotation=90)


def _legend(axes: Axes, fired: dict[int, tuple[Rule, str]], traced: int) -> None:
    from matplotlib.patches import Patch

    entries = [
        Patch(facecolor=fill, edgecolor="0.5", label=literal(f"{n + 1}  {rule}"))
        for n, (rule, fill) in sorted(fired.items())[:60]
    ]
    if traced:
        run = f"a run of {traced - 1:,} step{'s' * (traced != 2)}, from the dot to the frame"
        entries.insert(0, Patch(color=_RUN, alpha=0.5, label=run))
    axes.legend(
        handles=entries,
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
        frameon=False,
        ncols=len(entries) // 30 + 1,
        fontsize=9,
    )
    axes.figure.set_layout_engine("none")  # type: ignore[union-attr]
