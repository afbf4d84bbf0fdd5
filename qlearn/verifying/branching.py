"""Taking each outcome of a draw in turn, where they can be listed."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from gymnasium.envs.toy_text.utils import categorical_sample

from ..worlds.grid import drawn
from .closed_loop import Unknown

T = TypeVar("T")


@dataclass(slots=True)
class _Draw:
    """The numbers that it can give, which are equally likely unless there are ``odds``."""

    numbers: Sequence[Any]
    odds: Sequence[float] = ()
    taken: int = 0

    def share(self) -> float:
        return self.odds[self.taken] if self.odds else 1 / len(self.numbers)


class Branching(np.random.Generator):
    """Stands in for the core's ``np_random``.

    It lists the outcomes of ``integers``, of ``choice``, and of the functions with which Gymnasium
    and qlearn draw from a table. Any other draw takes a real random number, which :class:`Draws`
    notices.
    """

    def __init__(self) -> None:
        super().__init__(np.random.PCG64(0))
        self._spare = np.random.default_rng(0)
        """It checks the arguments, and shapes the result, as NumPy does."""
        self._script: list[_Draw] = []
        self._done = self._room = 0

    def each(self, job: Callable[[], T], what: str, most: int) -> Iterator[tuple[float, T]]:
        """Run ``job`` once for each way that its draws can go; with the probability of each.

        There may be ``most`` ways. ``what`` names the job for the message if there are more.
        """
        script: list[_Draw] = []
        while True:
            self._script, self._done, self._room, share = script, 0, most, 1.0
            self._what = what
            result = job()
            for draw in script:
                share *= draw.share()
            yield share, result
            while script and script[-1].taken == len(script[-1].numbers) - 1:
                script.pop()
            if not script:
                return
            script[-1].taken += 1

    def _next(self, make: Callable[[], _Draw]) -> Any:
        """Code that draws again until it likes the result runs out of room too."""
        if self._done == len(self._script):
            self._script.append(make())
        draw, self._done = self._script[self._done], self._done + 1
        self._room //= len(draw.numbers)
        if not self._room:
            raise Unknown(f"its {self._what} draw random numbers")
        return draw.numbers[draw.taken]

    def random(self, *args: Any, **options: Any) -> Any:
        caller = sys._getframe(1)
        if caller.f_code is categorical_sample.__code__:
            return self._next(lambda: _middles(caller.f_locals["prob_n"]))
        if caller.f_code is drawn.__code__:
            return self._next(lambda: _middles([own[0] for own in caller.f_locals["outcomes"]]))
        return super().random(*args, **options)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        like = self._spare.integers(low, high, size, dtype, endpoint)
        bounds = np.broadcast(*((0, low) if high is None else (low, high)), like)
        ranges = (range(int(least), int(end) + endpoint) for least, end, _ in bounds)
        numbers = [self._next(partial(_Draw, own)) for own in ranges]
        if isinstance(like, np.ndarray):
            return np.array(numbers, like.dtype).reshape(like.shape)
        return type(like)(numbers[0])

    def choice(  # type: ignore[override]
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, **rest: Any
    ) -> Any:
        if p is None or size is not None:  # NumPy's own, which calls integers or really draws
            return super().choice(a, size, replace, p, **rest)
        places, certain = np.flatnonzero(p), np.zeros(len(p))
        certain[self._next(lambda: _Draw(places.tolist(), np.asarray(p)[places].tolist()))] = 1
        return self._spare.choice(a, None, replace, certain, **rest)


def _middles(odds: Any) -> _Draw:
    """Each outcome has a stretch of the numbers from 0 to 1, and its middle stands for it."""
    possible = (shares := np.asarray(odds, float))[shares > 0]
    return _Draw((possible.cumsum() - possible / 2).tolist(), possible.tolist())
