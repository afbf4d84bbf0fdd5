"""The cells of a decision table: DMN's unary tests, and the like of them as people type it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from qlearn_bridge import InputError

from ..knowledge.conditions import Range
from ..knowledge.notation import Notation, spelt_values, stripped
from ..knowledge.values import clock_text, key
from .intervals import Cell, Interval

ANY_MARKS = ("-", "*", "\N{EN DASH}", "\N{EM DASH}", "any", "Any", "ANY", "don't care")
SIGN_OF_TEST = r'^(?:[<>≤≥≠\[\]("]|!=|=[<>]|(?i:not ?\(|between )|[a-z?] ?[<>≤≥])|\d ?(?:\.\.|<|≤)'
"""Some cell of a column of tests has this."""

_OTHERWISE = ("", "else", "otherwise")
_SIGNS = {"≤": "<=", "≥": ">=", "=<": "<=", "=>": ">=", "≠": "!=", "<>": "!=", "…": ".."}
_BOUND = r"[^<>=\[\]()]*?\d[^<>=\[\]()]*?"
_LOW, _HIGH, _NAME = rf"(?P<low>{_BOUND})", rf"(?P<high>{_BOUND})", r"(?:[^\W\d]\w*|\?)"
_FORMS = [
    rf"(?P<opens>[\[\](]) *{_LOW} *(?:\.\.|;|, ) *{_HIGH} *(?P<closes>[\[\])])",
    rf"(?P<opens>[\[\](]) *{_LOW},{_HIGH} *(?P<closes>[\[\])])",
    rf"{_LOW} *(?<!\.)\.\.(?!\.) *{_HIGH}",
    rf"between {_LOW} and {_HIGH}",
    rf"{_NAME}? *(?P<opens>>=?) *{_LOW} *(?:and|&&?) *{_NAME}? *(?P<closes><=?) *{_HIGH}",
    rf"{_LOW} *(?P<opens><=?) *{_NAME} *(?P<closes><=?) *{_HIGH}",
    rf"{_NAME}? *(?P<opens>>=?) *{_LOW}",
    rf"{_NAME}? *(?P<closes><=?) *{_HIGH}",
]
_AMOUNT = r"-?[^-\s\w]?\d[\d.,:]*%?"
_BANDS = [
    rf"(?P<low>{_AMOUNT}) *(?:-|\N{{EN DASH}}|to) *(?P<high>{_AMOUNT})",
    rf"(?P<low>{_AMOUNT}) *\+",
]
"""As often the names of classes, such as the ages 30-39."""
_UNIT = re.compile(
    r"(?<=\d) ?(?!(?i:[ap]m|k|bn|mio|million|and)\b|M\b)"
    r"(°[CF]?|[^\W\d_]+(?:/\w+)?)(?=$|[\[\])]| ?\.\.)"
)
"""A word after a number, which does not change it as the K of 50K does."""
_QUOTED = r'"[^"]*"'
_ITEM = re.compile(
    rf" *({_QUOTED}|[\[\](][^\[\]()]+[\[\])]|(?:[^,]|(?<=\d),(?=\d{{3}}(?!\d)))+) *(?:,|$)"
)


def means_any(text: str) -> bool:
    return text in ANY_MARKS or text.lower() in _OTHERWISE


def label_cell(text: str) -> Cell:
    """Such as ``gold``, ``"gold", "silver"`` or ``not(gold)``."""
    inner, negated = _without_negation(text)
    items = re.findall(rf" *({_QUOTED}|(?:\([^()]*\)|[^,])+)", inner)
    return Cell(tuple(item.strip().strip('"') for item in items), negated)


def measured_cells(
    texts: list[str], notation: Notation, place: Callable[[str], str]
) -> dict[str, Cell]:
    """Those of ``texts`` that test a number, a date or a time. Their bounds are read together."""
    units = {unit for text in texts for unit in _UNIT.findall(text)}
    bare = {text: _UNIT.sub("", text) if len(units) == 1 else text for text in texts}
    spelt = {text: _spelt_cell(bare[text], notation.expects_point) for text in texts}
    if units and not any(cell.has_range for cell in spelt.values()):
        return {}
    origin = {end: text for text, cell in spelt.items() for end in _ends(cell)}
    survey = notation.survey(stripped(list(origin)))
    if survey is None:
        return {}
    read = spelt_values(survey, notation.choose(survey, lambda end: place(origin[end])))
    values = {
        end: int(value) if isinstance(value, float) and value.is_integer() else value
        for end, value in zip(origin, read, strict=True)
        if not isinstance(value, str | bool | None)
    }
    cells = {}
    for text, cell in spelt.items():
        with suppress(KeyError, InputError):
            options = tuple(part for each in cell.options for part in _valued(each, values))
            cells[text] = replace(cell, options=options)
    return cells


def _without_negation(text: str) -> tuple[str, bool]:
    found = re.fullmatch(r"(?i)not ?\((.+)\)|(?:!=|<>|≠) *(.+)", text)
    return (found[1] or found[2], True) if found else (text, False)


def _spelt_cell(text: str, commas_separate: bool) -> Cell:
    """With the bounds still as text."""
    text = re.sub(r'(?i)(?:date and time|date|time)\("([^"]*)"\)|@"([^"]*)"', r"\1\2", text)
    text = re.sub("|".join(_SIGNS), lambda sign: _SIGNS[sign[0]], text)
    text, negated = _without_negation(text)
    if not commas_separate:  # hidden from _ITEM
        text = re.sub(r"(?<=\d),(?=\d)", "\0", text)
    items = [item.strip().replace("\0", ",") for item in _ITEM.findall(text)]
    is_band = any(re.fullmatch(form, item) for form in _BANDS for item in items)
    return Cell(tuple(map(_interval, items)), negated, is_band)


def _interval(text: str) -> Interval:
    infinite = r"[-+]?(?i:inf|infinity|∞)"
    text = re.sub(rf"^[\[\](] *{infinite} *(?:\.\.|[;,])(.*)([\[\])])$", _below, text)
    text = re.sub(rf"^([\[\](])(.*?)(?:\.\.|[;,]) *{infinite} *[\[\])]$", _above, text)
    for form in (*_FORMS, *_BANDS):
        if found := re.fullmatch(form, text, re.IGNORECASE):
            part = found.groupdict().get
            return Interval(
                part("low"),
                part("high"),
                part("opens") in (None, "[", ">=", "<="),
                part("closes") in (None, "]", "<="),
            )
    value = text.lstrip("= ")
    return Interval(value, value)


def _below(found: re.Match[str]) -> str:
    return ("<=" if found[2] == "]" else "<") + found[1]


def _above(found: re.Match[str]) -> str:
    return (">=" if found[1] == "[" else ">") + found[2]


def _ends(cell: Cell) -> list[str]:
    return [end for each in cell.options for end in (each.low, each.high) if end is not None]


def _valued(spelt: Interval, values: dict[str, Any]) -> Iterator[Interval]:
    low: Any = None if spelt.low is None else values[spelt.low]
    high: Any = None if spelt.high in (None, "24:00") else values[spelt.high]
    interval = replace(spelt, low=low, high=high)
    if clock_text(low) and clock_text(high) and key(low) > key(high):  # across midnight
        yield from (replace(interval, high=None), replace(interval, low=None))
    else:
        Range(low, high, spelt.includes_low, spelt.includes_high)  # refuses an empty one
        yield interval
