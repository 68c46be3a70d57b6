"""learning.csv, as a curve for each body."""

from pathlib import Path

import numpy as np

from evogym_search.files.tables import read_table

# By the body as text: (points, 2) of a policy's steps and its mean return in training.
Curves = dict[str, np.ndarray]


def read_curves(path: Path) -> Curves:
    """A row of NaN parts one policy's points from another's of the same body."""
    table = read_table(path, ("body", "policy_steps", "return"))
    if table is None:
        return {}
    points = np.column_stack([table.counts("policy_steps"), table.numbers("return")])
    is_known = np.isfinite(points[:, 1])
    points, rows = points[is_known], dict[str, list[int]]()
    for row, body in enumerate(table.bodies("body")[is_known]):
        rows.setdefault(body, []).append(row)
    return {
        body: np.insert(points[own], 1 + np.flatnonzero(np.diff(points[own, 0]) <= 0), np.nan, 0)
        for body, own in rows.items()
    }
