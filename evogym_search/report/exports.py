"""The report's CSV files: a row for each generation of each run, and a row for each run."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from itertools import repeat
from typing import IO

import numpy as np

from evogym_search.files.figures import csv_cell
from evogym_search.report.grouping import Comparison
from evogym_search.report.runs import Run
from evogym_search.report.scores import Scores

_IDENTITY = ("task", "group", "run", "seed", "state")
CSV_START = ",".join(_IDENTITY) + ","


def _cells(column: np.ndarray) -> list[str]:
    values = column.tolist()
    spelled = {value: csv_cell(value) for value in set(values)}  # most columns change seldom
    return [spelled[value] for value in values]


def _described(
    runs: Sequence[Run], comparisons: Sequence[Comparison], columns: Sequence[str]
) -> tuple[list[str], dict[Run, list[str]]]:
    """The whole header, and each run's cells before `columns`: who it is, and what varied."""
    groups = [(each.task, group) for each in comparisons for group in each.groups]
    varied = list(dict.fromkeys(key for _, group in groups for key in group.varied))
    cells = {
        run: [task, group.label, run.name, run.seed, run.state]
        + [run.settings.get(f"choices.{key}", run.settings.get(key, "")) for key in varied]
        for task, group in groups
        for run in group.runs
    }
    for run in runs:
        cells.setdefault(run, ["", "", run.name, "", run.state] + [""] * len(varied))
    header = [
        *_IDENTITY,
        *(f"config.{key}" if key in (*_IDENTITY, *columns) else key for key in varied),
        *(f"metrics.{name}" if name in _IDENTITY else name for name in columns),
    ]
    return list(map(csv_cell, header)), {
        run: list(map(csv_cell, row)) for run, row in cells.items()
    }


def _write(stream: IO[bytes], header: list[str], rows: Iterable[Sequence[str]]) -> None:
    text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    text.detach()


def write_generations(
    stream: IO[bytes], runs: Sequence[Run], comparisons: Sequence[Comparison]
) -> None:
    columns = list(dict.fromkeys(["generation", *(name for run in runs for name in run.metrics)]))
    header, described = _described(runs, comparisons, columns)

    def rows() -> Iterator[Sequence[str]]:
        for run, cells in described.items():
            if metrics := run.metrics:
                values = [_cells(metrics[c]) if c in metrics else repeat("") for c in columns]
                yield from zip(*map(repeat, cells), *values, strict=False)

    _write(stream, header, rows())


def write_scores(stream: IO[bytes], runs: Sequence[Run], comparisons: Sequence[Comparison]) -> None:
    columns = [*(field.name for field in fields(Scores)), "problems"]
    header, described = _described(runs, comparisons, columns)
    rows = (
        [
            *cells,
            *map(csv_cell, astuple(run.scores)),
            csv_cell(" ".join(" ".join(run.problems).split())),
        ]
        for run, cells in described.items()
    )
    _write(stream, header, rows)
