"""Acting on rules from a given episode on: the paper's experiment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...extraction.search import Search
from ...knowledge_base import KnowledgeBase
from ..facts import BestActions, behaviour, from_table, one_sequence_tells_all
from ..learner import Agent, Learner, Trajectory, without_loops
from ..switch import Switch


@dataclass(frozen=True)
class PaperReading:
    """One way to read the paper's "act on the extracted rules"."""

    renews: bool = True
    """Extract again after each better episode."""
    cuts_loops: bool = True
    guards: bool = True
    """Let the Q-table act in a state that is visited twice in one episode."""


READINGS = {
    "literal": PaperReading(renews=False, cuts_loops=False, guards=False),
    "loop-free": PaperReading(guards=False),
    "guarded": PaperReading(),
}


class FixedSwitch(Agent):
    """Acts epsilon-greedily on rules after ``episode`` episodes, while Q-learning goes on."""

    # Actions off the rules' path keep their optimistic start, and so look better than they are.
    keeps_q = False

    def __init__(
        self,
        learner: Learner,
        episode: int,
        method: str,
        reading: PaperReading = READINGS["guarded"],
        prior: KnowledgeBase | None = None,
    ) -> None:
        super().__init__(learner)
        self.switch = Switch(learner, Search(method, "quick", plain=True), prior)
        self.episode, self.reading = episode, reading
        self._source: Trajectory | None = None
        self._described: object = None
        self._visited: set[int] = set()

    @property
    def is_final(self) -> bool:
        """Whether the present rules will stay to the end."""
        return self._source is not None and not self.reading.renews

    def choose(self, state: int, legal: tuple[int, ...]) -> int | None:
        if not (actions := self._inferred(state)):
            return None
        if self.reading.guards and state in self._visited:
            self.switch.give_up("a loop")
            return None
        self._visited.add(state)
        return actions[0] if len(actions) == 1 else self.learner.random.choice(actions)

    def greedy(self, state: int) -> Sequence[int]:
        return self._inferred(state) or self.learner.best_actions(state)

    def _inferred(self, state: int) -> Sequence[int]:
        return self.switch.inferred(self.learner.states[state], self.learner.memory.legal[state])

    def review(self, episode: Trajectory) -> None:
        self._visited.clear()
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
        elif learner.steps > 2 * self.switch.extracted_at and not one_sequence_tells_all(learner):
            reason = "the Q-table has changed"
        else:
            return
        self._source = best
        choices = self._choices(best)
        described = dict(zip(choices.states, choices.best.tolist(), strict=True))
        if described != self._described:
            self._described = described
            self.switch.extract(choices, reason)
        self.switch.extracted_at = learner.steps

    def _without_loops(self, episode: Trajectory) -> Trajectory:
        pairs, seen = list(without_loops(episode.pairs).items()), self.learner.memory.seen
        tallies = (next(iter(seen[state][action].values())) for state, action in pairs)
        return Trajectory(pairs, sum(paid / count for count, paid in tallies), True)

    def _choices(self, best: Trajectory) -> BestActions:
        learner = self.learner
        if not one_sequence_tells_all(learner):
            return behaviour(learner)
        pairs = without_loops(best.pairs).items() if self.reading.cuts_loops else best.pairs
        choices: dict[int, list[int]] = {}
        for state, action in dict.fromkeys(pairs):
            choices.setdefault(state, []).append(action)
        return from_table(learner, choices)
