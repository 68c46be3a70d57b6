"""The tasks, and the ways to run them: one environment, a population, or gymnasium."""
