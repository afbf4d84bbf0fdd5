"""All that a user may set about how an agent learns."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real

from qlearn_bridge import InputError

from ..knowledge.values import unknown, whole

ALGORITHMS = ("q", "sarsa")
COVERS = ("reached", "all")


@dataclass(frozen=True)
class Settings:
    """They are :func:`qlearn.learn`'s. The agent chooses an ``alpha`` or ``gamma`` that is None."""

    alpha: float | None = None
    gamma: float | None = None
    epsilon: float = 0.1
    algorithm: str = "q"
    episodes: int | None = None
    steps: int | None = None
    cover: str = "reached"

    def __post_init__(self) -> None:
        for name in ("alpha", "gamma", "epsilon"):
            if (value := getattr(self, name)) is None and name != "epsilon":
                continue
            if not isinstance(value, Real) or not 0 <= float(value) <= 1:
                raise InputError(f"{name} must be between 0 and 1, not {value!r}")
        for name in ("episodes", "steps"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole(name, value, 1))
        if self.algorithm not in ALGORITHMS:
            raise unknown("algorithm", self.algorithm, ALGORITHMS)
        if self.cover not in COVERS:
            raise unknown("cover", self.cover, COVERS)
