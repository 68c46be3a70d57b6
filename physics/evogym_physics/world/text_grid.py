"""A grid of numbers written as text: typed by hand, printed by Python or saved as a table."""

import csv
import re
import reprlib
from itertools import dropwhile, groupby
from typing import NamedTuple

from evogym_physics.errors import InputError

# The largest body takes 100 kB as np.savetxt writes it, and 4,300 lines as indented JSON.
_MAX_CHARACTERS = 2**20
_MAX_LINES = 10_000
# The comma is last: beside any of the others it is a decimal comma.
_DELIMITERS = ";\t|,"
_NUMBER = re.compile(r"[+-]?(\d++([.,]\d*+)?|\.\d++)([eE][+-]?\d++)?")
# A spreadsheet's #REF! or #N/A is a bad cell, and taking it for a comment would lose a row.
_COMMENT = re.compile(r"#(?![A-Z/0]++[!?]|N/A|#{2,80}+[,;\t])|//|^\s*%")
_MISSING_VALUES = ("nan", "inf", "n/a", "none", "null")
_RULE = re.compile(r"[\s|:+=-]*")
_BRACKETED_ROW = re.compile(r"\[([^\[\]]*+)\]")
# What may surround the brackets, as in `body = np.array([...], dtype=int32)`.
_BEFORE_BRACKETS = re.compile(r"\s*+([A-Za-z_][\w.]*+\s*+[=:(]\s*+)*+")
_AFTER_BRACKETS = re.compile(r"[\s,;)]*+(dtype\s*+=\s*+[\w.'\"]++)?[\s,;)]*+")


class _Line(NamedTuple):
    number: int  # in the file, from 1
    text: str


def parse_grid(text: str, source: str) -> list[list[float]]:
    """The rows of numbers in `text`, top row first. They may differ in length."""
    if len(text) > _MAX_CHARACTERS or text.count("\n") > _MAX_LINES:
        raise InputError(
            f"{source} is too large for a grid of voxels: over {_MAX_CHARACTERS} characters or "
            f"{_MAX_LINES} lines. Check that this is the right file."
        )
    lines = [
        _Line(number, _COMMENT.split(line, maxsplit=1)[0])
        for number, line in enumerate(text.split("\n"), start=1)
        if not _is_remark(line)
    ]
    lines = list(dropwhile(lambda line: _is_blank(line.text) or _is_title(line.text), lines))
    if not lines:
        raise InputError(f"{source} holds no numbers. Write one row of voxel codes a line.")
    if any("[" in line.text for line in lines):
        return _parse_brackets("\n".join(line.text for line in lines), source)
    return _parse_table(_without_blank_lines(lines, source), source)


def _is_remark(line: str) -> bool:
    """A comment on a line of its own, or a rule drawn across a table."""
    line = line.strip().lstrip('"')
    return bool(_COMMENT.match(line) or ("--" in line and _RULE.fullmatch(line)))


def _words(line: str) -> list[str]:
    return re.findall(r"[^\s;|,\"']+", line)


def _is_blank(line: str) -> bool:
    return not _words(line)


def _is_title(line: str) -> bool:
    """A caption or a row of column names, as opposed to a row of voxels with a typing error."""
    words = _words(line)
    if "[" in line or not words[0][0].isalpha() or words[0].lower() in _MISSING_VALUES:
        return False
    numbers = sum(bool(_NUMBER.fullmatch(word)) for word in words)
    return numbers == 0 or (len(words[0]) > 2 and numbers == 1)


def _parse_brackets(text: str, source: str) -> list[list[float]]:
    start, end = text.index("["), text.rfind("]") + 1
    outline = re.sub(r"[\s,]", "", _BRACKETED_ROW.sub("R", text[start:end]))
    if not (
        re.fullmatch(r"\[R+\]|RR+", outline)
        and _BEFORE_BRACKETS.fullmatch(text[:start])
        and _AFTER_BRACKETS.fullmatch(text[end:])
    ):
        raise InputError(
            f"{source} is not one complete 2-D grid in brackets; it may be truncated, flat or hold "
            "several bodies. Write one body, like [[3, 3], [1, 0]]."
        )
    return [
        [_to_number(cell, f"{source}, row {number}") for cell in _split_list(row)]
        for number, row in enumerate(_BRACKETED_ROW.findall(text[start:end]), start=1)
    ]


def _split_list(row: str) -> list[str]:
    cells = row.strip().removesuffix(",").split(",") if "," in row else row.split()
    return [cell.strip().strip("\"'") for cell in cells]


def _without_blank_lines(lines: list[_Line], source: str) -> list[_Line]:
    """Drop blank lines, unless they divide the rows into blocks that could be separate bodies."""
    runs = groupby(lines, key=lambda line: _is_blank(line.text))
    blocks = [list(run) for blank, run in runs if not blank]
    tall = [block for block in blocks if len(block) > 1]
    if len(tall) > 1:
        raise InputError(
            f"{source} has a blank line after line {tall[0][-1].number}: is this one body or two? "
            "Keep one body a file, and remove the line or write an empty row as zeros."
        )
    return [line for block in blocks for line in block]


def _parse_table(lines: list[_Line], source: str) -> list[list[float]]:
    delimiter = _find_delimiter(lines)
    rows = [_split_line(line, delimiter, source) for line in lines]
    if all(len(row) == 1 and row[0].isdecimal() for row in rows):
        rows = [list(row[0]) for row in rows]  # a digit a cell, as in 03330
    if _has_pandas_labels(rows):
        lines, rows = lines[1:], [row[1:] for row in rows[1:]]
    grid = [
        [_to_number(cell, f"{source}, line {line.number}") for cell in row]
        for line, row in zip(lines, _without_blank_margins(rows), strict=True)
    ]
    if delimiter:
        _refuse_numbering(grid, source)
    return grid


def _find_delimiter(lines: list[_Line]) -> str | None:
    """The character between the cells, or None for runs of white space."""
    for delimiter in _DELIMITERS:
        if any(delimiter in line.text.strip().rstrip(";,") for line in lines):
            # Tabs that merely align cells, among spaces or after commas, separate nothing.
            aligning = any(re.search(r"\d +\d|,\t", line.text) for line in lines)
            if delimiter != "\t" or not aligning:
                return delimiter
    return None


def _split_line(line: _Line, delimiter: str | None, source: str) -> list[str]:
    if delimiter is None:
        return [cell.strip("\"'") for cell in line.text.strip().rstrip(";,").split()]
    try:
        cells = next(csv.reader([line.text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line.number} is not a row of a table: {error}. Correct the line."
        ) from None
    return [cell.strip().strip("'").rstrip(";") for cell in cells]


def _has_pandas_labels(rows: list[list[str]]) -> bool:
    """A blank corner, with 0, 1, 2, ... along the top and down the side."""
    top, side = rows[0], [row[0] for row in rows]
    return all(
        len(labels) > 1 and labels == ["", *map(str, range(len(labels) - 1))]
        for labels in (top, side)
    )


def _without_blank_margins(rows: list[list[str]]) -> list[list[str]]:
    """Drop the columns at either side that are blank in every row."""
    used = [column for row in rows for column, cell in enumerate(row) if cell]
    first, last = min(used, default=0), max(used, default=0)
    return [row[first : last + 1] for row in rows]


def _refuse_numbering(grid: list[list[float]], source: str) -> None:
    """A table's row or column numbers are voxel codes too, and would silently join the body."""
    for part, cells in (("row", grid[0]), ("column", [row[0] for row in grid if row])):
        if len(cells) >= 4 and cells == list(range(len(cells))):
            raise InputError(
                f"{source} has a first {part} that counts 0, 1, 2, 3: labels or voxels? Remove "
                "labels (pandas: header=False, index=False); if they are voxels, separate the "
                "cells with spaces."
            )


def _to_number(cell: str, where: str) -> float:
    if not cell:
        raise InputError(f"{where} has a blank cell. Write 0 for an empty voxel.")
    if not _NUMBER.fullmatch(cell):
        raise InputError(
            f"{where} has {reprlib.repr(cell)}, which is not a number. Write voxel codes with one "
            "kind of separator, and start comments with #."
        )
    return float(cell.replace(",", "."))
