"""The policy of a two-sensor knowledge base, cell by cell."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

from qlearn_bridge import InputError, LimitError

from ..files import PathLike
from ..knowledge.values import Value, listing, spell
from ..knowledge_base import KnowledgeBase
from ..pictures.plots import check_plot, literal, new_figure, save_figure
from ..pictures.style import colour, tint
from .grid import GridWorld
from .making import EnvLike
from .world import World

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CELLS = 5000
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


def draw_policy_map(kb: KnowledgeBase, path: PathLike, env: EnvLike = None) -> None:
    """An arrow or action per cell, coloured and numbered by the rule that fires.

    With ``env``, its walls, water, start and goal are drawn too.
    """
    check_plot(path)
    if len(kb.sensors) != 2:
        raise InputError(f"a policy map needs two sensors, and there are: {listing(kb.sensors)}")
    known, marks = kb.known_values(), {}
    if env is not None:
        world = World(env)
        if world.sensors != kb.sensors:
            raise InputError(f"the sensors of {world.name} are not {listing(kb.sensors)}")
        marks = terrain(world.core)
    rows_first = kb.sensors[0] == "row"
    across, upward = kb.sensors[::-1] if rows_first else kb.sensors
    xs, ys = known[across], known[upward][:: -1 if rows_first else 1]
    if not 0 < len(xs) * len(ys) <= MAX_CELLS:
        raise LimitError(f"a policy map needs 1 to {MAX_CELLS:,} cells of known values")
    size = min(0.55, 14 / max(len(xs), len(ys)))
    figure = new_figure(len(xs) * size + 1, len(ys) * size + 1)
    axes = figure.subplots()
    cells = list(product(range(len(xs)), range(len(ys))))
    numbers = {rule: number for number, rule in enumerate(kb.rules)}
    fired = set()
    for (x, y), why in zip(
        cells, kb.explain_many({across: xs[x], upward: ys[y]} for x, y in cells), strict=True
    ):
        mark = marks.get(tuple(why.state.values()), "")
        if mark in ("", "S", "~") and why.winners:
            fired.add(number := numbers[why.winners[0]])
            text = "".join(_ARROWS.get(str(a).lower(), spell(a)[:5]) for a in why.actions[:2])
            draw_cell(axes, x, y, mark, tint(colour(number)))
            axes.text(
                x,
                y,
                literal(text),
                ha="center",
                va="center",
                size=size * (32 if len(text) < 3 else 15),
            )
            axes.text(x + 0.44, y - 0.44, str(number + 1), ha="right", size=size * 12, color="0.25")
        else:
            draw_cell(axes, x, y, mark, "white")
    label_grid(axes, across, xs, upward, ys)
    _legend(axes, kb, sorted(fired))
    save_figure(figure, path)


def draw_cell(axes: Axes, x: int, y: int, mark: str, fill: str) -> None:
    from matplotlib.patches import Rectangle

    solid = mark in _GROUND and (mark != "~" or fill == "white")
    face = _GROUND[mark] if solid else fill
    axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=face, edgecolor="0.75", lw=0.5))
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


def _legend(axes: Axes, kb: KnowledgeBase, fired: Sequence[int]) -> None:
    from matplotlib.patches import Patch

    entries = [
        Patch(facecolor=tint(colour(n)), edgecolor="0.5", label=literal(f"{n + 1}  {kb.rules[n]}"))
        for n in fired[:60]
    ]
    axes.legend(
        handles=entries,
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
        frameon=False,
        ncols=len(entries) // 30 + 1,
        fontsize=9,
    )
    axes.figure.set_layout_engine("none")  # type: ignore[union-attr]
