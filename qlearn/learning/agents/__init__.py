"""The agents that choose actions on top of the Q-table.

A new one extends ``learner.Agent`` in a module of its own, and gets a row in ``AGENTS``.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..learner import Agent, Learner
from .auto_switch import AutoSwitch
from .dyna import Dyna


@dataclass(frozen=True)
class Kind:
    label: str
    make: Callable[[Learner], Agent]
    algorithm: str = "q"


AGENTS = {
    "q": Kind("Q-learning", Agent),
    "sarsa": Kind("SARSA", Agent, "sarsa"),
    "dyna": Kind("Dyna-Q", Dyna),
    "rules": Kind("rule agent", partial(AutoSwitch, method="compact")),
    "path": Kind("best path, no rules", partial(AutoSwitch, method="compact", generalise=False)),
}
"""By the names that ``compare`` knows them by."""
