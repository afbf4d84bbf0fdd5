"""What all plots share."""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING

from qlearn_bridge import InputError

from ..files import PathLike, check_writable, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_plot(path: PathLike) -> str:
    """The format that ``path`` names; fails if a plot could not be written there."""
    kind = Path(path).suffix.lower()[1:]
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    check_writable(path)
    return kind


def new_figure(width: float, height: float) -> Figure:
    """A figure that pyplot does not know of, so no window opens and no state is left."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def literal(text: str) -> str:
    """``text`` with no part taken for a formula."""
    return text.replace("$", r"\$")


def save_figure(figure: Figure, path: PathLike) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    data = io.BytesIO()
    figure.savefig(data, format=check_plot(path), dpi=130, bbox_inches="tight")
    write_atomically(path, data.getvalue())
