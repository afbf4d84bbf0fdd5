"""Acting on rules from a given episode on: the paper's experiment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from qlearn_bridge import KnowledgeBase
from qlearn_bridge.extraction import Search

from ..worlds.rollouts import rule_actions
from .export import Choices, behaviour, extract_choices, one_sequence_tells_all
from .learner import Episode, Guide, Learner, without_loops


@dataclass(frozen=True)
class Event:
    """``kind`` is "switch" (to rules), "extract" (new rules) or "give up"."""

    episode: int
    kind: str
    reason: str

    def __str__(self) -> str:
        return f"episode {self.episode}: {self.kind}: {self.reason}"


class RuleGuide(Guide):
    """Holds the rules that an agent acts on, and the history of its switches."""

    def __init__(self, learner: Learner, method: str, prior: KnowledgeBase | None = None) -> None:
        super().__init__(learner)
        self.search = Search(method, "quick")
        self.history: list[Event] = []
        self.kb: KnowledgeBase | None = None
        self.extracted_at = 0
        self._advice: dict[int, Sequence[int]] = {}
        self._visited: set[int] = set()
        self._noted: set[str] = set()
        if prior is not None:
            self.adopt(prior, "rules given as a prior")

    def note(self, kind: str, reason: str, *, ahead: int = 0) -> None:
        self.history.append(Event(len(self.learner.returns) + ahead, kind, reason))

    def give_up(self, reason: str) -> None:
        """Record, once for each set of rules, that they failed in the running episode."""
        if reason not in self._noted:
            self._noted.add(reason)
            self.note("give up", reason, ahead=1)

    def adopt(self, kb: KnowledgeBase, reason: str) -> None:
        self.note("switch" if self.kb is None else "extract", reason)
        self.kb, self._infer = kb, rule_actions(kb, self.learner.world)
        self.extracted_at = self.learner.steps
        self._advice.clear()
        self._noted.clear()

    def extract(self, choices: Choices, reason: str) -> None:
        kb = extract_choices(self.learner, choices, self.search)
        self.adopt(kb, f"{reason}; {len(kb)} rule{'s' * (len(kb) != 1)}")

    def advice(self, state: int) -> Sequence[int]:
        """The legal actions that the rules infer."""
        if self.kb is None:
            return ()
        if (actions := self._advice.get(state)) is None:
            actions = self._advice[state] = self._infer(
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

    def any_of(self, actions: Sequence[int]) -> int:
        return actions[0] if len(actions) == 1 else self.learner.random.choice(actions)

    def review(self, episode: Episode) -> None:
        self._visited.clear()


@dataclass(frozen=True)
class Reading:
    """One way to read the paper's "act on the extracted rules"."""

    renews: bool = True
    """Extract again after each better episode."""
    cuts_loops: bool = True
    guards: bool = True
    """Let the Q-table act in a state that is visited twice in one episode."""


READINGS = {
    "literal": Reading(renews=False, cuts_loops=False, guards=False),
    "loop-free": Reading(guards=False),
    "guarded": Reading(),
}


class FixedSwitch(RuleGuide):
    """Acts epsilon-greedily on rules after ``episode`` episodes, while Q-learning goes on."""

    # Actions off the rules' path keep their optimistic start, and so look better than they are.
    keeps_q = False

    def __init__(
        self,
        learner: Learner,
        episode: int,
        method: str,
        reading: Reading = READINGS["guarded"],
        prior: KnowledgeBase | None = None,
    ) -> None:
        super().__init__(learner, method, prior)
        self.episode, self.reading = episode, reading
        self._source: Episode | None = None
        self._path: Choices = {}

    @property
    def is_final(self) -> bool:
        """Whether the present rules will stay to the end."""
        return self._source is not None and not self.reading.renews

    def choose(self, state: int, legal: tuple[int, ...]) -> int | None:
        if not (actions := self.advice(state)) or (self.reading.guards and self.in_loop(state)):
            return None
        return self.any_of(actions)

    def greedy(self, state: int) -> Sequence[int]:
        return self.advice(state) or self.learner.best_actions(state)

    def review(self, episode: Episode) -> None:
        super().review(episode)
        learner = self.learner
        if self.reading.cuts_loops and episode.terminated:
            learner.keep_if_best(self._without_loops(episode))
        best = learner.best
        if len(learner.returns) < self.episode or best is None or self.is_final:
            return
        if self._source is None:
            reason = "the chosen episode"
        elif best is not self._source:
            reason = "a better episode"
        elif learner.steps > 2 * self.extracted_at and not one_sequence_tells_all(learner):
            reason = "the Q-table has changed"
        else:
            return
        self._source = best
        if (choices := self._choices(best)) != self._path:
            self._path = choices
            self.extract(choices, reason)
        self.extracted_at = learner.steps

    def _without_loops(self, episode: Episode) -> Episode:
        pairs, seen = list(without_loops(episode.pairs).items()), self.learner.memory.seen
        tallies = (next(iter(seen[state][action].values())) for state, action in pairs)
        return Episode(pairs, sum(paid / count for count, paid in tallies), True)

    def _choices(self, best: Episode) -> Choices:
        learner = self.learner
        if not one_sequence_tells_all(learner):
            return behaviour(learner)
        pairs = without_loops(best.pairs).items() if self.reading.cuts_loops else best.pairs
        choices: dict[int, list[int]] = {}
        for state, action in dict.fromkeys(pairs):
            choices.setdefault(state, []).append(action)
        return choices
