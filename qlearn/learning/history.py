"""What an agent did with rules, and why."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    """``kind`` is "switch" (to rules), "extract" (new rules) or "give up"."""

    episode: int
    kind: str
    reason: str

    def __str__(self) -> str:
        return f"episode {self.episode}: {self.kind}: {self.reason}"
