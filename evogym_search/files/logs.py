"""Writing a run's CSV files, and its TensorBoard events."""

import csv
import io
import os
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.files import names
from evogym_search.files.rewinding import rewind_logs
from evogym_search.files.rows import Columns, rows_text


def append_rows(path: Path, columns: Columns) -> None:
    """A file keeps the columns that it began with."""
    with path.open("a+", newline="", encoding="utf-8") as stream:
        stream.seek(0)
        header = _fields(stream.readline().encode()) or list(columns)
        if stream.seek(0, os.SEEK_END) == 0:
            csv.writer(stream, lineterminator="\n").writerow(header)
        stream.write(rows_text(header, columns))


def write_table(path: Path, columns: Columns) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(columns)
    text.write(rows_text(list(columns), columns))
    with ep.storage.replacing(path) as stream:
        stream.write(text.getvalue().encode())


def _fields(line: bytes) -> list[str]:
    return next(csv.reader([line.decode("utf-8-sig", "replace").replace("\0", "").strip()]))


def write_tables(folder: Path, tables: Mapping[str, Columns]) -> None:
    """A strategy's own."""
    for name, columns in tables.items():
        write_table(folder / f"{name}.csv", columns)


class Logs:
    """Opening them drops the rows from `generations` on, which are about to be run again."""

    def __init__(self, folder: Path, generations: int, tensorboard: bool) -> None:
        self._folder = folder
        self._metrics, self._individuals = folder / names.METRICS, folder / names.INDIVIDUALS
        self._learning = folder / names.LEARNING
        rewind_logs(folder, generations)
        self._board: Any = None
        if tensorboard:
            from tensorboardX import SummaryWriter

            self._board = SummaryWriter(str(folder / names.TENSORBOARD), purge_step=generations)

    def _existing(self) -> list[Path]:
        return [
            path for path in (self._metrics, self._individuals, self._learning) if path.exists()
        ]

    def add_generation(self, row: Columns) -> None:
        append_rows(self._metrics, {name: [value] for name, value in row.items()})
        for name, value in row.items() if self._board else ():
            if isinstance(value, Real) and np.isfinite(float(value)) and name != "generation":
                self._board.add_scalar(name, value, row["generation"])

    def add_individuals(self, columns: Columns) -> None:
        append_rows(self._individuals, columns)

    def add_learning(self, columns: Columns) -> None:
        append_rows(self._learning, columns)

    def sync(self, tables: Mapping[str, Columns]) -> None:
        """Puts all rows on the disk, and writes each of a strategy's tables anew."""
        for path in self._existing():
            with path.open("ab") as stream:
                os.fsync(stream.fileno())
        if self._board:
            self._board.flush()
        write_tables(self._folder, tables)

    def close(self) -> None:
        if self._board:
            self._board.close()
