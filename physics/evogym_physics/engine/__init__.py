"""The stages of a substep, the control step, and the choice of backend."""
