"""The weights that a policy starts from."""

import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search.controllers.policies import LearnedPolicy
from evogym_search.genes import Values

_HIDDEN_GAIN = 2**0.5


def orthogonal(rng: Generator, rows: int, columns: int) -> np.ndarray:
    """Uniformly among the matrices whose rows, or whose columns, are orthonormal."""
    q, r = np.linalg.qr(rng.standard_normal((max(rows, columns), min(rows, columns))))
    q *= np.sign(np.diag(r))
    return q if rows >= columns else q.T


def fresh_policy(
    rng: Generator,
    policy: LearnedPolicy,
    blank: Values,
    body: np.ndarray,
    connections: np.ndarray | None,
    output_gain: float,
    log_std: float,
) -> Values:
    """Padding gets no weights, so a network starts as one of the body's own size would."""
    values, last = {name: array.copy() for name, array in blank.items()}, len(policy.hidden)
    for network in "actor", "critic":
        for index in range(last + 1):
            weights = values[f"{network}_weights_{index}"]
            rows, columns = (np.ones(size, bool) for size in weights.shape)
            is_output = (network, index) == ("actor", last)
            if not policy.per_voxel and index == 0 and policy.observation == "evogym":
                rows = policy.used_inputs(body, connections)
            if not policy.per_voxel and is_output:
                is_actuator = np.isin(body, list(ep.constants.ACTUATOR_TYPES))
                columns = np.repeat(is_actuator, len(columns) // body.size)
            gain = output_gain if is_output else _HIDDEN_GAIN
            weights[np.ix_(rows, columns)] = gain * orthogonal(rng, rows.sum(), columns.sum())
    values["log_std"][...] = log_std
    return values
