"""Repeated runs: the paper's experiment, and comparisons between agents."""
