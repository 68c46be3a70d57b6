"""Stable-Baselines3 1.x imports this, whether or not it records."""
