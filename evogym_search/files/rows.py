"""Columns as the rows of a CSV file: a column at a time, since there may be 100,000 rows."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from evogym_search.text import as_cell, body_text, body_texts

Columns = Mapping[str, Any]


class IdLists(NamedTuple):
    """A column in which each cell lists a row's ids. Negative ones are left out."""

    ids: np.ndarray  # (rows, any)


def _cell(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return body_text(value.tolist())
    text = io.StringIO()
    value = as_cell(value.replace("\n", " ")) if isinstance(value, str) else value
    csv.writer(text, lineterminator="\n").writerow([value, None])
    return text.getvalue().removesuffix(",\n")


def _id_cells(columns: np.ndarray) -> list[str]:
    texts = np.full(columns.shape[1], "", object)
    for ids in columns:
        known, places = np.unique(ids[ids >= 0], return_inverse=True)
        texts[ids >= 0] += np.array([f" {id_}" for id_ in known.tolist()], object)[places]
    return list(map(str.lstrip, texts))


def _cells(values: Any) -> Iterable[str]:
    if isinstance(values, IdLists):
        return _id_cells(values.ids.T)
    if isinstance(values, np.ndarray) and len(values):
        if values.ndim == 3:
            return body_texts(values)
        if values.ndim == 1 and (values.dtype.kind in "iu" or values.dtype == np.float64):
            return map(repr, values.tolist())
        if values.ndim == 1 and values.dtype == np.float32:
            return map(str, values)  # as a Python float, each would have twice the digits
    if set(map(type, values)) <= {str, type(None)}:
        return map({text: _cell(text) for text in set(values)}.__getitem__, values)
    return map(_cell, values)


def rows_text(header: list[str], columns: Columns) -> str:
    """A name that the columns lack gets empty cells."""
    blank = [None] * len(next(iter(columns.values())))
    rows = zip(*(_cells(columns.get(name, blank)) for name in header), strict=True)
    return "\n".join([*map(",".join, rows), ""])
