"""metrics.csv, as arrays."""

from pathlib import Path

import numpy as np

from evogym_physics import InputError
from evogym_search.files.tables import Table, read_table

# By column, (generations,): float64, or str where a column holds text. Empty before the first row.
Metrics = dict[str, np.ndarray]

_COUNTS = ("generation", "episodes", "env_steps")
_MEASURES = ("seconds", "best_fitness", "mean_fitness", "best_reward")


def _column(table: Table, name: str) -> np.ndarray:
    if name in _COUNTS:
        return table.counts(name)
    if name == "best_body":
        return table.bodies(name, may_be_empty=True)
    try:
        return table.numbers(name)
    except InputError:
        if name in _MEASURES:
            raise
        return table.texts(name)


def read_metrics(path: Path, whole_rows: float = 0) -> Metrics:
    """In order of generation. Of a generation that was logged twice, the later row counts."""
    table = read_table(path, _COUNTS + _MEASURES, whole_rows)
    if table is None:
        return {}
    columns = {name: _column(table, name) for name in table.cells}
    _, from_end = np.unique(columns["generation"][::-1], return_index=True)
    rows = len(table.lines) - 1 - from_end
    for name in ("episodes", "env_steps"):
        falls = np.diff(columns[name][rows], prepend=0) < 0
        if falls.any():
            raise table.refusal(name, rows[np.argmax(falls)], "a running total")
    return {name: column[rows] for name, column in columns.items()}
