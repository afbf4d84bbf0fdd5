"""Environments: the paper's scenarios, map files and Gymnasium's."""

from .grid import GridWorld, read_map, scenario
from .making import make_env
from .quests import GoToGoal, KeyAndDoor
from .rollouts import Returns, evaluate, policy
from .world import World

__all__ = [
    "GoToGoal",
    "GridWorld",
    "KeyAndDoor",
    "Returns",
    "World",
    "evaluate",
    "make_env",
    "policy",
    "read_map",
    "scenario",
]
