"""Reading a column of numbers: with thousands marks, currency and percent signs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MARKS = (".", ",")

CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr\.?|zł)"
_MINUS, _APOSTROPHE, _SPACES = "\N{MINUS SIGN}", "\N{RIGHT SINGLE QUOTATION MARK}", " \xa0\u202f"
NUMERAL = (
    rf"^[-+({_MINUS}]*(?:{CURRENCY}[{_SPACES}]?)?[-(]?[.,]?\p{{Nd}}"
    rf"[\p{{Nd}}.,'{_APOSTROPHE}{_SPACES}]*(?:[eE][-+]?\d+|{CURRENCY}|%)?[-)]?$"
)
"""What looks like a number under some convention."""

_NO_THOUSANDS = r"^[-+]?0?[.,]|\d{4}[.,]|[.,](?:\d{0,2}|\d{4,})$|[.,].*[eE]"
"""A plain number whose mark can only be a decimal one."""
_HEAD = 100

Found = tuple[NDArray[Any], NDArray[np.bool_]]
"""A value for each text, and whether it could be read."""


def _grammar(mark: str) -> str:
    other = "," if mark == "." else "."
    thousands = rf"[1-9]\d{{0,2}}(?:[{other} '{_APOSTROPHE}]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    whole = rf"(?:{thousands}|{lakhs}|\d+)"
    amount = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)"
    money = rf"{CURRENCY} ?[-+]?{amount}|{amount} ?{CURRENCY}"
    # Accountants' negatives. (3) and 3- may be a footnote and a grade, so they need more signs.
    booked = rf"(?:{money}|{whole}[{mark}]\d+|{thousands})"
    signed = rf"[-+]?(?:{money}|{amount}(?:[eE][-+]?\d{{1,3}}| ?%)?)"
    return rf"^(?:{signed}|\({booked}\)|{CURRENCY} ?\({amount}\)|{booked}-)$"


def matches(texts: Any, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def has_bytes(texts: Any, test: Callable[[NDArray[np.int8]], NDArray[np.bool_]]) -> bool:
    """Whether ``test`` may hold of some byte, far quicker than a look at each text would tell."""
    chunks = getattr(texts, "chunks", [texts])
    return any(test(np.frombuffer(chunk.buffers()[2] or b"", np.int8)).any() for chunk in chunks)


def _any_match(texts: Any, pattern: str) -> bool:
    """The first few texts mostly tell."""
    return bool(matches(texts[:_HEAD], pattern).any() or matches(texts[_HEAD:], pattern).any())


def read_numbers(texts: Any, marks: Sequence[str]) -> dict[str, Found]:
    """The readings under those of ``marks`` that may be the best, or under "" if none matters."""
    mark = "," if has_bytes(texts, lambda data: data == ord(",")) else "."
    if mark == "." or not has_bytes(texts, lambda data: data == ord(".")):
        plain = _plain(texts if mark == "." else pc.replace_substring(texts, ",", "."))
        if plain is not None and plain.dtype.kind == "i":
            return {"": (plain, np.ones(len(plain), bool))}
        if plain is not None and mark in marks and _any_match(texts, _NO_THOUSANDS):
            return {mark: (plain, np.ones(len(plain), bool))}
    if has_bytes(texts, lambda data: data < 0):  # full-width digits, no-break spaces
        normal = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), _MINUS, "-")
        texts = pc.if_else(matches(texts, r"\p{No}"), texts, normal)  # but 10² is not 102
    misses = {
        candidate: (~matches(texts[:_HEAD], _grammar(candidate))).sum() for candidate in marks
    }
    found: dict[str, Found] = {}
    for candidate in sorted(marks, key=misses.__getitem__):
        if all(misses[candidate] <= (~read).sum() for _, read in found.values()):
            found[candidate] = _under(texts, candidate)
    return found


def is_plain(texts: Any) -> bool:
    """Whether ``texts`` are all numbers as programs write them."""
    try:
        texts.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def _plain(texts: Any) -> NDArray[Any] | None:
    """The numbers, if Arrow can read them all and reads them as we would."""
    for kind in (pa.int64(), pa.float64()):
        try:
            texts[:_HEAD].cast(kind)
            numbers: NDArray[Any] = texts.cast(kind).to_numpy()
        except pa.ArrowInvalid:
            continue
        if kind == pa.int64():  # Arrow also reads 0x1F
            return None if has_bytes(texts, lambda data: data > ord("9")) else numbers
        return numbers if np.abs(numbers).max() < 2**53 else None
    return None


def is_padded(texts: Any) -> bool:
    """Whether a number starts with a zero that it does not need, as 007 does."""
    zeros = pc.and_not(pc.starts_with(texts, "0"), pc.starts_with(texts, "0."))
    return bool(pc.any(zeros).as_py() and matches(texts.filter(zeros), r"^0\d").any())


def _under(texts: Any, mark: str) -> Found:
    read = matches(texts, _grammar(mark)) & (pc.utf8_length(texts).to_numpy() <= 300)
    texts = pc.if_else(read, texts, "0")
    if _any_match(texts, CURRENCY):
        signs = pc.struct_field(pc.extract_regex(texts, f"(?P<sign>{CURRENCY})"), "sign")
        counts = pc.value_counts(signs.drop_null())
        usual = counts.field("values")[int(counts.field("counts").to_numpy().argmax())]
        read &= pc.equal(signs, usual).fill_null(True).to_numpy(zero_copy_only=False)
        texts = pc.replace_substring_regex(texts, CURRENCY, "")
    negative = matches(texts, r"^[ +]*-|\(|-$")
    digits = pc.replace_substring_regex(texts, rf"^[-+ (]+|[^-\deE%{mark}]|-$", "")
    digits = pc.replace_substring(pc.replace_substring(digits, ",", "."), "%", "e-2")
    values = digits.cast(pa.float64()).to_numpy()
    read &= np.isfinite(values)
    if (np.abs(values[read]) >= 2**53).any():  # long integers stay exact
        values = np.array([int(d) if d.isdigit() else float(d) for d in digits.to_pylist()], object)
    return np.where(negative, -values, values), read


def doubtful_point(texts: Any) -> bool:
    """Whether 1.200 stands beside 500. A program writes 1.2 and 500, or 1.200 and 500.000."""
    return _any_match(texts, r"\.\d\d0(?:\D|$)") and _any_match(texts, r"^\D*[1-9]\d*\D*$")
