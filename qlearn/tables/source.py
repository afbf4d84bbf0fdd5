"""What the readers of all table files share: the options, and columns that are not yet typed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from qlearn_bridge import InputError

from ..knowledge.values import unknown

if TYPE_CHECKING:
    from .permitted import Permitted

MAX_BYTES = 1 << 30
SPACES = " "


@dataclass(frozen=True)
class Dialect:
    """How a file is written. None leaves it to be seen from the file.

    ``missing`` texts stand for a missing value, and ``any`` texts for every value of a column.
    """

    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    missing: Collection[str] = ()
    dates: str | None = None
    any: Collection[str] = ()
    sheet: str | None = None

    def __post_init__(self) -> None:
        mark = self.separator
        if mark is not None and (len(mark) != 1 or mark in '"\r\n\0' or not mark.isascii()):
            raise InputError(f"the separator must be one ASCII character, not {mark!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark must be . or , and not {self.decimal!r}")
        if self.dates not in (None, *(orders := ("day-first", "month-first"))):
            raise unknown("date order", self.dates, orders)
        for name in ("missing", "any"):
            if isinstance(text := getattr(self, name), str):
                object.__setattr__(self, name, [text])


@dataclass(frozen=True)
class Source:
    """Each column is Arrow text or, where the format has types of its own, values.

    ``place`` names a row for a message. ``labels`` are the columns that the file declares as
    such, and ``conventions`` those of notation.py that the format itself follows.

    A controller's file has the ``permitted`` actions apart from the columns, or else a row for
    each of them, in the columns ``action_parts``.
    """

    columns: dict[str, Any]
    named: bool
    place: Callable[[int], str]
    separator: str = ","
    labels: Collection[str] = ()
    conventions: Collection[str] = ()
    permitted: Permitted | None = None
    action_parts: Sequence[str] = ()

    @property
    def is_controller(self) -> bool:
        return self.permitted is not None or bool(self.action_parts)

    def column(self, name: str, *, required: bool = True) -> str | None:
        """The column so named, in any letter case."""
        close = [own for own in self.columns if own.casefold() == name.casefold()]
        found = name if name in self.columns else close[0] if len(close) == 1 else None
        if found is None and required:
            raise unknown("column", name, self.columns)
        return found
