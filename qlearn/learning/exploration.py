"""Ways through the remembered transitions to something untried, in a world without chance."""

from __future__ import annotations

import heapq
from collections.abc import Mapping

from .memory import END, Memory

Route = dict[int, int]
"""The action to take in each state on the way."""


class RoutePlanner:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.exhausted: set[int] = set()
        """The states from which nothing untried can be reached."""

    def route(self, origin: int) -> Route:
        """The cheapest way to a state with an untried action; penalties make a way long."""
        memory = self._memory
        queue, came_from = [(0.0, origin, origin, -1)], dict[int, tuple[int, int]]()
        while queue:
            cost, state, before, taken = heapq.heappop(queue)
            if state in came_from or state in self.exhausted:
                continue
            came_from[state] = before, taken
            for action in memory.legal[state]:
                if not (outcomes := memory.seen[state][action]):
                    route = {}
                    while state != origin:
                        state, taken = came_from[state]
                        route[state] = taken
                    return route
                for successor, (count, paid) in outcomes.items():
                    if successor != END and successor not in came_from:
                        further = cost + 1 + max(0.0, -paid / count)
                        heapq.heappush(queue, (further, successor, state, action))
        self.exhausted.update(came_from)
        return {}

    def detour(self, path: Mapping[int, int], action: int) -> Detour | None:
        """The first way off ``path``, by repeating ``action``, that gets to an untried step."""
        for state, taken in path.items():
            if taken != action and Detour(self._memory, path, state, action).reaches_untried():
                return Detour(self._memory, path, state, action)
        return None


class Detour:
    """Follows ``path`` up to ``fork``, and from there repeats one action.

    It is over once it meets the path or itself, or a reward worse than any on the path.
    """

    def __init__(self, memory: Memory, path: Mapping[int, int], fork: int, action: int) -> None:
        self._memory, self._path, self._fork, self._action = memory, path, fork, action
        self._worst = min(p / n for s, a in path.items() for n, p in memory.seen[s][a].values())
        self._visited: set[int] = set()

    def action(self, state: int) -> int | None:
        """None once the detour is over."""
        if not self._visited and state != self._fork:
            return self._path.get(state)
        if state == END or state in self._visited or (self._visited and state in self._path):
            return None
        self._visited.add(state)
        outcomes = self._memory.seen[state][self._action]
        harmless = state not in outcomes and all(p / n >= self._worst for n, p in outcomes.values())
        return self._action if harmless and self._action in self._memory.legal[state] else None

    def reaches_untried(self) -> bool:
        """Whether, by the memory, it gets to an untried step."""
        state = self._fork
        while self.action(state) is not None:
            if not (outcomes := self._memory.seen[state][self._action]):
                return True
            state = next(iter(outcomes))
        return False
