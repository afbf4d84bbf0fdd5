"""The agents that choose actions on top of the Q-table.

A new one extends ``learner.Agent`` in a module of its own, and gets a row in ``AGENTS``.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..learner import Agent, Learner
from ..planning.agent import PlanningAgent
from .dyna import Dyna


@dataclass(frozen=True)
class Kind:
    label: str
    make: Callable[[Learner], Agent]
    algorithm: str = "q"
    tuned: bool = True
    """Whether ``compare`` looks for its best settings. Our own agents keep their defaults."""


AGENTS = {
    "q": Kind("Q-learning", Agent),
    "sarsa": Kind("SARSA", Agent, "sarsa"),
    "dyna": Kind("Dyna-Q", Dyna),
    "rules": Kind("rule agent", PlanningAgent, tuned=False),
    "path": Kind("planning, no rules", partial(PlanningAgent, generalise=False), tuned=False),
}
"""By the names that ``compare`` knows them by."""
