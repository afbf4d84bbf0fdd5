"""Which sensors of a world it makes sense to compare."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations, islice
from typing import Any

from ...knowledge.sensors import Domain, Span
from ...knowledge.values import is_number

MOST_COMPARISONS = 30


def is_counted(domain: Domain) -> bool:
    """Whether a sensor is a number, and more than a flag."""
    return not isinstance(domain, tuple) or (len(domain) > 2 and all(map(is_number, domain)))


def comparisons(domains: Mapping[str, Domain]) -> list[tuple[int, int]]:
    """The places of each two sensors that have three values in common."""
    kinds = list(domains.values())
    pairs = combinations(range(len(kinds)), 2)
    return list(islice((p for p in pairs if _alike(kinds[p[0]], kinds[p[1]])), MOST_COMPARISONS))


def _alike(one: Domain, other: Domain) -> bool:
    if one is None or other is None or is_counted(one) != is_counted(other):
        return False
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(set(one) & set(other)) > 2
    ends: Any = [(d.low, d.high) if isinstance(d, Span) else (d[0], d[-1]) for d in (one, other)]
    return bool(min(ends[0][1], ends[1][1]) - max(ends[0][0], ends[1][0]) >= 2)
