"""Q-learning, and the agents that switch from it to rules."""
