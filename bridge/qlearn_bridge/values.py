"""The values that sensors and actions may have, and how they are spelt."""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from .errors import InputError

Value = bool | int | float | str

_WORD = re.compile(r"[^\W\d]\w*(?:[-./]\w+)*")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_RESERVED = {"True", "False", "true", "and"}
_HUGE = 10**300


def plain(value: Any) -> Value | None:
    """``value`` as a built-in type; None if it is missing (None, NaN or pandas' NA)."""
    if hasattr(value, "dtype") and getattr(value, "shape", None) == ():
        if value.dtype.kind in "mM":
            raise _unusable(value)
        value = float(value) if value.dtype.kind == "f" else value.item()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        if abs(value) >= _HUGE:
            raise InputError("integers of more than 300 digits cannot be used")
        return int(value)
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if isinstance(value, str):
        try:
            return value.encode().decode()
        except UnicodeEncodeError:
            raise InputError(f"{value!r} is not valid Unicode text") from None
    raise _unusable(value)


def _unusable(value: object) -> InputError:
    return InputError(
        f"values and actions must be text, numbers or booleans, not {type(value).__name__}"
    )


def storable(value: Any, what: str) -> Value:
    """``value`` as a rule can hold it: neither missing nor infinite."""
    if (own := plain(value)) is None or own in (math.inf, -math.inf):
        raise InputError(f"{what} cannot be {value!r}")
    return own


def finite(value: Value) -> Value:
    """Infinity as the largest float, which every range treats alike."""
    if isinstance(value, float) and math.isinf(value):
        return math.copysign(sys.float_info.max, value)
    return value


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def key(value: Value) -> tuple[int, Any]:
    """Sorts values of any kinds, and tells ``True`` from ``1`` as ``==`` does not."""
    return (1 if isinstance(value, bool) else 2 if isinstance(value, str) else 0, value)


def spell(value: Value) -> str:
    """``value`` as rule text has it: text is quoted unless it is a plain word."""
    if not isinstance(value, str):
        return repr(value)
    if _WORD.fullmatch(value) and value not in _RESERVED:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return "".join(
        c if c.isprintable() else f"\\u{ord(c):04x}" if c <= "\uffff" else json.dumps(c)[1:-1]
        for c in quoted
    )


def number(text: str) -> int | float | None:
    """The finite number that ``text`` spells, if any. ``007`` is a label, not a number."""
    if len(text) > 300 or not _NUMBER.fullmatch(text) or re.match(r"[-+]?0\d", text):
        return None
    if text.lstrip("+-").isdigit():
        return int(text)
    return value if math.isfinite(value := float(text)) else None


def parse(text: str) -> Value:
    """An unquoted word as a number, a boolean or text."""
    if text in ("True", "False"):
        return text == "True"
    return text if (value := number(text)) is None else value


def unknown(kind: str, name: object, known: Iterable[Value]) -> InputError:
    """The error for a name that is not among ``known``."""
    names = {str(each).casefold(): each for each in known}
    close = get_close_matches(str(name).casefold(), names, n=1)
    hint = f" (did you mean {names[close[0]]!r}?)" if close else ""
    return InputError(f"unknown {kind} {name!r}{hint}; the {kind}s are {listing(known)}")


def wrong_length(length: int, sensors: Sequence[str]) -> InputError:
    return InputError(
        f"a state has {length} values, but there are {len(sensors)} sensors: {listing(sensors)}"
    )


def listing(values: Iterable[Value], most: int = 60) -> str:
    spelt = [spell(value) for value in values]
    return ", ".join(spelt[:most] + ["..."] * (len(spelt) > most)) or "none"
