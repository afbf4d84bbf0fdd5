"""Whether 90.000 is ninety or ninety thousand, where only a sensor's known values can tell."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .notation import Notation, Reading, Survey
from .numerals import matches

_SLACK = 3
"""New values may well be so many times greater or less than all known ones."""


def doubt_of_scale(
    survey: Survey, notation: Notation, sensor: str, known: Sequence[float], *, whole: bool
) -> tuple[str, str] | None:
    """A text and a question, if the ``known`` numbers suit the unusual decimal mark better."""
    readings = survey.readings
    if (
        not any(known)
        or readings.keys() != {".", ","}
        or len(readings.keys() & {*notation.shown}) == 1
    ):
        return None
    point, comma = readings["."], readings[","]
    if not (differing := (point.values != comma.values) & point.read).any():
        return None
    largest = max(map(abs, known))
    least = 0 if min(known) <= 0 <= max(known) else min(map(abs, known))

    def misfit(reading: Reading) -> tuple[float, float]:
        """How far outside the known sizes it lies; of two inside, the smaller is less likely."""
        size = float(np.median(np.abs(reading.values[differing].astype(float))))
        beyond = size / (_SLACK * largest)
        return max(1, least / (_SLACK * size), beyond), -size

    # A program may well write 1.234 for a real number, but 1.230 as 1.23.
    as_programs_write = not (whole or matches(survey.texts, r"\.\d\d0(?:\D|$)").any())
    if misfit(point) <= misfit(comma) or (misfit(point)[0] == 1 and as_programs_write):
        return None
    text = survey.texts[place := int(differing.argmax())].as_py()
    one, other = (f"{reading.values[place]:.15g}" for reading in (point, comma))
    return text, f"is {text!r} {one} or {other}? The rules know {sensor!r} up to {largest:.15g}."
