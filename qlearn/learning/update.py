"""Equation 1 of the paper. Every agent learns by it, from real and imagined steps alike."""

from __future__ import annotations

from typing import Any


def updated(value: Any, reward: Any, ahead: Any, alpha: float, gamma: float) -> Any:
    """Q(s, a) after a step that paid ``reward`` and led to a state worth ``ahead``.

    The first three are numbers, or arrays with an entry for each pair.
    """
    return (1 - alpha) * value + alpha * (reward + gamma * ahead)
