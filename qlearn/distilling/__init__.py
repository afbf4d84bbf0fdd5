"""Rules from any trained policy."""
