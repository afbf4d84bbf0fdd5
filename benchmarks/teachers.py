"""Cheap hand-written controllers to distil."""

from __future__ import annotations

from typing import Any

import gymnasium as gym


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
