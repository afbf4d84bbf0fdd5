"""A column of labels whose file says in which order they stand."""

from __future__ import annotations

from typing import Any

from ..knowledge.columns import Stored


class Ordered(Stored):
    def __init__(self, items: list[Any], name: str, order: list[Any]) -> None:
        super().__init__(items, name=name)
        self.order = order
