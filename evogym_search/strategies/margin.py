"""Keeps a distribution's bodies varying, by a bound on the margin between a cell's logits.

A cell takes the voxel with the largest logit. Selection widens the winner's lead and narrows the
spread, until every sample has one body, and then nothing is learned about any other. So after each
update the losers are raised to within reach, much as in CMA-ES with Margin (Hamano et al. 2022).
"""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from evogym_search.bodies import CppnBody, LogitBody
from evogym_search.checks import check_number
from evogym_search.genes import Choice, dimensions
from evogym_search.strategies.algorithms import Algorithm
from evogym_search.strategies.space import GenomeSpace

_SAMPLES_READ = 256  # enough to tell the spread
_STEP_BY_PATH = "CMA_ES", "Sep_CMA_ES", "CR_FM_NES"


def _logit_columns(space: GenomeSpace) -> list[np.ndarray]:
    """For each gene of the body that chooses: the (choices, options) columns of a vector."""
    found, start = [], 0
    for gene in space.genes["body"].values():
        columns = start + np.arange(gene.dimensions)
        start += gene.dimensions
        if isinstance(gene, Choice) and not isinstance(space.body, CppnBody):  # which are not cells
            found.append(columns.reshape(-1, len(gene.odds))[:, np.array(gene.odds) > 0])
        elif isinstance(space.body, LogitBody):
            found.append(columns.reshape(-1, gene.shape[-1]))
    return found


class Margin:
    """The bound, for the distributions of one algorithm.

    Args:
        changes: the fewest of the body's choices, on average, in which a sample differs from the
            mean. With 0 the body is frozen, and with None it is left to the algorithm. "auto" is
            0.5 for 32 samples and 2 for 2,048: a few cannot tell what several changes did.
    """

    def __init__(self, space: GenomeSpace, changes: Any, algorithm: Algorithm) -> None:
        self._algorithm, self._body = algorithm, dimensions(space.genes["body"])
        if changes == "auto":
            changes = 0.5 * (algorithm.population / 32) ** (1 / 3)
        if changes is not None:
            check_number("strategy.body_changes", changes, 0, 10**6)
        self._genes = _logit_columns(space) if changes else []
        self._frozen = self._body if changes == 0 else 0
        rivals = sum(columns.size - len(columns) for columns in self._genes)
        odds = min((changes or 1) / max(rivals, 1), 0.5)  # that one of them beats the leader
        self._spreads = -math.sqrt(2) * NormalDist().inv_cdf(odds)

    def first(self, means: np.ndarray) -> np.ndarray:
        """(copies, dimensions) means to start from."""
        return self._narrowed(means, np.full(means.shape, self._algorithm.std**2))

    def sampled(self, vectors: np.ndarray, state: Any) -> np.ndarray:
        """The (copies, population, dimensions) samples to evaluate."""
        if not self._frozen:
            return vectors
        is_frozen = np.arange(vectors.shape[-1]) < self._frozen
        return np.where(is_frozen, state.mean[:, None], vectors)

    def kept(self, told: Any, before: Any, vectors: np.ndarray) -> Any:
        """The state after an update from these samples."""
        if not (self._genes or self._frozen):
            return told
        variances = np.mean((vectors[:, :_SAMPLES_READ] - before.mean[:, None]) ** 2, axis=1)
        means = self._narrowed(told.mean, variances)
        means[:, : self._frozen] = before.mean[:, : self._frozen]
        if self._algorithm.name in _STEP_BY_PATH:
            told = told.replace(std=self._step_size(told, before))
        return told.replace(mean=means)

    def _step_size(self, told: Any, before: Any) -> np.ndarray:
        """The CMA family would take the pull against the bound for a slope, and step ever wider.

        So its rule reads the controller's part of the path alone, and may not pass the first size.
        """
        params, size = self._algorithm.params, told.std
        if hasattr(params, "d_std"):
            length = np.sqrt(np.mean(told.p_std[:, self._body :] ** 2, axis=1))
            size = before.std * np.exp(float(params.c_std / params.d_std) * (length - 1))
        return np.minimum(size, self._algorithm.std).astype(told.std.dtype)

    def _narrowed(self, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
        means = np.array(means)
        for columns in self._genes:
            logits, variance = means[:, columns], variances[:, columns]
            leader = logits.argmax(axis=-1)[..., None]
            spread = np.sqrt((variance + np.take_along_axis(variance, leader, -1)) / 2)
            lowest = logits.max(axis=-1, keepdims=True) - self._spreads * spread
            means[:, columns] = np.maximum(logits, lowest)
        return means
