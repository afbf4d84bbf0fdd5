"""Weka's ARFF files, dense or sparse, as its specification describes them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial

import numpy as np
import pyarrow as pa

from qlearn_bridge import InputError

from ..knowledge.values import listing
from .source import Source, numbered_apart

_TOKEN = re.compile(r"""%.*|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,{}%'"][^\s,{}%]*|[{}'"]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_FIELDS = {
    "%Y": "y|yyyy",
    "%y": "yy",
    "%m": "MM?",
    "%b": "MMM",
    "%B": "MMMM+",
    "%d": "dd?",
    "%j": "D+",
    "%a": "E{1,3}",
    "%A": "EEEE+",
    "%H": "HH?",
    "%I": "hh?",
    "%p": "a+",
    "%M": "mm?",
    "%S": "ss?",
    "%f": "SSS",
    "%z": "Z+|X+",
}
"""Fields of strptime, and how Java's SimpleDateFormat writes them."""


@dataclass(frozen=True)
class _Attribute:
    """``read`` gives a value as a CSV would have it. A sparse row leaves out ``zero``."""

    name: str
    read: Callable[[str], str]
    zero: str | None
    is_label: bool = False


def read_arff(text: str) -> Source:
    attributes: list[_Attribute] | None = None
    declared: list[_Attribute] = []
    rows, weights, lines = [], [], []
    for line, tokens in _lines(text):
        try:
            if attributes:
                weights.append(_weight(tokens))
                rows.append(_row(tokens, attributes))
                lines.append(line)
            elif (keyword := tokens[0].lower()) == "@attribute" and len(tokens) > 2:
                declared.append(_attribute(*tokens[1:]))
            elif keyword == "@data" and declared:
                attributes = declared
            elif keyword != "@relation":
                raise ValueError("expected @attribute with a name and a type, and then @data")
        except (ValueError, OverflowError) as error:
            raise InputError(f"cannot be read as ARFF: line {line}: {error}") from None
    if not rows:
        raise InputError("there is a header, but no rows" if declared else "the file is empty")
    names, repeats = numbered_apart([attribute.name for attribute in declared])
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip(*rows, strict=True)]
    return Source(
        dict(zip(names, columns, strict=True)),
        True,
        lambda row: f"line {lines[row]}",
        labels=[name for name, each in zip(names, declared, strict=True) if each.is_label],
        conventions=["."],
        repeats=repeats,
        weights=None if set(weights) == {1} else np.array(weights),
    )


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """Commas, tabs and spaces all separate values, as they do for Weka."""
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        tokens = _TOKEN.findall(line)
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if tokens:
            yield number, tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    if len(token) == 1:
        raise ValueError("a quote is not closed")
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attribute(token: str, kind: str, *rest: str) -> _Attribute:
    name, kind = _unquoted(token), kind.lower()
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, _number, "0")
    if kind == "string":
        return _Attribute(name, str, None, True)
    if kind == "date":
        pattern = _unquoted(rest[0]) if rest else "yyyy-MM-dd'T'HH:mm:ss"
        return _Attribute(name, partial(_moment, _strptime_format(pattern)), "1970-01-01")
    if kind == "{" and "}" in rest[1:]:
        labels = dict.fromkeys(map(_unquoted, rest[: rest.index("}")]))
        return _Attribute(name, partial(_label, labels), next(iter(labels), None), True)
    raise ValueError(f"{name!r} is {kind}, and not numeric, nominal, string or date")


def _number(text: str) -> str:
    return repr(float(text)).removesuffix(".0")


def _label(labels: dict[str, None], text: str) -> str:
    if text not in labels:
        raise ValueError(f"{text!r} is not among the declared values {listing(labels, 10)}")
    return text


def _strptime_format(pattern: str) -> str:
    def translated(part: re.Match[str]) -> str:
        if not part[1]:
            return (part[0].strip("'") or "'").replace("%", "%%")
        for field, letters in _FIELDS.items():
            if re.fullmatch(letters, part[0]):
                return field
        raise ValueError(f"{part[0]!r} in the date format {pattern!r} is not supported")

    return re.sub(r"([A-Za-z])\1*|'[^']*'|%", translated, pattern)


def _moment(form: str, text: str) -> str:
    try:
        moment = datetime.strptime(text, form)
    except re.error:
        raise ValueError("the date format has a field twice") from None
    if "%y" in form:  # Java takes the year that is at most 20 ahead
        latest = date.today().year + 20
        moment = moment.replace(year=latest - (latest - moment.year) % 100)
    elif "%Y" not in form and not re.search("%[mbBdj]", form):
        return (moment.astimezone(UTC) if moment.tzinfo else moment).time().isoformat()
    return moment.isoformat()


def _weight(tokens: list[str]) -> float:
    """Takes a row's weight, as in ``{5}``, off its end."""
    if len(tokens) < 4 or tokens[-3] != "{" or tokens[-1] != "}":
        return 1
    if not 0 <= (weight := float(tokens[-2])) < math.inf:
        raise ValueError(f"a weight must be at least 0, not {tokens[-2]}")
    del tokens[-3:]
    return weight


def _row(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    if tokens[0] == "{":
        return _sparse_row(tokens, attributes)
    if len(tokens) != len(attributes):
        raise ValueError(
            f"{len(tokens)} values for {len(attributes)} attributes; "
            "quote a value with spaces, and write a missing one as ?"
        )
    return list(map(_cell, attributes, tokens))


def _cell(attribute: _Attribute, token: str) -> str:
    return "" if token == "?" else attribute.read(_unquoted(token))


def _sparse_row(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    places = range(len(attributes))
    pairs = list(zip(tokens[1:-1:2], tokens[2:-1:2], strict=False))
    given = {int(index): token for index, token in pairs if index.isdigit()}
    if (
        tokens[-1] != "}"
        or len(tokens) != 2 * len(given) + 2
        or max(given, default=0) not in places
    ):
        raise ValueError(f"a sparse row has pairs of an index up to {places[-1]} and a value")
    cells = [attribute.zero for attribute in attributes]
    for place, token in given.items():
        cells[place] = _cell(attributes[place], token)
    if None in cells:
        name = attributes[cells.index(None)].name
        raise ValueError(f"the string {name!r} is left out, so its value is lost")
    return cells  # type: ignore[return-value]
