"""The learning curve."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..files import PathLike
from ..pictures.plots import new_figure, save_figure
from ..pictures.style import COLOURS
from .history import Event

_MARKS = {
    "switch": ("switched to rules", "^", COLOURS[2]),
    "extract": ("extracted again", "o", COLOURS[0]),
    "give up": ("gave rules up", "x", COLOURS[3]),
}


def draw_curve(returns: Sequence[float], history: Sequence[Event], path: PathLike) -> None:
    figure = new_figure(7, 4.2)
    curve, events = figure.subplots(2, sharex=True, height_ratios=[4, 1])
    episodes = np.arange(1, len(returns) + 1)
    window = len(returns) // 50
    curve.plot(episodes, returns, color="0.8" if window > 1 else "0.2", lw=1, label="each episode")
    if window > 1:
        means = np.convolve(returns, np.full(window, 1 / window), "valid")
        curve.plot(episodes[window - 1 :], means, color="0.1", label=f"mean of {window}")
        curve.legend(frameon=False, loc="lower right")
    if np.ptp(returns) > 30 * max(abs(float(np.median(returns))), 1):
        curve.set_yscale("symlog")
    curve.set_ylabel("return, exploration included")
    for row, (kind, (_, marker, colour)) in enumerate(_MARKS.items()):
        times = [event.episode for event in history if event.kind == kind]
        events.plot(times, [row] * len(times), marker, color=colour)
    events.set_yticks(range(len(_MARKS)), [label for label, _, _ in _MARKS.values()])
    events.set(xlabel="episode", ylim=(len(_MARKS) - 0.4, -0.6))
    events.locator_params(axis="x", integer=True)
    save_figure(figure, path)
