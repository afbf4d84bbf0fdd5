"""Grid worlds that draw their positions anew for each episode, so that rules must relate them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import gymnasium as gym

from qlearn_bridge import InputError

from .grid import MAX_CELLS, MOVES, Cell, drawn, slips

Place = tuple[int, ...]
"""The sensors' values."""
Outcomes = list[tuple[float, Place, float, bool]]


class Quest(gym.Env[Any, Any]):
    """A step pays -1, and 0 onto the goal. A move goes sideways with the chance ``slip``."""

    sensor_names: tuple[str, ...]
    action_names: tuple[str, ...] = tuple(MOVES)

    def __init__(self, width: int, height: int, slip: float, sizes: list[int]) -> None:
        if min(width, height) < 3 or width * height > MAX_CELLS:
            raise InputError(f"this world needs at least 3 x 3 cells, and at most {MAX_CELLS:,}")
        self.width, self.height, self._slips = width, height, slips(slip)
        self.observation_space = gym.spaces.Tuple(map(gym.spaces.Discrete, sizes))
        self.action_space = gym.spaces.Discrete(len(self.action_names))
        self.P: Mapping[Place, list[Outcomes]] = _Table(self)
        """Transitions, laid out as in Gymnasium's toy-text worlds."""
        self._place: Place = ()

    @abstractmethod
    def is_place(self, place: Place) -> bool:
        """Whether the agent can be there."""

    @abstractmethod
    def is_start(self, place: Place) -> bool: ...

    @abstractmethod
    def is_goal(self, place: Place) -> bool: ...

    def places(self) -> Iterator[Place]:
        return filter(self.is_place, product(*map(range, self._sizes())))

    @property
    def starts(self) -> list[Place]:
        """All are equally likely."""
        return list(filter(self.is_start, self.places()))

    def outcomes(self, place: Place, action: int) -> Outcomes:
        reached = [(share, self._moved(place, move)) for share, move in self._slips[action]]
        return [
            (share, after, (ends := self.is_goal(after)) - 1.0, ends) for share, after in reached
        ]

    def _moved(self, place: Place, move: Cell) -> Place:
        x, y = place[0] + move[0], place[1] + move[1]
        inside = 0 <= x < self.width and 0 <= y < self.height
        return target if inside and self.is_place(target := (x, y, *place[2:])) else place

    def _sizes(self) -> list[int]:
        return [int(space.n) for space in self.observation_space]  # type: ignore[attr-defined]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Place, dict[str, Any]]:
        super().reset(seed=seed)
        while True:
            self._place = tuple(self.np_random.integers(self._sizes()).tolist())
            if self.is_start(self._place):
                return self._place, {}

    def step(self, action: int) -> tuple[Place, float, bool, bool, dict[str, Any]]:
        _, self._place, reward, terminated = drawn(self.outcomes(self._place, action), self)
        return self._place, reward, terminated, False, {}


class _Table(Mapping[Place, list[Outcomes]]):
    """Worked out when asked for, as there may be millions of states."""

    def __init__(self, quest: Quest) -> None:
        self._quest = quest

    def __getitem__(self, place: Place) -> list[Outcomes]:
        if place not in self._quest.observation_space or not self._quest.is_place(place):
            raise KeyError(place)
        return [self._quest.outcomes(place, a) for a in range(len(self._quest.action_names))]

    def __iter__(self) -> Iterator[Place]:
        return self._quest.places()

    def __len__(self) -> int:
        return sum(1 for _ in self)


class GoToGoal(Quest):
    """Start and goal are any two cells."""

    sensor_names = ("x", "y", "goal_x", "goal_y")

    def __init__(self, width: int = 12, height: int | None = None, slip: float = 0) -> None:
        height = height or width
        super().__init__(width, height, slip, [width, height, width, height])

    def is_place(self, place: Place) -> bool:
        return True

    def is_start(self, place: Place) -> bool:
        return not self.is_goal(place)

    def is_goal(self, place: Place) -> bool:
        return place[:2] == place[2:]


class KeyAndDoor(Quest):
    """The middle column is a wall, open at ``door_y`` to an agent that has taken the key.

    Start and key lie left of it, and the goal is the top right corner.
    """

    sensor_names = ("x", "y", "key_x", "key_y", "door_y", "has_key")
    action_names = (*MOVES, "take")

    def __init__(self, width: int = 8, height: int | None = None, slip: float = 0) -> None:
        height, self.wall = height or width, width // 2
        super().__init__(width, height, slip, [width, height, self.wall, height, height, 2])

    def is_place(self, place: Place) -> bool:
        x, y, _, _, door_y, has_key = place
        return x < self.wall or (has_key == 1 and (x > self.wall or y == door_y))

    def is_start(self, place: Place) -> bool:
        return place[0] < self.wall and not place[-1]

    def is_goal(self, place: Place) -> bool:
        return place[:2] == (self.width - 1, self.height - 1)

    def outcomes(self, place: Place, action: int) -> Outcomes:
        if action < len(MOVES):
            return super().outcomes(place, action)
        return [(1.0, (*place[:-1], 1) if place[:2] == place[2:4] else place, -1.0, False)]
