"""Reading a column of dates, months or times of day."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .numerals import Found
from .values import CLOCK_DAY

ORDERS = ("day-first", "month-first")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR = r"(?:19|20)\d\d"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d",
    r"\d\d?(?:st|nd|rd|th|\.)?[- /][A-Za-z]{3,9}\.?,?[- /](?:\d{4}|\d\d)",
    r"[A-Za-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}",
)
_MONTHS = (
    rf"(?i:{_MONTH})(?:,?[- /]?{_YEAR}|(?:-| ?')\d\d)|{_YEAR}[- /](?i:{_MONTH})",
    rf"{_YEAR}[-/](?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/]{_YEAR}",
    rf"{_YEAR}[- ]?Q[1-4]|Q[1-4][- /]{_YEAR}",
)
"""A month or a quarter stands for its first day. Feb-12 is how spreadsheets show 2012."""
_DAY = rf"^(?P<day>{'|'.join(_DAYS)})(?:(?:T|,? +)(?P<time>\d\d?:\d\d[-+\d:. A-Za-z]*))?$"
_WHOLE_MONTH = rf"^(?:{'|'.join(_MONTHS)})$"
DATE = f"{_DAY}|{_WHOLE_MONTH}"
TIME = r"(?i)^(?:(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[ap]m)?|\d\d? ?[ap]m)$"

_ANY_ORDER = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y")
_WITHOUT_DAY = ("%b %Y", "%B %Y", "%b %y", "%B %y", "%Y %b", "%Y %B", "%Y %m", "%m %Y")
_BY_ORDER = {"day-first": ("%d %m %Y", "%d %m %y"), "month-first": ("%m %d %Y", "%m %d %y")}
_CLOCKS = [
    clock + zone
    for zone in ("", "%z")
    for clock in ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p", "%I%p")
]


def read_dates(texts: Any, orders: Sequence[str]) -> dict[str, Found]:
    """The readings under each of ``orders``. A time with a zone becomes UTC."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            moments = texts.cast(pa.timestamp("us", zone)).to_numpy()
            if moments.min() >= np.datetime64("0001-01-01"):
                return {"": (moments, np.ones(len(moments), bool))}
    parts = pc.extract_regex(pa.chunked_array(getattr(texts, "chunks", [texts])), _DAY)
    days = pc.struct_field(parts, "day")
    if days.null_count:
        days = pc.if_else(pc.match_substring_regex(texts, _WHOLE_MONTH), texts, days)
    times = _each_distinct(pc.struct_field(parts, "time"), _time, "m8[us]")
    found = {}
    for order in orders:
        day = partial(_day, order=order, points_too=len(orders) == 1 or order == "day-first")
        moments = _each_distinct(days, day, "M8[us]") + times
        found[order] = moments, ~np.isnat(moments)
    return found


def are_seasons(texts: Any) -> bool:
    """Whether all are as 2010-11, each year with the next, and so no months."""
    found = (re.fullmatch(r"(\d{4})[-/](\d\d)", text.as_py()) for text in texts)
    return all(years and (int(years[1]) + 1) % 100 == int(years[2]) for years in found)


def read_times(texts: Any) -> Found:
    """Times of day, as moments of ``CLOCK_DAY``."""
    clocks = pc.if_else(pc.match_substring_regex(texts, TIME), texts, "no time")
    since = _each_distinct(pa.chunked_array(getattr(clocks, "chunks", [clocks])), _time, "m8[us]")
    return np.datetime64(CLOCK_DAY, "us") + since, ~np.isnat(since)


def _each_distinct(texts: Any, read: Callable[[str], object], dtype: str) -> NDArray[Any]:
    coded = texts.fill_null("").dictionary_encode().combine_chunks()
    values = np.array(list(map(read, coded.dictionary.to_pylist())), dtype)
    return values[coded.indices.to_numpy()]  # type: ignore[no-any-return]


def _day(text: str, order: str, points_too: bool) -> datetime | None:
    """Dates with points, such as 01.02.2024, are day first unless that is ruled out."""
    text = re.sub(r"Q([1-4])", lambda quarter: f" {3 * int(quarter[1]) - 2}", text)
    words = " ".join(re.findall(r"\d+|[A-Za-z]{3,}", text)).replace("Sept ", "Sep ")
    if words.count(" ") == 1:
        return _parsed(words, _WITHOUT_DAY)
    ordered = _BY_ORDER[order] if points_too or "." not in text else ()
    return _parsed(words, [*_ANY_ORDER, *ordered])


def _time(text: str) -> timedelta | None:
    if not text:
        return timedelta()
    with suppress(ValueError):  # the usual form, many times quicker
        if (clock := time.fromisoformat(text)).tzinfo is None:
            return datetime.combine(datetime.min, clock) - datetime.min
    short = re.sub(r"(\.\d{6})\d+", r"\1", text.replace(" ", "").replace("UTC", "Z"))
    if (moment := _parsed(short, _CLOCKS)) is None:
        return None
    return moment.replace(tzinfo=None) - datetime(1900, 1, 1) - (moment.utcoffset() or timedelta())


def _parsed(text: str, formats: Sequence[str]) -> datetime | None:
    for each in formats:
        with suppress(ValueError):
            return datetime.strptime(text, each)
    return None
