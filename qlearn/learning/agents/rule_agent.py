"""What the agents that act on rules share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...extraction.search import Search
from ...knowledge_base import KnowledgeBase
from ...worlds.rollouts import rule_actions
from ..export import Choices, weighted_facts, world_rules
from ..learner import Agent, Episode, Learner


@dataclass(frozen=True)
class Event:
    """``kind`` is "switch" (to rules), "extract" (new rules) or "give up"."""

    episode: int
    kind: str
    reason: str

    def __str__(self) -> str:
        return f"episode {self.episode}: {self.kind}: {self.reason}"


class RuleAgent(Agent):
    """Holds the rules that an agent acts on, and the history of its switches."""

    def __init__(self, learner: Learner, method: str, prior: KnowledgeBase | None = None) -> None:
        super().__init__(learner)
        self.search = Search(method, "quick", plain=True)
        self.history: list[Event] = []
        self.kb: KnowledgeBase | None = None
        self.extracted_at = 0
        self._inferred: dict[int, Sequence[int]] = {}
        self._visited: set[int] = set()
        self._failures: set[str] = set()
        if prior is not None:
            self.adopt(prior, "rules given as a prior")

    def record(self, kind: str, reason: str, *, ahead: int = 0) -> None:
        self.history.append(Event(len(self.learner.returns) + ahead, kind, reason))

    def give_up(self, reason: str) -> None:
        """Record, once for each set of rules, that they failed in the running episode."""
        if reason not in self._failures:
            self._failures.add(reason)
            self.record("give up", reason, ahead=1)

    def adopt(self, kb: KnowledgeBase, reason: str) -> None:
        self.record("switch" if self.kb is None else "extract", reason)
        self.kb, self._infer = kb, rule_actions(kb, self.learner.world)
        self.extracted_at = self.learner.steps
        self._inferred.clear()
        self._failures.clear()

    def extract(self, choices: Choices, reason: str) -> None:
        kb = world_rules(self.learner, weighted_facts(self.learner, choices), self.search)
        self.adopt(kb, f"{reason}; {len(kb)} rule{'s' * (len(kb) != 1)}")

    def inferred(self, state: int) -> Sequence[int]:
        """The legal actions that the rules infer."""
        if self.kb is None:
            return ()
        if (actions := self._inferred.get(state)) is None:
            actions = self._inferred[state] = self._infer(
                self.learner.bins.inside(self.learner.state(state))
            )
        legal = self.learner.memory.legal[state]
        return (
            actions
            if legal is self.learner.world.everything
            else [a for a in actions if a in legal]
        )

    def in_loop(self, state: int) -> bool:
        """Whether the rules have already acted in ``state`` in this episode."""
        if state in self._visited:
            self.give_up("a loop")
            return True
        self._visited.add(state)
        return False

    def break_tie(self, actions: Sequence[int]) -> int:
        return actions[0] if len(actions) == 1 else self.learner.random.choice(actions)

    def review(self, episode: Episode) -> None:
        self._visited.clear()
