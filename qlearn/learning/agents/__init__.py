"""The agents that choose actions on top of the Q-table.

A new one extends ``learner.Agent`` in a new module, and gets a row in ``AGENTS``.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..learner import Agent, Learner
from ..planning.agent import PlanningAgent
from .dyna import Dyna


@dataclass(frozen=True)
class AgentKind:
    label: str
    make: Callable[[Learner], Agent]
    algorithm: str = "q"
    tuned: bool = True
    """Whether ``compare`` looks for its best settings. Our agents keep their defaults."""


AGENTS = {
    "q": AgentKind("Q-learning", Agent),
    "sarsa": AgentKind("SARSA", Agent, "sarsa"),
    "dyna": AgentKind("Dyna-Q", Dyna),
    "rules": AgentKind("rule agent", PlanningAgent, tuned=False),
    "path": AgentKind("planning, no rules", partial(PlanningAgent, generalise=False), tuned=False),
}
"""By the names that ``compare`` knows them by."""
