"""Environments: the paper's scenarios, map files and Gymnasium's."""

from .grid import GridWorld, read_map, scenario
from .rollouts import Returns, evaluate, policy
from .world import World

__all__ = ["GridWorld", "Returns", "World", "evaluate", "policy", "read_map", "scenario"]
