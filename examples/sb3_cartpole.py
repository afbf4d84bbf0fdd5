"""Train PPO and DQN on CartPole, save them, and distil each. Needs the sb3 extra, and minutes."""

from stable_baselines3 import DQN, PPO

import qlearn

dqn = DQN(
    "MlpPolicy",
    "CartPole-v1",
    seed=0,
    learning_rate=2.3e-3,
    batch_size=64,
    learning_starts=1000,
    train_freq=256,
    gradient_steps=128,
    target_update_interval=10,
    exploration_fraction=0.16,
    policy_kwargs={"net_arch": [256, 256]},
)
for name, model in {"ppo": PPO("MlpPolicy", "CartPole-v1", seed=0), "dqn": dqn}.items():
    model.learn(50_000).save(f"{name}.zip")
    result = qlearn.distil_report(f"{name}.zip", "CartPole-v1")
    print(name, result.kb, result, sep="\n")
    result.plot(f"{name}.png")
