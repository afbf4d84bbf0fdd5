"""Cheap controllers to distil: hand-written ones, and a planner."""

from __future__ import annotations

import math
from typing import Any

import gymnasium as gym
import numpy as np
from scipy.ndimage import map_coordinates


def cartpole(s: Any) -> int:
    return int(0.1 * s[0] + 0.5 * s[1] + 10 * s[2] + 2 * s[3] > 0)


def mountain_car(s: Any) -> int:
    """Push along the velocity; from rest, towards the nearer slope's far side."""
    return 2 if s[1] + 0.004 * max(0.0, -0.5 - s[0]) > 0.0003 else 0


def acrobot(s: Any) -> int:
    return 2 if s[5] - 2 * s[4] > 0 else 0


def lunar_lander() -> Any:
    from gymnasium.envs.box2d.lunar_lander import heuristic

    env = gym.make("LunarLander-v3")
    return lambda s: heuristic(env, s)


def planned_mountain_car() -> Any:
    """Q-values by value iteration on a fine grid, which come close to the best possible."""
    positions, velocities = np.linspace(-1.2, 0.6, 361), np.linspace(-0.07, 0.07, 281)

    def successors(position: Any, velocity: Any) -> Any:
        """For each action, the next state as coordinates on the grid."""
        pushes = np.reshape([-0.001, 0, 0.001], (3, *[1] * np.ndim(position)))
        velocity = np.clip(velocity + pushes - 0.0025 * np.cos(3 * position), -0.07, 0.07)
        position = np.clip(position + velocity, -1.2, 0.6)
        velocity = np.where((position <= -1.2) & (velocity < 0), 0, velocity)
        return np.array([(position + 1.2) / 0.005, (velocity + 0.07) / 0.0005])

    grid = np.meshgrid(positions, velocities, indexing="ij")
    following, values = successors(*grid), np.zeros(grid[0].shape)
    for _ in range(160):
        ahead = map_coordinates(values, following, order=1, mode="nearest").max(axis=0)
        values = np.where(grid[0] >= 0.5, 0, ahead - 1)
    return lambda s: map_coordinates(values, successors(*s), order=1, mode="nearest")


def pendulum(s: Any) -> list[float]:
    """Pump in the energy that reaches the top, and balance there."""
    angle, speed = math.atan2(s[1], s[0]), float(s[2])
    if s[0] > 0.85:
        return [-10 * angle - 2 * speed]
    lacking = 15 * (1 - s[0]) - speed**2 / 2
    return [0.5 * lacking * math.copysign(1, speed)]


def door_and_key(observation: Any) -> int:
    """For MiniGrid: head for the key, then the door, then the goal, by what is in view."""
    kinds, states = observation["image"][:, :, 0], observation["image"][:, :, 2]
    door, key, goal = 4, 5, 8
    shut = (kinds == door) & (states > 0)
    if kinds[3, 5] == key:
        return 3
    if kinds[3, 6] == key and shut[3, 5]:
        return 5
    wanted = (kinds == goal) | (kinds == door) if kinds[3, 6] == key else kinds == key
    free = kinds[3, 5] in (1, door, goal) and not shut[3, 5]
    if free and wanted[:, :6].any():
        return 2
    return 0 if wanted[:3, 6].any() and kinds[3, 6] != key else 1
