"""Rules from a hand-written controller, and how to act on them."""

import gymnasium as gym

import qlearn

result = qlearn.distil_report(lambda s: 2 if s[1] > 0 else 0, "MountainCar-v0", episodes=20)
print(result.kb, result, sep="\n")

env = gym.make("MountainCar-v0")
act = qlearn.policy(result.kb, env)
observation, _ = env.reset(seed=1)
print("first action:", act(observation))
