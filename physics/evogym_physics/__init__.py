"""Evolution Gym's physics and tasks in JAX."""
