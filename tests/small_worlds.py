"""Worlds in which a learner is tempted to settle too soon, or in which rules may mislead it."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

import qlearn


class Small(gym.Env):
    """``move(state, action, dice)`` gives the next state, the reward and whether it ends."""

    def __init__(self, states, actions, move, show=int):
        self.observation_space, self.action_space = map(spaces.Discrete, (states, actions))
        self.move, self.show, self.calls = move, show, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return self.show(0), {}

    def step(self, action):
        self.calls += 1
        self.state, reward, ends = self.move(self.state, action, self.np_random)
        return self.show(self.state), reward, ends, False, {}


def bandit(usual, rare):
    """Arm 0 pays 1. Arm 1 pays ``usual``, but ``rare`` one time in fifty."""
    return Small(
        1, 2, lambda _, a, dice: (0, [1, rare if dice.random() < 0.02 else usual][a], True)
    )


def river(length):
    def move(state, action, dice):
        if action == 0:
            return max(state - 1, 0), 0.005 * (state == 0), False
        last = state == length - 1
        odds = [0, 0.4, 0.6] if state == 0 else [0.4, 0.6, 0] if last else [0.05, 0.6, 0.35]
        step = int(np.searchsorted(np.cumsum(odds), dice.random())) - 1
        return state + step, float(last and not step), False

    return TimeLimit(Small(length, 2, move), 100)


def chain(length=40, now=1):
    def move(state, action, _):
        return (
            (state + 1, 10 * (state + 1 == length), state + 1 == length)
            if action
            else (0, now, True)
        )

    return Small(length + 1, 2, move)


def shop():
    def move(stock, order, dice):
        held = min(20, stock + order)
        sold = min(held, int(dice.poisson(4)))
        return held - sold, 5 * sold - 2 * (held - stock) - 8 * (order > 0) - 0.2 * held, False

    return TimeLimit(Small(21, 21, move), 50)


def look_alike_corridor():
    def move(state, action, _):
        state = max(0, state + (2 * action - 1) * (-1 if state == 1 else 1))
        return state, -1, state == 3

    return TimeLimit(Small(1, 2, move, show=lambda _: 0), 200)


class Trapdoor(qlearn.GridWorld):
    """Going west in one cell, away from the straight path, leads next to the goal."""

    def __init__(self, size, cell):
        super().__init__(["." * size] * (size - 1) + ["S" + "." * (size - 2) + "G"])
        self.P[cell][3] = [(1.0, (size - 2, 0), -1.0, False)]
