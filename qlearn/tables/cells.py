"""From the text of cells to values."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Collection, Iterable

from qlearn_bridge import InputError, KnowledgeBase, QlearnWarning, Range
from qlearn_bridge.values import Value, number, parse

Locate = Callable[[str], str]
"""Names the line and column in which a text first stands."""

# Full-width digits and signs, and the typographic minus.
_AS_ASCII = {ord(c) + 0xFEE0: c for c in "0123456789+-.,"} | {ord("\N{MINUS SIGN}"): "-"}
_NUMERAL = {
    ".": re.compile(
        r"[-+]?(?:[1-9]\d{0,2}(?:[, \xa0\u202f']\d{3})+|\d*)(?:\.\d*)?(?:[eE][-+]?\d+)?"
    ),
    ",": re.compile(
        r"[-+]?(?:[1-9]\d{0,2}(?:[. \xa0\u202f']\d{3})+|\d*)(?:,\d*)?(?:[eE][-+]?\d+)?"
    ),
}


def _number(text: str, decimal: str) -> int | float | None:
    if decimal == "." and (plain := number(text)) is not None:
        return plain
    text = text.translate(_AS_ASCII)
    if not _NUMERAL[decimal].fullmatch(text):
        return None
    return number(re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", "."))


def _numbers(texts: Iterable[str], decimal: str) -> dict[str, Value] | None:
    found: dict[str, Value] = {}
    for text in texts:
        if (value := _number(text, decimal)) is None:
            return None
        found[text] = value
    return found


def column_numbers(
    texts: Collection[str], decimal: str | None, separator: str, locate: Locate
) -> dict[str, Value] | None:
    """Each text's number, if all are numbers. Among numbers, NaN is a missing value."""
    texts = [text for text in texts if text.casefold() != "nan"] or texts
    if decimal:
        return _numbers(texts, decimal)
    with_point = _numbers(texts, ".")
    example = next((text for text in texts if "," in text), None)
    if example is None or (with_comma := _numbers(texts, ",")) is None:
        return with_point
    if with_point is not None or separator == ",":
        raise InputError(
            f"{locate(example)}: is the comma in {example!r} a decimal one? "
            "Say --decimal , or --decimal ."
        )
    return with_comma


def sensor_values(
    texts: Collection[str], decimal: str | None, separator: str, locate: Locate
) -> dict[str, Value]:
    """Numbers if all of a column's texts are, booleans if all are True or False, else the texts."""
    if (numbers := column_numbers(texts, decimal, separator, locate)) is not None:
        return numbers
    odd = [text for text in texts if _number(text, ".") is None and _number(text, ",") is None]
    if 0 < len(odd) <= 3 and len(texts) > 2 * len(odd) and not odd[0].isdigit():
        warnings.warn(
            f"{locate(odd[0])}: {odd[0]!r} is no number, so the whole column is read as text; "
            "--missing names a text that stands for a missing value",
            QlearnWarning,
            stacklevel=2,
        )
    return label_values(texts, locate, numbers=False)


def label_values(
    texts: Collection[str], locate: Locate, *, numbers: bool = True
) -> dict[str, Value]:
    """Labels become numbers or booleans only if all of them are then written as they were."""
    parsed = {text: parse(text) for text in texts}
    kinds = {type(value) for value in parsed.values()}
    if (kinds == {bool} or (numbers and kinds in ({int}, {float}))) and all(
        repr(value) == text for text, value in parsed.items()
    ):
        return parsed
    first: dict[str, str] = {}
    for text in texts:
        if len(text) > 1 and (other := first.setdefault(text.casefold(), text)) != text:
            warnings.warn(
                f"{locate(text)}: {text!r} and {other!r} differ only in letter case, and are "
                "read as two values",
                QlearnWarning,
                stacklevel=2,
            )
            break
    return {text: text for text in texts}


def known_values(kb: KnowledgeBase, sensor: str) -> list[Value]:
    """The sensor's listed values, and those in the rules."""
    domain = kb.domains.get(sensor)
    tests = (rule.premise[sensor] for rule in kb.rules if sensor in rule.premise)
    return [
        *(domain if isinstance(domain, tuple) else ()),
        *(t for t in tests if not isinstance(t, Range)),
    ]


def reader_like(known: Iterable[Value]) -> Callable[[str], Value]:
    """Reads a typed text as the known value that is written so, in any letter case."""
    labels = sorted(
        (v for v in known if isinstance(v, str | bool)), key=lambda v: isinstance(v, str)
    )
    exact = {str(value): value for value in labels}
    folded: dict[str, set[Value]] = {}
    for text, value in exact.items():
        folded.setdefault(text.casefold(), set()).add(value)

    def read(text: str) -> Value:
        if text in exact:
            return exact[text]
        close = folded.get(text.casefold(), set())
        return next(iter(close)) if len(close) == 1 else parse(text)

    return read
