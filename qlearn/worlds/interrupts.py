"""Ctrl-C while an environment runs.

An environment may swallow the KeyboardInterrupt: by a bare ``except``, or inside NumPy, which
drops it while making a string scalar, as Blackjack does at each reset.
"""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import TypeVar

_T = TypeVar("_T")


def interruptibly(items: Iterable[_T]) -> Iterator[_T]:
    """``items``, for a loop over episodes. An interrupt that its body lost is raised again.

    Use it in a ``for`` statement: the traceback of a comprehension would keep it alive.
    """
    handler, raised = signal.getsignal(signal.SIGINT), list[BaseException]()
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield from items  # here a signal raises nothing
        return

    def note(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException as error:
            raised.append(error)
            raise

    try:
        signal.signal(signal.SIGINT, note)
        for item in items:
            yield item
            if raised:
                raise raised[0]
    finally:
        signal.signal(signal.SIGINT, handler)
