"""What steps pay, as outcomes that rules can predict."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

ALIKE = 3
"""A noisy reward may belong to any peak within so many standard deviations."""
_SMOOTHING = {-2: 1, -1: 4, 0: 6, 1: 4, 2: 1}
"""The weights of neighbouring bins, each half a standard deviation wide."""

_K = TypeVar("_K")


class Payment(NamedTuple):
    reward: float
    ends: bool

    def __str__(self) -> str:
        return repr(self.reward).removesuffix(".0") + " and the end" * self.ends


def noise(transitions: Iterable[Hashable], paid: Sequence[Payment]) -> float:
    """The standard deviation of the reward among repeats of one transition."""
    groups = [group for group in _grouped(transitions, paid).values() if len(group) > 1]
    varied = [(group, fmean(group)) for group in groups if not math.isclose(min(group), max(group))]
    squares = sum((reward - mean) ** 2 for group, mean in varied for reward in group)
    return math.sqrt(squares / sum(len(group) - 1 for group in groups)) if varied else 0


def levels(paid: Sequence[Payment], deviation: float) -> list[list[Payment]]:
    """For each noisy payment, the peaks of their histogram that it may belong to."""
    width = deviation / 2
    bins = [(round(reward / width), ends) for reward, ends in paid]
    counts = Counter(bins)
    heights = Counter[tuple[int, bool]]()
    for (place, ends), count in counts.items():
        heights.update({(place + step, ends): count * share for step, share in _SMOOTHING.items()})
    peaks = [
        (place, ends)
        for (place, ends), height in heights.items()
        if heights[place - 1, ends] < height >= heights[place + 1, ends]
    ]

    def near(place: int, ends: bool) -> list[Payment]:
        gaps = {peak: abs(peak - place) for peak, ending in peaks if ending == ends}
        most = max(2 * ALIKE, min(gaps.values()))
        return [Payment(peak * width, ends) for peak, gap in gaps.items() if gap <= most]

    fitting = {cell: near(*cell) for cell in counts}
    return [fitting[cell] for cell in bins]


def averages(
    predicted: Sequence[Payment], paid: Sequence[Payment], deviation: float
) -> dict[Hashable, Hashable]:
    """For each prediction, the mean that was really paid, to a hundredth of the noise or better."""
    digits = 2 - math.floor(math.log10(deviation))
    groups = _grouped(zip(predicted, (payment.ends for payment in paid), strict=True), paid)
    return {
        guess: Payment(round(fmean(rewards), digits), ends)
        for (guess, ends), rewards in groups.items()
        if ends == guess.ends
    }


def _grouped(keys: Iterable[_K], paid: Sequence[Payment]) -> dict[_K, list[float]]:
    groups = defaultdict(list)
    for key, payment in zip(keys, paid, strict=True):
        groups[key].append(payment.reward)
    return groups
