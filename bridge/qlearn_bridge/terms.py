"""Prolog terms as Python sees them, and their form on the wire (see wire.pl)."""

from __future__ import annotations

import io
import json
from datetime import date, datetime, timedelta
from fractions import Fraction
from typing import Any


class Term:
    """A compound term. ``bytes`` among its arguments are sets, the highest byte first."""

    __slots__ = ("args", "name")

    def __init__(self, name: str, *args: Any) -> None:
        self.name = name
        self.args = args

    def __repr__(self) -> str:
        return f"{self.name}{self.args!r}"


def encode(term: Term) -> tuple[bytes, list[bytes]]:
    """The request's text, and the sets that travel beside it."""
    blobs: list[bytes] = []

    def compound(item: Term | Fraction | date | bytes) -> dict[str, Any]:
        if isinstance(item, Term):
            return {item.name: item.args}
        if isinstance(item, Fraction):
            return {"rdiv": (item.numerator, item.denominator)}
        if isinstance(item, datetime):
            micros = 1_000_000 * item.second + item.microsecond
            return {
                "date": (*item.timetuple()[:5], micros / 1e6 if item.microsecond else item.second)
            }
        if isinstance(item, date):
            return {"date": item.timetuple()[:3]}
        blobs.append(item)
        return {"set": (len(blobs),)}

    return json.dumps(term, default=compound, ensure_ascii=False, allow_nan=False).encode(), blobs


def decode(reply: bytes) -> Any:
    rest = io.BytesIO(reply)

    def compound(item: dict[str, Any]) -> Any:
        ((name, args),) = item.items()
        if name == "text":
            return "".join(map(chr, args))
        if name == "utf8":
            return rest.read(args).decode()
        if name == "rdiv":
            return Fraction(*args)
        if name == "date":
            return date(*args) if len(args) == 3 else datetime(*args[:5]) + timedelta(0, args[5])
        return rest.read(args) if name == "set" else Term(name, *args)

    return json.loads(rest.readline(), object_hook=compound)
