"""What improves a controller between a robot's birth and its score."""

from typing import Any, Protocol

import numpy as np

from evogym_search.genes import Values


class Learner(Protocol):
    def learn(
        self, rng: np.random.Generator, bodies: np.ndarray, params: Values
    ) -> tuple[Values, int]:
        """Better parameters for (N, H, W) bodies, and the control steps that it took."""

    def save(self) -> dict[str, Any]:
        """What it carries between generations, as a strategy's `save` does."""

    def load(self, saved: dict[str, Any]) -> None:
        """Takes back what `save` gave."""
