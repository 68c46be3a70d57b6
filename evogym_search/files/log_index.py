"""individuals.csv, searched by id or generation without parsing every row of a long run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evogym_physics import InputError
from evogym_physics.storage import read_start
from evogym_search import trees
from evogym_search.files import names
from evogym_search.files.individuals import Log, parse_log, read_log

_AS_WRITTEN = b"id,parents,generation,"
_MOST_DIGITS = 18


class LogIndex(NamedTuple):
    """In order of id. Each array is (robots,)."""

    id: np.ndarray
    parent: np.ndarray  # the first one, or -1
    generation: np.ndarray
    take: Callable[[Sequence[int]], Log]  # one or more rows, in full

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        """-1 for an id that is not there."""
        rows = np.minimum(np.searchsorted(self.id, ids), len(self.id) - 1)
        return np.where(self.id[rows] == ids, rows, -1)


def _numbers_at(text: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The whole number that starts at each place, or -1, and the place after it."""
    numbers, ends = np.zeros(len(starts), np.int64), starts.copy()
    for _ in range(_MOST_DIGITS):
        digits = text[ends] - np.uint8(ord("0"))
        if not (is_digit := digits < 10).any():
            break
        numbers = np.where(is_digit, numbers * 10 + digits, numbers)
        ends += is_digit
    return np.where(ends > starts, numbers, -1), ends


def _as_written(path: Path) -> LogIndex | None:
    """None unless it is as a run writes it. A last row that is still being written is left out."""
    data = read_start(path, -1)
    text = np.frombuffer(data, np.uint8)
    starts = np.flatnonzero(text == ord("\n")) + 1
    if not data.startswith(_AS_WRITTEN) or len(starts) < 2:
        return None
    if starts[-1] < len(data) and (path.parent / names.SUMMARY).exists():  # nothing is writing it
        return None
    ids, after_id = _numbers_at(text, starts[:-1])
    if ids[0] < 0 or (np.diff(ids) <= 0).any() or (text[after_id] != ord(",")).any():
        return None
    parents, after = _numbers_at(text, after_id + 1)
    while (more := np.flatnonzero(text[after] == ord(" "))).size:
        after[more] = _numbers_at(text, after[more] + 1)[1]
    if (text[after] != ord(",")).any():
        return None
    generations, after = _numbers_at(text, after + 1)
    if generations.min() < 0 or (text[after] != ord(",")).any():
        return None

    def take(rows: Sequence[int]) -> Log:
        lines = [data[: starts[0]], *(data[starts[row] : starts[row + 1]] for row in rows)]
        try:
            return parse_log(b"".join(lines).decode(errors="replace"), path)
        except InputError:
            read_log(path)  # which names the right line
            raise

    return LogIndex(ids, parents, generations, take)


def index_log(path: Path) -> LogIndex | None:
    """None if it has no rows. A file that a spreadsheet has saved again is parsed whole."""
    if index := _as_written(path):
        return index
    if (log := read_log(path)) is None:
        return None
    return LogIndex(log.id, log.parent, log.generation, lambda rows: trees.take(log, list(rows)))
